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
