/* With d(l) the integral of a term, the law is
 *     d(l) = c prod_j d(l_j e_j),
 * where c depends only on the family of l: its order, and the excess of its levels over 1. It is exact for a
 * product of functions of one variable, and to leading order for a function of a weighted sum. The products
 * of a whole family add up to one coefficient of prod_j (1 + s sum_l d(l e_j) t^(l - 1)), so the missing ones
 * are never listed. */
#include "quadrature/extrapolate.h"

#include <math.h>

enum { ORDERS = 9, EXCESSES = 4, LEAST_TRIALS = 2 };

/* A family's law counts only if its predictions have missed by less than this share of the terms. */
#define LARGEST_MISS 0.5

typedef struct {
    size_t members, seen;
    double all;       /* the sum of the products, over every index whose axes are known */
    sbip_sum present; /* the same over the index set */

    /* Of the later half of the members, which are the most like the missing ones. */
    size_t trials;
    double actual, product; /* c is their ratio */
    double last_ratio, miss;
} family;

typedef struct {
    const sbip_smolyak *sum;
    size_t output;
    size_t *axis; /* dimension x EXCESSES: the index of each level from 1, or SBIP_NO_KEY */
    family families[ORDERS][EXCESSES];
} extrapolation;

static double term(const extrapolation *e, size_t index) {
    if (index == SBIP_NO_KEY) return 0;
    return e->sum->term_integrals[index * e->sum->integrand.outputs + e->output] * e->sum->scale[e->output];
}

static double axis_term(const extrapolation *e, size_t dimension, size_t excess) {
    return term(e, e->axis[dimension * EXCESSES + excess]);
}

/* NULL for an index on an axis, or beyond the table. */
static family *family_of(extrapolation *e, size_t index) {
    const size_t order = sbip_keys_order(&e->sum->indices, index);
    size_t excess = 0;
    for (size_t a = 0; a < order; a++)
        excess += sbip_pair_value(sbip_keys_pairs(&e->sum->indices, index)[a]) - 1;
    return order >= 2 && order < ORDERS && excess < EXCESSES ? &e->families[order][excess] : NULL;
}

static double product_of(const extrapolation *e, size_t index) {
    const sbip_pair *pairs = sbip_keys_pairs(&e->sum->indices, index);
    double product = 1;
    for (size_t a = 0; a < sbip_keys_order(&e->sum->indices, index); a++)
        product *= axis_term(e, sbip_pair_dimension(pairs[a]), sbip_pair_value(pairs[a]) - 1);
    return product;
}

static void sum_all_products(extrapolation *e) {
    e->families[0][0].all = 1;
    for (size_t j = 0; j < e->sum->integrand.dimension; j++)
        for (size_t order = ORDERS - 1; order > 0; order--)
            for (size_t own = 0; own < EXCESSES; own++)
                for (size_t excess = own; excess < EXCESSES; excess++)
                    e->families[order][excess].all +=
                        axis_term(e, j, own) * e->families[order - 1][excess - own].all;
}

/* Each of the later members is first predicted from the one before it, and then joins the fit. */
static void admit(family *f, double actual, double product) {
    sbip_sum_add(&f->present, product);
    if (!(fabs(product) > 0)) return;
    if (f->seen++ > 0 && 2 * f->seen > f->members) {
        f->trials++;
        f->miss += fabs(actual - f->last_ratio * product);
        f->actual += product > 0 ? actual : -actual;
        f->product += fabs(product);
    }
    f->last_ratio = actual / product;
}

/* A family's c, or 0 if its law has missed. One that is too young to tell takes the `inherited` value. */
static double constant_of(const family *f, double inherited) {
    if (f->trials < LEAST_TRIALS) return inherited;
    return f->miss < LARGEST_MISS * fabs(f->actual) ? f->actual / f->product : 0;
}

/* On the axes c is 1. Each further order inherits the growth of c between the two orders below it. */
static double sum_missing_products(const extrapolation *e) {
    double missing = 0;
    for (size_t excess = 0; excess < EXCESSES; excess++) {
        double below = 1, growth = 0;
        for (size_t order = 2; order < ORDERS && fabs(below) > 0; order++) {
            const family *f = &e->families[order][excess];
            const double constant = constant_of(f, below * growth);
            missing += constant * (f->all - sbip_sum_value(f->present));
            growth = constant / below;
            below = constant;
        }
    }
    return missing;
}

static double missing_terms(extrapolation *e) {
    sum_all_products(e);
    for (size_t i = 0; i < e->sum->summed; i++) {
        family *f = family_of(e, i);
        if (f) f->members++;
    }
    for (size_t i = 0; i < e->sum->summed; i++) {
        family *f = family_of(e, i);
        if (f) admit(f, term(e, i), product_of(e, i));
    }
    return sum_missing_products(e);
}

sbip_status sbip_extrapolate(const sbip_smolyak *sum, double limit, double *integral, sbip_error *err) {
    sbip_arena arena = {0};
    size_t *axis = sbip_take(&arena, sum->integrand.dimension * EXCESSES, sizeof *axis);
    SBIP_TRY(sbip_arena_check(&arena, "an extrapolation", err));
    for (size_t i = 0; i < sum->integrand.dimension * EXCESSES; i++)
        axis[i] = sbip_smolyak_axis(sum, sbip_pair_of(i / EXCESSES, i % EXCESSES + 1));
    for (size_t o = 0; o < sum->integrand.outputs; o++) {
        const double missing = missing_terms(&(extrapolation){.sum = sum, .output = o, .axis = axis});
        if (sum->scale[o] > 0 && isfinite(missing))
            integral[o] += copysign(fmin(fabs(missing), limit), missing) / sum->scale[o];
    }
    sbip_arena_free(&arena);
    return SBIP_OK;
}
