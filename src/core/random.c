#include "core/random.h"

#include <Random123/philox.h>
#include <gsl/gsl_cdf.h>

#include "core/normal.h"

uint64_t sbip_random_bits(sbip_random *random) {
    const philox2x64_ctr_t counter = {{random->drawn++, random->stream}};
    const philox2x64_key_t key = {{random->seed}};
    return philox2x64(counter, key).v[0];
}

double sbip_random_uniform(sbip_random *random) {
    return ((double)(sbip_random_bits(random) >> 12) + 0.5) * 0x1p-52;
}

double sbip_random_normal(sbip_random *random) { return gsl_cdf_ugaussian_Pinv(sbip_random_uniform(random)); }

SBIP_KERNEL static void fill_tile(const sbip_random *random, double *values) {
    enum { WORDS = 4, CALLS = SBIP_LANES / WORDS };
    const philox4x32_key_t key = {{(uint32_t)random->seed, (uint32_t)(random->seed >> 32)}};
    uint32_t words[WORDS][CALLS];
    for (uint32_t call = 0; call < CALLS; call++) {
        const uint64_t place = random->drawn * CALLS + call;
        const philox4x32_ctr_t bits =
            philox4x32(((philox4x32_ctr_t){{(uint32_t)place, (uint32_t)(place >> 32),
                                            (uint32_t)random->stream, (uint32_t)(random->stream >> 32)}}),
                       key);
        for (size_t word = 0; word < WORDS; word++) words[word][call] = bits.v[word];
    }
    SBIP_EACH_LANE(lane)
        values[lane] = ((double)(int32_t)words[lane / CALLS][lane % CALLS] + 0.5) * 0x1p-32 + 0.5;
}

void sbip_random_uniforms(sbip_random *random, size_t tiles, sbip_lanes *values) {
    for (size_t tile = 0; tile < tiles; tile++, random->drawn++) fill_tile(random, values[tile]);
}

void sbip_random_normals(sbip_random *random, size_t tiles, sbip_lanes *values) {
    sbip_random_uniforms(random, tiles, values);
    for (size_t tile = 0; tile < tiles; tile++) sbip_normal_quantiles(values[tile], values[tile]);
}
