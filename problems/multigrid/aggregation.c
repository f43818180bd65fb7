#include "problems/multigrid/aggregation.h"

#include <math.h>

#define NO_GROUP UINT32_MAX

/* Fractions of a row's greatest coupling: a strong one reaches the first, and a negligible one lies below the
 * second. */
static const double STRONG = 0.3, NEGLIGIBLE = 0.1;

typedef struct {
    const sbip_rows *a;
    double *scale; /* 1 / sqrt(a_ii) */
    uint32_t *group, count;
} grouping;

/* |a_ik| / sqrt(a_ii a_kk), but for the factor that all of row i shares. It is small across a jump in the
 * coefficient, so groups do not straddle one. */
static double coupling(const grouping *g, size_t p) {
    return fabs(g->a->value[p]) * g->scale[g->a->column[p]];
}

/* Starts a group of unknown i and its strong neighbours, if it has any and all of them are free. */
static void try_root(grouping *g, size_t i) {
    const size_t first = g->a->start[i] + 1, end = g->a->start[i + 1];
    double greatest = 0;
    for (size_t p = first; p < end; p++)
        if (coupling(g, p) > greatest) greatest = coupling(g, p);
    if (greatest == 0) return;
    for (size_t p = first; p < end; p++)
        if (coupling(g, p) >= STRONG * greatest && g->group[g->a->column[p]] != NO_GROUP) return;
    for (size_t p = first; p < end; p++)
        if (coupling(g, p) >= STRONG * greatest) g->group[g->a->column[p]] = g->count;
    g->group[i] = g->count++;
}

static uint32_t nearest_group(const grouping *g, size_t i) {
    uint32_t nearest = NO_GROUP;
    double greatest = 0;
    for (size_t p = g->a->start[i] + 1; p < g->a->start[i + 1]; p++) {
        const uint32_t group = g->group[g->a->column[p]];
        if (group == NO_GROUP || !(coupling(g, p) > greatest)) continue;
        greatest = coupling(g, p);
        nearest = group;
    }
    return nearest;
}

sbip_status sbip_aggregate(const sbip_rows *a, sbip_arena *arena, sbip_rows *groups, sbip_error *err) {
    const size_t n = a->rows;
    grouping g = {.a = a};
    SBIP_TAKE(arena, g.scale, n);
    SBIP_TAKE(arena, g.group, n);
    SBIP_TRY(sbip_rows_shape(groups, n, 0, n, arena, err));
    for (size_t i = 0; i < n; i++) {
        g.scale[i] = 1 / sqrt(a->value[a->start[i]]);
        g.group[i] = NO_GROUP;
    }
    for (size_t i = 0; i < n; i++)
        if (g.group[i] == NO_GROUP) try_root(&g, i);
    for (size_t i = 0, end = 0; i < n; i++) {
        groups->column[end] = g.group[i] == NO_GROUP ? nearest_group(&g, i) : g.group[i];
        groups->value[end] = 1;
        end += groups->column[end] != NO_GROUP;
        groups->start[i + 1] = end;
    }
    groups->columns = g.count;
    sbip_release(arena, g.scale);
    sbip_release(arena, g.group);
    return SBIP_OK;
}

/* Row i of I - w M^-1 A, with M_ii = sum_k |a_ik|. M >= A, so M^-1 A has its eigenvalues in (0, 1] and any
 * w < 2 lowers the energy. Negligible entries move to the diagonal, which keeps the row's sum, and keeps the
 * coarse matrix sparse where the coupling runs in one direction. */
static void write_smoother_row(const sbip_rows *a, size_t i, sbip_rows *smoother) {
    static const double DAMPING = 1.8;
    const size_t first = a->start[i], own = smoother->start[i];
    double total = a->value[first], greatest = 0, kept = a->value[first];
    for (size_t p = first + 1; p < a->start[i + 1]; p++) {
        total += fabs(a->value[p]);
        if (fabs(a->value[p]) > greatest) greatest = fabs(a->value[p]);
    }
    const double step = DAMPING / total;
    size_t end = own + 1;
    for (size_t p = first + 1; p < a->start[i + 1]; p++) {
        if (fabs(a->value[p]) <= NEGLIGIBLE * greatest) {
            kept += a->value[p];
            continue;
        }
        smoother->column[end] = a->column[p];
        smoother->value[end++] = -step * a->value[p];
    }
    smoother->column[own] = (uint32_t)i;
    smoother->value[own] = 1 - step * kept;
    smoother->start[i + 1] = end;
}

sbip_status sbip_aggregate_smoother(const sbip_rows *a, sbip_arena *arena, sbip_rows *smoother,
                                    sbip_error *err) {
    SBIP_TRY(sbip_rows_shape(smoother, a->rows, a->rows, a->start[a->rows], arena, err));
    for (size_t i = 0; i < a->rows; i++) write_smoother_row(a, i, smoother);
    return SBIP_OK;
}
