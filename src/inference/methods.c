#include <smolyak-bip/problem.h>

#include "core/status.h"

static const sbip_entry methods[] = {
    {"auto", "picks a route for the posterior at hand, and audits it", NULL},
    {"smolyak", "a sparse grid on exp(-Phi) itself: adaptive, or of a fixed level", NULL},
};

const sbip_entry *sbip_method_entry(size_t index) {
    return index < SBIP_COUNT(methods) ? &methods[index] : NULL;
}
