/* Counter-based random numbers: a draw depends only on its seed, its stream and its place in the stream. */
#ifndef SBIP_CORE_RANDOM_H
#define SBIP_CORE_RANDOM_H

#include <stdint.h>

#include "core/vector.h"

/* Set the seed and the stream, and leave `drawn` zero. */
typedef struct {
    uint64_t seed, stream, drawn;
} sbip_random;

uint64_t sbip_random_bits(sbip_random *random);
/* Uniform on the open interval (0, 1). */
double sbip_random_uniform(sbip_random *random);
double sbip_random_normal(sbip_random *random);

/* Whole tiles, many times faster, with 32 random bits in each number. A tile counts as one draw. */
void sbip_random_uniforms(sbip_random *random, size_t tiles, sbip_lanes *values);
void sbip_random_normals(sbip_random *random, size_t tiles, sbip_lanes *values);

#endif
