#include "core/random.h"

#include <Random123/philox.h>
#include <gsl/gsl_cdf.h>

uint64_t sbip_random_bits(sbip_random *random) {
    const philox2x64_ctr_t counter = {{random->drawn++, random->stream}};
    const philox2x64_key_t key = {{random->seed}};
    return philox2x64(counter, key).v[0];
}

double sbip_random_uniform(sbip_random *random) {
    return ((double)(sbip_random_bits(random) >> 12) + 0.5) * 0x1p-52;
}

double sbip_random_normal(sbip_random *random) { return gsl_cdf_ugaussian_Pinv(sbip_random_uniform(random)); }
