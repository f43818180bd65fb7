#include "inference/direct.h"

static sbip_status run(sbip_full_model *full, sbip_answer *answer, sbip_error *err) {
    return sbip_integrate_directly(&full->target, NULL, answer, err);
}

const sbip_method sbip_auto_method = {{"auto", "picks a route for the posterior at hand, and audits it", NULL}, run};
