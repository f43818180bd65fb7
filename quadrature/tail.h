/* Tests a long run of trailing axes as one group, so that weak parameters need no nodes of their own. */
#ifndef SBIP_QUADRATURE_TAIL_H
#define SBIP_QUADRATURE_TAIL_H

#include "quadrature/smolyak.h"

/* Zero is no tail. Its memory is the sum's. */
typedef struct {
    size_t count;  /* the last dimensions, whose axes are unexplored */
    size_t tested; /* the count at the last test */
    uint64_t seed;
    double *y, *f; /* of that test */
} sbip_tail;

/* As for a term of the sum. */
typedef struct {
    double function, integral;
} sbip_tail_sizes;

/* All but the first few axes; none if they are too few to pay for a test. */
sbip_tail sbip_tail_of(size_t dimension, uint64_t seed);

/* Tests a tail that has shrunk, if that takes at most `room` evaluations. If not, the last test stands. */
sbip_status sbip_tail_test(sbip_tail *tail, sbip_smolyak *sum, size_t room, sbip_error *err);
/* Infinite before the first test. */
sbip_tail_sizes sbip_tail_measure(const sbip_tail *tail, const sbip_smolyak *sum);

/* The count after the next step of exploration, which doubles the explored axes. */
size_t sbip_tail_next_count(const sbip_tail *tail, size_t dimension);

#endif
