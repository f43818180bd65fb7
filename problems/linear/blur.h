/* The matrix of a periodic Gaussian blur. */
#ifndef SBIP_PROBLEMS_LINEAR_BLUR_H
#define SBIP_PROBLEMS_LINEAR_BLUR_H

#include "input/matrix.h"

/* Reads {std, points}. Column j stands for the place (j + 1/2) / columns on a circle of length 1, and row i
 * for (i + 1/2) / points. Each row adds up to 1. */
sbip_status sbip_blur_read(sbip_node node, size_t columns, sbip_arena *arena, sbip_dense *matrix,
                           sbip_error *err);

#endif
