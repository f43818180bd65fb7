/* How far rounding moves a system's outputs, from errors of a few patterns of signs in its rows. */
#ifndef SBIP_PROBLEMS_OPERATOR_ROUNDING_H
#define SBIP_PROBLEMS_OPERATOR_ROUNDING_H

#include "problems/operator/system.h"

/* Draws by chance, and last the worst signs. */
enum { SBIP_SIGN_PATTERNS = 7 };

struct sbip_gauge {
    sbip_solve *solve;
    size_t outputs;
    double *moves;   /* patterns x outputs, from 0 */
    double *changes; /* patterns x rows, from 0: room for the changes of x */

    double *errors;                  /* patterns x rows: the unit roundoff, with a sign */
    double *entry_sizes, *rhs_sizes; /* of their terms */
    double *x_sizes, *row_sizes;     /* rows */
};

/* Takes the rows' sizes from a solution x. */
void sbip_gauge_measure(const sbip_gauge *gauge, const double *x);
/* Adds one pattern's errors at those sizes to the right-hand side b, and substitutes. */
sbip_status sbip_gauge_substitute(const sbip_gauge *gauge, size_t pattern, double *b, sbip_error *err);

/* Both steps for the solve's own x: fills in the changes of a system that has one substitution. */
sbip_status sbip_gauge_find_changes(const sbip_gauge *gauge, sbip_error *err);

/* After a run at width 1: how far rounding may have moved each of its `outputs`, with its sign. */
sbip_status sbip_solve_gauge_rounding(sbip_solve *solve, size_t outputs, double *moves, sbip_error *err);

#endif
