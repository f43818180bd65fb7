#include "problems/proof/witness.h"

#include <cblas.h>
#include <string.h>

#include "core/random.h"

enum {
    DOWNHILL_STARTS = 16,
    DOWNHILL_STEPS = 20,
    NEWTON_STEPS = 40,
    CONDITION_STEPS = 4,
    MOST_CORNER_BITS = 12
};

/* A matrix is singular to working precision when changing its terms by this fraction can make it singular. */
static const double PRECISION = 0x1p-48;

sbip_status sbip_hunt_open(const sbip_system *system, const sbip_affine *affine, double effort,
                           sbip_arena *arena, sbip_hunt *hunt, sbip_error *err) {
    *hunt = (sbip_hunt){.affine = affine, .effort = effort};
    SBIP_TAKE(arena, hunt->direction, system->box.count);
    SBIP_TAKE(arena, hunt->slope, system->pattern.entries);
    SBIP_TAKE(arena, hunt->scale, system->pattern.entries);
    SBIP_TAKE(arena, hunt->left, system->pattern.size);
    SBIP_TAKE(arena, hunt->right, system->pattern.size);
    SBIP_TAKE(arena, hunt->image, 2 * system->pattern.size);
    SBIP_TAKE(arena, hunt->source, system->pattern.size);
    return sbip_solve_open(system, 1, arena, &hunt->solve, err);
}

/* ---- Vectors ---- */

static int length_of(const sbip_hunt *h) { return (int)h->affine->pattern->size; }

static double normalise(const sbip_hunt *h, double *x) {
    const double norm = cblas_dnrm2(length_of(h), x, 1);
    if (norm > 0) cblas_dscal(length_of(h), 1 / norm, x, 1);
    return norm;
}

static void randomise(const sbip_hunt *h, uint64_t stream, double *x) {
    sbip_random random = {.stream = stream};
    for (int i = 0; i < length_of(h); i++) x[i] = sbip_random_uniform(&random) - 0.5;
}

/* h->image = M x, or M^T x. */
static void multiply(const sbip_hunt *h, const double *m, bool transposed, const double *x) {
    memset(h->image, 0, h->affine->pattern->size * sizeof *h->image);
    sbip_pattern_multiply(h->affine->pattern, m, transposed, 1, x, h->image);
}

static sbip_status substitute(sbip_hunt *h, bool transposed, double *x, sbip_error *err) {
    h->spent += h->solve.system->plan.alone.substitute + 4 * (double)h->affine->pattern->entries + 100;
    return sbip_substitute(&h->solve.factor, transposed, x, err);
}

/* left^T M right */
static double form(const sbip_hunt *h, const sbip_term *m) {
    const sbip_pattern *pattern = h->affine->pattern;
    double sum = 0;
    for (size_t t = 0; t < m->count; t++) {
        const size_t e = sbip_term_index(m, t), i = pattern->row[e], k = pattern->column[e];
        sum += m->value[t] * h->left[i] * h->right[k];
        if (sbip_pattern_mirrors(pattern, e)) sum += m->value[t] * h->left[k] * h->right[i];
    }
    return sum;
}

static double form_of_entries(const sbip_hunt *h, const double *entries) {
    return form(h, &(sbip_term){h->affine->pattern->entries, NULL, (double *)entries});
}

/* ---- One point: the centre plus s times the direction ---- */

static sbip_status factorise_at(sbip_hunt *h, double s, bool *crossed, sbip_error *err) {
    const sbip_system *system = h->solve.system;
    const sbip_parameters *box = &system->box;
    for (size_t j = 0; j < box->count; j++) {
        const double y = sbip_centre(box, j) + s * h->direction[j] * sbip_half_width(box, j);
        h->solve.y[j] = fmin(fmax(y, box->lower[j]), box->upper[j]);
    }
    h->spent += system->plan.alone.factorise + 3 * sbip_series_cost(&h->affine->matrix, 1) + 100;
    SBIP_TRY(sbip_solve_factorise(&h->solve, err));
    *crossed = *h->solve.factor.sign * system->centre_sign <= 0;
    return SBIP_OK;
}

/* The distance to singularity, relative to each entry's magnitude M, is about 1 over the spectral radius of
 * |A^-1| M, which no scaling of rows or columns changes. This is a power iteration for that radius. A solve
 * with A^T supplies the signs that make A^-1 act like |A^-1|. */
static sbip_status test_condition(sbip_hunt *h, bool *singular, sbip_error *err) {
    const size_t n = h->affine->pattern->size;
    double *x = h->source, *signs = h->image + n;
    sbip_series_magnitude(&h->affine->matrix, h->solve.y, h->scale);
    randomise(h, 0, x);
    normalise(h, x);
    *singular = true;
    for (size_t step = 0; step < CONDITION_STEPS && *singular; step++) {
        memcpy(signs, x, n * sizeof *x);
        SBIP_TRY(substitute(h, true, signs, err));
        for (size_t i = 0; i < n; i++) x[i] = fabs(x[i]);
        multiply(h, h->scale, false, x);
        for (size_t i = 0; i < n; i++) x[i] = copysign(h->image[i], signs[i]);
        SBIP_TRY(substitute(h, false, x, err));
        const double growth = normalise(h, x);
        *singular = growth * PRECISION > 1 && isfinite(growth);
    }
    return SBIP_OK;
}

/* Narrows a crossing between the centre and s to the digits that a message shows, or fewer if that is slow.
 */
static sbip_status bisect(sbip_hunt *h, double s, sbip_error *err) {
    const size_t steps = (size_t)fmin(fmax(h->effort / h->solve.system->plan.alone.factorise, 12), 40);
    double sound = 0;
    bool crossed = false;
    for (size_t step = 0; step < steps && s != 0; step++) {
        const double middle = (sound + s) / 2;
        SBIP_TRY(factorise_at(h, middle, &crossed, err));
        *(crossed ? &s : &sound) = middle;
    }
    return factorise_at(h, s, &crossed, err);
}

static sbip_status probe(sbip_hunt *h, double s, sbip_error *err) {
    SBIP_TRY(factorise_at(h, s, &h->found, err));
    return h->found ? bisect(h, s, err) : test_condition(h, &h->found, err);
}

sbip_status sbip_hunt_centre(sbip_hunt *hunt, sbip_error *err) {
    return hunt->found ? SBIP_OK : probe(hunt, 0, err);
}

/* ---- One line ---- */

static void set_slope(const sbip_hunt *h) {
    const sbip_parameters *box = &h->solve.system->box;
    memset(h->slope, 0, h->affine->pattern->entries * sizeof *h->slope);
    for (size_t j = 0; j < box->count; j++)
        sbip_term_add(&h->affine->matrix.term[j], h->direction[j] * sbip_half_width(box, j), h->slope);
}

/* With B the slope and A the factorised matrix, x <- keep x - A^-1 B x, each part of length 1; and likewise
 * for the left vector. */
static sbip_status iterate(sbip_hunt *h, double keep, sbip_error *err) {
    for (int side = 0; side < 2; side++) {
        double *x = side ? h->left : h->right;
        multiply(h, h->slope, side, x);
        SBIP_TRY(substitute(h, side, h->image, err));
        normalise(h, h->image);
        for (int i = 0; i < length_of(h); i++) x[i] = keep * x[i] - h->image[i];
        normalise(h, x);
    }
    return SBIP_OK;
}

/* The step along the line after which left^T A right = 0. */
static double newton_step(const sbip_hunt *h) {
    return -form_of_entries(h, h->solve.assembly.entries) / form_of_entries(h, h->slope);
}

/* Probes the line's end. A definite matrix that holds there holds all the way. Otherwise two eigenvalues may
 * cross 0 and leave the determinant's sign as it was, so a Rayleigh quotient iteration from s seeks them. */
static sbip_status follow(sbip_hunt *h, double s, sbip_error *err) {
    SBIP_TRY(probe(h, 1, err));
    if (h->affine->pattern->symmetric) return SBIP_OK;
    set_slope(h);
    for (size_t step = 0; step < NEWTON_STEPS && !h->found && fabs(s) <= 1 && h->spent < h->effort / 2;
         step++) {
        SBIP_TRY(probe(h, s, err));
        if (h->found) break;
        SBIP_TRY(iterate(h, 0, err));
        s += newton_step(h);
    }
    return SBIP_OK;
}

static sbip_status follow_afresh(sbip_hunt *h, double s, sbip_error *err) {
    randomise(h, 1, h->left);
    randomise(h, 1, h->right);
    return follow(h, s, err);
}

sbip_status sbip_hunt_along(sbip_hunt *hunt, const double *point, sbip_error *err) {
    const size_t terms = hunt->affine->matrix.terms;
    const double s = fabs(point[cblas_idamax((int)terms, point, 1)]);
    if (hunt->found || s == 0) return SBIP_OK;
    for (size_t j = 0; j < terms; j++) hunt->direction[j] = point[j] / s;
    hunt->spent = 0;
    return follow_afresh(hunt, s, err);
}

/* ---- Choosing lines ---- */

/* C + s B is singular where 1 / s is an eigenvalue of -C^-1 B. This alternates a shifted power iteration for
 * the largest one with a choice of the corner that, for those vectors, makes it largest. */
static sbip_status descend(sbip_hunt *h, size_t start, sbip_error *err) {
    bool crossed = false;
    SBIP_TRY(factorise_at(h, 0, &crossed, err));
    randomise(h, start, h->right);
    randomise(h, start, h->left);
    normalise(h, h->right);
    normalise(h, h->left);
    for (size_t step = 0; step < DOWNHILL_STEPS; step++) {
        const double at_centre = form_of_entries(h, h->solve.assembly.entries);
        for (size_t j = 0; j < h->affine->matrix.terms; j++)
            h->direction[j] = form(h, &h->affine->matrix.term[j]) * at_centre > 0 ? -1 : 1;
        h->spent += 2 * (double)h->affine->matrix.stored;
        set_slope(h);
        SBIP_TRY(iterate(h, 0.9, err));
    }
    return follow(h, newton_step(h), err);
}

sbip_status sbip_hunt_downhill(sbip_hunt *hunt, sbip_error *err) {
    hunt->spent = 0;
    for (size_t start = 0; start < DOWNHILL_STARTS && !hunt->found && hunt->spent < hunt->effort / 4; start++)
        SBIP_TRY(descend(hunt, start, err));
    return SBIP_OK;
}

sbip_status sbip_hunt_corners(sbip_hunt *hunt, sbip_error *err) {
    const size_t terms = hunt->affine->matrix.terms, corners = (size_t)1 << sbip_min(terms, MOST_CORNER_BITS);
    sbip_random random = {0};
    hunt->spent = 0;
    for (size_t corner = 0; corner < corners && !hunt->found && hunt->spent < hunt->effort / 2; corner++) {
        /* Opposite corners come in pairs, so that a short search sees the modes with both signs. */
        for (size_t j = 0; j < terms; j++) {
            const uint64_t bits = terms <= MOST_CORNER_BITS ? corner >> (j + 1) : sbip_random_bits(&random);
            hunt->direction[j] = corner % 2 ? -hunt->direction[j] : bits & 1 ? 1 : -1;
        }
        SBIP_TRY(follow_afresh(hunt, 1, err));
    }
    return SBIP_OK;
}
