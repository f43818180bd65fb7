/* Is S(y) = C + sum_j t_j h_j B_j positive definite for all |t_j| <= 1? Its least eigenvalue is concave in t,
 * so only the box's corners matter. Majorants M_j cover all corners at once, by S(y) >= C - sum_j h_j M_j.
 * Where that is too crude, the heaviest parameter is fixed at each of its ends in turn, and so on: a branch
 * and bound that would end at the corners themselves. */
#include <stdlib.h>
#include <string.h>

#include "problems/proof/family.h"
#include "problems/proof/majorant.h"

typedef struct {
    size_t j;
    double weight;
    double end; /* -1 or 1, while the parameter is fixed */
} branch;

typedef struct {
    const sbip_matrix_family *family;
    sbip_arena arena;
    sbip_pattern pattern;
    sbip_affine parts;
    sbip_pencil pencil;
    sbip_series majorants;
    double *centre, *identity, *node, *term;
    branch *branches; /* the parameters that matter, heaviest first */
    size_t active;
} prover;

/* Lowers the diagonal of C by the row sums of the symmetric part of |V|^T (the error allowed in A). By
 * Gershgorin's theorem, that outweighs any such error. */
static sbip_status allow_for_rounding(prover *p, const sbip_matrix *v, sbip_error *err) {
    const sbip_pattern *a = p->family->pattern, *w = &v->pattern;
    const size_t n = a->size;
    double *a_sums = sbip_take(&p->arena, 3 * n, sizeof *a_sums);
    SBIP_TRY(sbip_arena_check(&p->arena, "the checks", err));
    double *v_sums = a_sums + n, *sums = v_sums + n;
    for (size_t e = 0; e < a->entries; e++) a_sums[a->row[e]] += p->family->magnitude[e];
    for (size_t e = 0; e < w->entries; e++) {
        v_sums[w->row[e]] += fabs(v->entries[e]);
        sums[w->column[e]] += fabs(v->entries[e]) * a_sums[w->row[e]];
    }
    sbip_pattern_multiply(a, p->family->magnitude, true, 1, v_sums, sums);
    for (size_t i = 0; i < n; i++) {
        const size_t diagonal = p->pattern.start[i + 1] - 1;
        p->centre[diagonal] -= p->family->rounding * sums[i] / 2;
        p->identity[diagonal] = 1;
    }
    return SBIP_OK;
}

static int heavier_first(const void *a, const void *b) {
    const branch *left = a, *right = b;
    if (left->weight != right->weight) return left->weight > right->weight ? -1 : 1;
    return left->j < right->j ? -1 : 1;
}

static void rank_parameters(prover *p) {
    for (size_t j = 0; j < p->family->box.count; j++) {
        const sbip_term *term = &p->parts.matrix.term[j];
        double weight = 0;
        for (size_t k = 0; k < term->count; k++) weight += fabs(term->value[k]);
        if (term->count)
            p->branches[p->active++] = (branch){j, weight * sbip_half_width(&p->family->box, j), 0};
    }
    qsort(p->branches, p->active, sizeof *p->branches, heavier_first);
}

static sbip_status set_up(prover *p, const sbip_matrix *v, double ceiling, sbip_error *err) {
    const sbip_parameters *box = &p->family->box;
    SBIP_TRY(sbip_affine_symmetrise(p->family->affine, v, &p->arena, &p->pattern, &p->parts, err));
    SBIP_TAKE(&p->arena, p->identity, p->pattern.entries);
    SBIP_TAKE(&p->arena, p->node, p->pattern.entries);
    SBIP_TAKE(&p->arena, p->term, p->pattern.entries);
    SBIP_TAKE(&p->arena, p->branches, box->count);
    SBIP_TRY(sbip_pencil_open(&p->pattern, ceiling, &p->arena, &p->pencil, err));
    p->centre = p->parts.matrix.mean;
    for (size_t j = 0; j < box->count; j++)
        sbip_term_add(&p->parts.matrix.term[j], sbip_centre(box, j), p->centre);
    rank_parameters(p);
    return allow_for_rounding(p, v, err);
}

/* Whether the node is positive definite. If so, *bound is lowered as far as the node's eigenvalues require.
 */
static sbip_status certify(prover *p, double *bound, bool *definite, sbip_error *err) {
    static const double fractions[] = {0.99, 0.5, 0.01};
    if (isfinite(*bound)) {
        SBIP_TRY(sbip_pencil_test(&p->pencil, p->node, -*bound, p->identity, definite, err));
        if (*definite) return SBIP_OK;
    }
    SBIP_TRY(sbip_pencil_test(&p->pencil, p->node, 0, p->identity, definite, err));
    if (!*definite) return SBIP_OK;
    double inverse[2];
    SBIP_TRY(sbip_pencil_range(&p->pencil, p->identity, 12, inverse, err));
    *definite = false;
    for (size_t i = 0; i < SBIP_COUNT(fractions) && !*definite; i++) {
        const double shift = fractions[i] / inverse[1];
        SBIP_TRY(sbip_pencil_test(&p->pencil, p->node, -shift, p->identity, definite, err));
        if (*definite) *bound = fmin(*bound, shift);
    }
    return SBIP_OK;
}

/* A lower bound on S over the face of the box where the first `fixed` parameters are at their ends. */
static void build_node(prover *p, size_t fixed) {
    memcpy(p->node, p->centre, p->pattern.entries * sizeof *p->node);
    for (size_t k = 0; k < p->active; k++) {
        const branch *b = &p->branches[k];
        const sbip_term *term = k < fixed ? &p->parts.matrix.term[b->j] : &p->majorants.term[b->j];
        sbip_term_add(term, (k < fixed ? b->end : -1) * sbip_half_width(&p->family->box, b->j), p->node);
        p->pencil.spent += 0.3 * (double)term->count + 10;
    }
}

static sbip_status search(prover *p, size_t most_fixed, double *bound, sbip_error *err) {
    double least = INFINITY;
    for (size_t fixed = 0; fixed == 0 || p->pencil.spent <= p->family->effort;) {
        bool definite = false;
        build_node(p, fixed);
        SBIP_TRY(certify(p, &least, &definite, err));
        if (!definite && fixed == most_fixed) break;
        if (!definite) {
            p->branches[fixed++].end = -1;
            continue;
        }
        while (fixed > 0 && p->branches[fixed - 1].end > 0) fixed--;
        if (fixed == 0) {
            *bound = least;
            return SBIP_OK;
        }
        p->branches[fixed - 1].end = 1;
    }
    for (size_t k = 0; k < p->active; k++) p->family->suspect[p->branches[k].j] = p->branches[k].end;
    return SBIP_OK;
}

static sbip_status attempt(prover *p, sbip_majorant *majorant, size_t most_fixed, double *bound,
                           sbip_error *err) {
    SBIP_TRY(sbip_series_init(p->pattern.entries, p->family->box.count, &p->arena, &p->majorants, err));
    for (size_t k = 0; k < p->active; k++) {
        const size_t j = p->branches[k].j;
        bool found = false;
        sbip_series_get(&p->parts.matrix, j, p->term);
        /* The lightest terms make do with the cheapest majorant once half of the effort is spent. */
        if (p->pencil.spent < p->family->effort / 2)
            SBIP_TRY(majorant(&p->pencil, p->centre, p->term, p->node, &found, err));
        if (!found) SBIP_TRY(sbip_majorant_by_edges(&p->pencil, p->centre, p->term, p->node, &found, err));
        SBIP_TRY(sbip_series_set(&p->majorants, j, p->node, &p->arena, err));
    }
    return search(p, most_fixed, bound, err);
}

static sbip_status prove(prover *p, const sbip_matrix *v, bool thorough, double *bound, sbip_error *err) {
    /* A thorough attempt is worth starting only if its effort covers several factorisations. */
    SBIP_TRY(set_up(p, v, thorough ? p->family->effort / 4 : SBIP_PROOF_CEILING, err));
    if (!p->pencil.plan.analysis) return SBIP_OK;
    if (!thorough) return attempt(p, sbip_majorant_by_edges, 0, bound, err);
    bool definite = false;
    SBIP_TRY(sbip_pencil_test(&p->pencil, p->centre, 0, p->centre, &definite, err));
    if (!definite) return SBIP_OK;
    if (p->family->small) return attempt(p, sbip_majorant_by_spectrum, p->active, bound, err);
    SBIP_TRY(attempt(p, sbip_majorant_by_chord, p->active, bound, err));
    /* The second attempt shares the effort, but has at least a quarter. */
    p->pencil.spent = fmin(p->pencil.spent, 0.75 * p->family->effort);
    return *bound > 0 ? SBIP_OK : attempt(p, sbip_majorant_by_edges, p->active, bound, err);
}

sbip_status sbip_bound_symmetric_part(const sbip_matrix_family *family, const sbip_matrix *v, bool thorough,
                                      double *bound, sbip_error *err) {
    prover p = {.family = family};
    *bound = 0;
    const sbip_status status = prove(&p, v, thorough, bound, err);
    sbip_pencil_close(&p.pencil);
    sbip_arena_free(&p.arena);
    return status;
}
