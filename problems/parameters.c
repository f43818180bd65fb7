#include "problems/parameters.h"

#include <stdio.h>

sbip_phrase sbip_phrase_point(size_t count, const double *point, size_t stride) {
    enum { LONGEST_NUMBER = 16, LONGEST_END = 8 };
    sbip_phrase phrase = {"("};
    size_t length = 1, i = 0;
    for (; i < count && length + LONGEST_NUMBER + LONGEST_END < sizeof phrase.text; i++)
        length += (size_t)sbip_print_to(phrase.text + length, LONGEST_NUMBER, "%s%.6g", i ? ", " : "",
                                        point[i * stride]);
    snprintf(phrase.text + length, LONGEST_END, "%s)", i < count ? ", ..." : "");
    return phrase;
}

bool sbip_is_far_out(const sbip_parameters *box, const double *y, size_t stride) {
    for (size_t j = 0; j < box->count; j++)
        if (sbip_is_unbounded(box, j) &&
            fabs(y[j * stride] - sbip_centre(box, j)) > sbip_half_width(box, j) / 8)
            return true;
    return false;
}

sbip_status sbip_span_read(sbip_node map, size_t parameters, size_t *first, size_t *count, sbip_error *err) {
    const sbip_node start = sbip_node_get(map, "first"), length = sbip_node_get(map, "count");
    *first = 1;
    if (sbip_node_exists(start)) SBIP_TRY(sbip_node_count(start, 1, parameters, first, err));
    *count = parameters - --*first;
    if (sbip_node_exists(length)) return sbip_node_count(length, 1, *count, count, err);
    /* A list from y1 on is an expansion, which the number of parameters truncates. */
    const sbip_node modes = sbip_node_get(map, "modes");
    if (*first == 0 || sbip_node_kind_of(modes) != SBIP_LIST || sbip_node_size(modes) <= *count)
        return SBIP_OK;
    return sbip_node_fail(start, err,
                          "%zu modes from parameter %zu on need %zu parameters, and there are %zu; add "
                          "parameters, or set count: %zu to drop the rest",
                          sbip_node_size(modes), *first + 1, *first + sbip_node_size(modes), parameters,
                          *count);
}
