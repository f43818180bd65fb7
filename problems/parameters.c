#include "problems/parameters.h"

#include <stdio.h>

sbip_phrase sbip_phrase_point(size_t count, const double *point, size_t stride) {
    enum { LONGEST_NUMBER = 16, LONGEST_END = 8 };
    sbip_phrase phrase = {"("};
    size_t length = 1, i = 0;
    for (; i < count && length + LONGEST_NUMBER + LONGEST_END < sizeof phrase.text; i++)
        length += (size_t)snprintf(phrase.text + length, LONGEST_NUMBER, "%s%.6g", i ? ", " : "",
                                   point[i * stride]);
    snprintf(phrase.text + length, LONGEST_END, "%s)", i < count ? ", ..." : "");
    return phrase;
}

sbip_status sbip_span_read(sbip_node map, size_t parameters, size_t *first, size_t *count, sbip_error *err) {
    const sbip_node start = sbip_node_get(map, "first"), length = sbip_node_get(map, "count");
    *first = 1;
    if (sbip_node_exists(start)) SBIP_TRY(sbip_node_count(start, 1, parameters, first, err));
    *count = parameters - --*first;
    return sbip_node_exists(length) ? sbip_node_count(length, 1, *count, count, err) : SBIP_OK;
}
