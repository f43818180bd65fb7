#include "inference/method.h"

static const sbip_method *const methods[] = {
    &sbip_auto_method,    &sbip_smolyak_method,    &sbip_mc_method,  &sbip_qmc_method,  &sbip_mcmc_method,
    &sbip_laplace_method, &sbip_linearised_method, &sbip_rto_method, &sbip_gibbs_method};

const sbip_method *sbip_method_at(size_t index) { return methods[index]; }

const sbip_entry *sbip_method_entry(size_t index) {
    return index < SBIP_COUNT(methods) ? &methods[index]->entry : NULL;
}

size_t sbip_method_index(const sbip_method *method) {
    size_t index = 0;
    while (index + 1 < SBIP_COUNT(methods) && methods[index] != method) index++;
    return index;
}
