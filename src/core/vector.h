/* Kernels that work on many points at once, one point to a lane. A short batch is padded to a whole tile, so
 * that every point runs through the same instructions and its digits do not depend on its batch. */
#ifndef SBIP_CORE_VECTOR_H
#define SBIP_CORE_VECTOR_H

#include <math.h>
#include <stddef.h>

/* Marks a static function that is built for each vector width; the widest that fits is picked at load time.
 */
#ifdef SBIP_HAVE_CLONES
#define SBIP_KERNEL __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define SBIP_KERNEL
#endif

/* Marks a kernel's helper, which has to be inlined to share the kernel's instruction set. */
#define SBIP_INLINE static inline __attribute__((always_inline))

#if defined SBIP_HAVE_LIBMVEC && !defined __clang__
__attribute__((simd("notinbranch"))) double exp(double);
__attribute__((simd("notinbranch"))) double log(double);
__attribute__((simd("notinbranch"))) double erfc(double);
#endif

enum { SBIP_LANES = 32 };

/* One quantity at each point of a tile. */
typedef double sbip_lanes[SBIP_LANES];

#define SBIP_EACH_LANE(lane) _Pragma("omp simd") for (size_t lane = 0; lane < SBIP_LANES; lane++)

/* Columns 0 ... width - 1 of 1 <= count <= SBIP_LANES rows, `stride` apart; spare lanes repeat row 0. */
static inline void sbip_tile_load(size_t count, size_t width, const double *rows, size_t stride,
                                  sbip_lanes *tile) {
    for (size_t lane = 0; lane < SBIP_LANES; lane++) {
        const double *row = rows + (lane < count ? lane : 0) * stride;
        for (size_t j = 0; j < width; j++) tile[j][lane] = row[j];
    }
}

static inline void sbip_tile_store(size_t count, size_t width, const sbip_lanes *tile, double *rows,
                                   size_t stride) {
    for (size_t lane = 0; lane < count; lane++)
        for (size_t j = 0; j < width; j++) rows[lane * stride + j] = tile[j][lane];
}

#endif
