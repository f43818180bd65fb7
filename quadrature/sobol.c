#include "quadrature/sobol.h"

#include "core/random.h"

enum { FIXED_DIMENSIONS = 4, BLOCK_RATIO = 8 };

SBIP_INLINE uint32_t reverse_bits(uint32_t x) {
    x = (x & 0x55555555U) << 1 | (x >> 1 & 0x55555555U);
    x = (x & 0x33333333U) << 2 | (x >> 2 & 0x33333333U);
    x = (x & 0x0f0f0f0fU) << 4 | (x >> 4 & 0x0f0f0f0fU);
    x = (x & 0x00ff00ffU) << 8 | (x >> 8 & 0x00ff00ffU);
    return x << 16 | x >> 16;
}

static uint32_t digits_of(const uint32_t *direction, size_t index) {
    uint32_t digits = 0;
    for (; index; index &= index - 1) digits ^= direction[__builtin_ctzll(index)];
    return digits;
}

/* v_k = a_1 v_(k-1) ^ ... ^ a_(s-1) v_(k-s+1) ^ v_(k-s) ^ v_(k-s) / 2^s. Returns the table's next row. */
static const uint32_t *fill_directions(const uint32_t *row, uint32_t *v) {
    const uint32_t degree = row[0], inner = row[1];
    for (uint32_t k = 0; k < degree; k++) v[k] = reverse_bits(row[2 + k] << (31 - k));
    for (uint32_t k = degree; k < 32; k++) {
        v[k] = v[k - degree] ^ v[k - degree] << degree;
        for (uint32_t i = 1; i < degree; i++) v[k] ^= (inner >> (degree - 1 - i) & 1) * v[k - i];
    }
    return row + 2 + degree;
}

sbip_status sbip_sobol_init(sbip_sobol *sobol, size_t dimension, uint64_t seed, sbip_arena *arena,
                            sbip_error *err) {
    *sobol = (sbip_sobol){.dimension = dimension, .seed = seed};
    SBIP_TAKE(arena, sobol->direction, dimension);
    SBIP_TAKE(arena, sobol->first_tile, dimension);
    SBIP_TRY(sbip_arena_check(arena, "Sobol points", err));
    const uint32_t *row = sbip_sobol_table;
    for (size_t j = 0; j < dimension; j++) {
        uint32_t *v = sobol->direction[j];
        if (j == 0)
            for (uint32_t k = 0; k < 32; k++) v[k] = 1U << k;
        else
            row = fill_directions(row, v);
        for (size_t lane = 0; lane < SBIP_LANES; lane++) sobol->first_tile[j][lane] = digits_of(v, lane);
    }
    return SBIP_OK;
}

/* Each step flips a bit according to the bits below it alone, which are the digits before it: the structure
 * of Owen's scramble. The addition of a uniform number makes every point exactly uniform. */
SBIP_KERNEL static void scramble(const uint32_t *first_tile, uint32_t offset, uint64_t key, double *points) {
    const uint32_t low = (uint32_t)key, high = (uint32_t)(key >> 32), mixed = (uint32_t)(key >> 16);
    SBIP_EACH_LANE(lane) {
        uint32_t x = first_tile[lane] ^ offset;
        x ^= x * 0x9e3779baU;
        x = (x + low) * (high | 1);
        x ^= x * 0x6a09e666U;
        x = (x + mixed) * (low >> 8 | 1);
        x ^= x * 0xbb67ae86U;
        points[lane] = ((double)(int32_t)reverse_bits(x) + 0.5) * 0x1p-32 + 0.5;
    }
}

/* A few pairs and triples of Sobol's dimensions stay correlated over millions of points, whatever the
 * scramble. So each stream rotates the later dimensions within the blocks [4, 32), [32, 256), ..., and those
 * faults fall on other coordinates each time. */
static size_t source_of(size_t dimension, uint64_t rotation, size_t j) {
    if (j < FIXED_DIMENSIONS) return j;
    size_t first = FIXED_DIMENSIONS;
    while (BLOCK_RATIO * first <= j) first *= BLOCK_RATIO;
    return first + (uint32_t)(j + rotation) % (uint32_t)(sbip_min(BLOCK_RATIO * first, dimension) - first);
}

static uint64_t key_of(const sbip_sobol *sobol, uint64_t stream, size_t j) {
    return sbip_random_bits(&(sbip_random){.seed = sobol->seed, .stream = stream, .drawn = j});
}

static uint64_t rotation_of(const sbip_sobol *sobol, uint64_t stream) {
    return key_of(sobol, stream, SIZE_MAX) >> 40;
}

static void coordinate(const sbip_sobol *sobol, uint64_t stream, uint64_t rotation, size_t tile, size_t j,
                       double *points) {
    const size_t source = source_of(sobol->dimension, rotation, j);
    scramble(sobol->first_tile[source], digits_of(sobol->direction[source], tile * SBIP_LANES),
             key_of(sobol, stream, j), points);
}

void sbip_sobol_tile(const sbip_sobol *sobol, uint64_t stream, size_t tile, sbip_lanes *points) {
    const uint64_t rotation = rotation_of(sobol, stream);
    for (size_t j = 0; j < sobol->dimension; j++) coordinate(sobol, stream, rotation, tile, j, points[j]);
}

void sbip_sobol_rows(const sbip_sobol *sobol, uint64_t stream, size_t first, size_t count, double *rows) {
    const uint64_t rotation = rotation_of(sobol, stream);
    for (size_t tile = first / SBIP_LANES; tile * SBIP_LANES < first + count; tile++) {
        const size_t begin = sbip_max(first, tile * SBIP_LANES);
        const size_t end = sbip_min(first + count, (tile + 1) * SBIP_LANES);
        for (size_t j = 0; j < sobol->dimension; j++) {
            sbip_lanes points;
            coordinate(sobol, stream, rotation, tile, j, points);
            for (size_t i = begin; i < end; i++)
                rows[(i - first) * sobol->dimension + j] = 2 * points[i % SBIP_LANES] - 1;
        }
    }
}
