/* Kernels here work on `width` points at once: 1, or SBIP_LANES. Entry i of an array holds its `width` values
 * side by side, from index i * width. A kernel is written once, as an SBIP_INLINE function whose first
 * argument is the width, and SBIP_AT_WIDTH compiles it for both.
 *
 * A point has the same digits at either width, since it meets the same operations in the same order, or skips
 * one that adds zero. The compiler must not fuse a product with a sum at one width alone, so module.mk builds
 * every file that has such a kernel with -ffp-contract=off. */
#ifndef SBIP_PROBLEMS_OPERATOR_WIDTH_H
#define SBIP_PROBLEMS_OPERATOR_WIDTH_H

#include "core/vector.h"

#define SBIP_AT_WIDTH(width, kernel, ...)                                                                    \
    ((width) == 1 ? kernel(1, __VA_ARGS__) : kernel(SBIP_LANES, __VA_ARGS__))

#define SBIP_ACROSS(lane, width) _Pragma("omp simd") for (size_t lane = 0; lane < (width); lane++)

#endif
