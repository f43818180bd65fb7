/* Remembers solves, so that a study pays once for a point that several of its posteriors share. */
#ifndef SBIP_EVALUATE_MEMORY_H
#define SBIP_EVALUATE_MEMORY_H

#include "evaluate/evaluator.h"

/* Set the evaluator, and leave the rest zero. Free the arena in the end. */
typedef struct {
    sbip_evaluator *evaluator;
    sbip_arena arena;
    size_t count, slot_count;
    double *points, *rows;
    size_t *slots; /* a hash table of numbers plus 1 */
} sbip_memory;

/* sbip_evaluate, for the points that are new; `user` is the memory. Calls must not overlap in time. */
sbip_function sbip_recall;

#endif
