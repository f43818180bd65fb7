/* Sobol points under a nested uniform (Owen) scramble. */
#ifndef SBIP_QUADRATURE_SOBOL_H
#define SBIP_QUADRATURE_SOBOL_H

#include <stdint.h>

#include "core/arena.h"
#include "core/vector.h"

extern const uint32_t sbip_sobol_table[];

/* All digits are stored in reverse: bit 0 is worth 1/2. */
typedef struct {
    size_t dimension;
    uint64_t seed;
    uint32_t (*direction)[32];
    uint32_t (*first_tile)[SBIP_LANES];
} sbip_sobol;

sbip_status sbip_sobol_init(sbip_sobol *sobol, size_t dimension, uint64_t seed, sbip_arena *arena,
                            sbip_error *err);

/* The points SBIP_LANES * tile onwards, in (0, 1)^dimension. Each stream is an independent scramble. */
void sbip_sobol_tile(const sbip_sobol *sobol, uint64_t stream, size_t tile, sbip_lanes *points);

/* The points first ... first + count - 1, mapped to (-1, 1)^dimension, as rows. */
void sbip_sobol_rows(const sbip_sobol *sobol, uint64_t stream, size_t first, size_t count, double *rows);

#endif
