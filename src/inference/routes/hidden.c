#include "inference/routes/hidden.h"

#include <string.h>

/* The potential may dip this far between nodes before the nodes count as blind to it. */
#define VISIBLE_DIP 3.0
/* The same along a chord, which is no bound but a likely value. */
#define VISIBLE_CHORD_DIP 0.5
/* The product of two steps of the residuals, in the noise's variance. */
#define VISIBLE_REVERSAL 1.0

/* A jump has none, and a spike or one swing has one or two. */
enum { LEAST_REVERSALS = 3 };

/* ---- By the potential's curvature ---- */

/* A narrow peak can lie between nodes that all see nothing, but the potential around it is smooth and shows
 * its curvature. Adds to dip[i] the root of that curvature times the squared gap beside node i, and returns
 * the largest. A jump bends one way and then the other, so only a bend that two triples share counts. */
static double add_bends(const sbip_cell_rule *rule, const double *log_weight, size_t stride, double *dip) {
    const size_t n = rule->nodes;
    double largest = 0;
    for (size_t line = 0; line < rule->points / n; line++) {
        const double *f = log_weight + sbip_line_start(rule, stride, line);
        double bend[SBIP_MAX_CELL_NODES] = {0}, slope = 0, before = 0;
        for (size_t i = 0; i + 1 < n; i++) {
            const double next = (f[i * stride] - f[(i + 1) * stride]) / (rule->x[i + 1] - rule->x[i]);
            if (i) bend[i] = 2 * (next - slope) / (rule->x[i + 1] - rule->x[i - 1]);
            slope = next;
        }
        bend[0] = bend[2];
        bend[n - 1] = bend[n - 3];
        for (size_t i = 0; i < n; i++) {
            double after = 0;
            if (i + 1 < n && bend[i] > 0 && bend[i + 1] > 0) {
                const double low = bend[i] < bend[i + 1] ? bend[i] : bend[i + 1],
                             high = bend[i] + bend[i + 1] - low;
                after = sqrt(high < 8 * low ? high : 8 * low) * (rule->x[i + 1] - rule->x[i]);
            }
            const double reach = after > before ? after : before;
            dip[f - log_weight + (ptrdiff_t)(i * stride)] += reach;
            largest = reach > largest ? reach : largest;
            before = after;
        }
    }
    return largest;
}

/* A parabola lies at most reach^2 / 8 below its nearest node; twice that is allowed for. */
static sbip_hidden under_bends(const sbip_cell_rule *rule, const sbip_cell_space *space) {
    memset(space->dip, 0, rule->points * sizeof *space->dip);
    sbip_hidden hidden = {-INFINITY, 0};
    double steepest = 0;
    for (size_t j = 0, stride = 1; j < rule->target->dimension; j++, stride *= rule->nodes) {
        const double reach = add_bends(rule, space->log_weight, stride, space->dip);
        if (reach > steepest) hidden.axis = (unsigned char)j;
        steepest = fmax(steepest, reach);
    }
    for (size_t i = 0; i < rule->points; i++) {
        const double dip = space->dip[i] * space->dip[i] / 4;
        if (dip > VISIBLE_DIP && space->log_weight[i] + dip > hidden.log_density)
            hidden.log_density = space->log_weight[i] + dip;
    }
    return hidden;
}

/* ---- By the residuals' chords ----
 * Where a steep sigmoid passes the data between two nodes, the potential shows a step and no curvature. But
 * the residuals pass from one side of zero to the other. */

typedef struct {
    sbip_hidden hidden;
    size_t from, to;
} crossing;

static double squared_distance(size_t count, const double *a, const double *b) {
    double square = 0;
    for (size_t k = 0; k < count; k++) square += (a[k] - b[k]) * (a[k] - b[k]);
    return square;
}

/* How far the potential falls below both ends, on the straight line between two rows. */
static double chord_dip(size_t count, const double *a, const double *b) {
    double from_a = 0, from_b = 0;
    for (size_t k = 0; k < count; k++) {
        from_a += a[k] * (a[k] - b[k]);
        from_b += b[k] * (b[k] - a[k]);
    }
    const double less = from_a < from_b ? from_a : from_b;
    return less > 0 ? less * (less / (from_a + from_b)) / 2 : 0;
}

static crossing best_crossing(const sbip_cell_rule *rule, const sbip_cell_space *space) {
    const sbip_target *target = rule->target;
    const size_t d = target->dimension, width = sbip_target_width(target);
    crossing best = {.hidden.log_density = -INFINITY};
    for (size_t j = 0, stride = 1; j < d; j++, stride *= rule->nodes)
        for (size_t line = 0; line < rule->points / rule->nodes; line++)
            for (size_t from = sbip_line_start(rule, stride, line), i = 1; i < rule->nodes;
                 i++, from += stride) {
                const size_t to = from + stride;
                const double dip =
                    chord_dip(target->residuals, space->rows + from * width, space->rows + to * width);
                if (!(dip > VISIBLE_CHORD_DIP)) continue;
                /* A dip of many digits cancels against the potential, up to its rounding. */
                const double peak =
                    fmax(space->log_weight[from], space->log_weight[to]) + dip * (1 + 0x1p-48);
                if (peak > best.hidden.log_density) best = (crossing){{peak, (unsigned char)j}, from, to};
            }
    return best;
}

/* A model that jumps never takes the values along the chord. Bisection shows that: the chord stays as long.
 */
static sbip_status is_jump(const sbip_cell_rule *rule, const sbip_cell_space *space, crossing chord,
                           bool *jumps, sbip_error *err) {
    sbip_target *target = rule->target;
    const size_t d = target->dimension, m = target->residuals, width = sbip_target_width(target);
    const double *ends[] = {space->rows + chord.from * width, space->rows + chord.to * width};
    const double square = squared_distance(m, ends[0], ends[1]);
    double u[SBIP_MAX_SUBDIVIDED] = {0}, *row = space->probe;
    memcpy(u, space->u + chord.from * d, d * sizeof *u);
    double step = space->u[chord.to * d + chord.hidden.axis] - u[chord.hidden.axis];
    *jumps = !target->is_analytic;
    for (size_t probe = 0; *jumps && probe < SBIP_MAX_PROBES; probe++) {
        step /= 2;
        u[chord.hidden.axis] += step;
        SBIP_TRY(sbip_cell_evaluate(rule, 1, u, space->clamped, row, err));
        const double from_start = squared_distance(m, row, ends[0]),
                     from_end = squared_distance(m, row, ends[1]);
        *jumps = 16 * fmin(from_start, from_end) < square;
        step = copysign(step, from_end - from_start);
    }
    return SBIP_OK;
}

/* ---- By the residuals' reversals ----
 * Where the model oscillates faster than the nodes, its values are as good as random, and each step tends to
 * undo the last. Between two nodes the residuals can then be anywhere within a step of either. */

static sbip_hidden among_reversals(const sbip_cell_rule *rule, const sbip_cell_space *space) {
    const sbip_target *target = rule->target;
    const size_t m = target->residuals, width = sbip_target_width(target);
    sbip_hidden hidden = {-INFINITY, 0};
    for (size_t j = 0, stride = 1; j < target->dimension; j++, stride *= rule->nodes)
        for (size_t line = 0; line < rule->points / rule->nodes; line++) {
            size_t reversals = 0;
            double highest = -INFINITY;
            for (size_t at = sbip_line_start(rule, stride, line) + stride, i = 2; i < rule->nodes;
                 i++, at += stride) {
                const double *r = space->rows + at * width, *before = r - stride * width,
                             *after = r + stride * width;
                double undone = 0;
                for (size_t k = 0; k < m; k++) undone += (r[k] - before[k]) * (r[k] - after[k]);
                if (!(undone > VISIBLE_REVERSAL)) continue;
                reversals++;
                const double potential = sbip_potential(target, r),
                             nearest = fmax(sqrt(potential) - sqrt(undone), 0);
                highest = fmax(highest, space->log_weight[at] + potential - nearest * nearest);
            }
            if (reversals >= LEAST_REVERSALS && highest > hidden.log_density)
                hidden = (sbip_hidden){highest, (unsigned char)j};
        }
    return hidden;
}

/* The likelihood is at most 1. */
static double highest_log_density(const sbip_target *target, const sbip_cell *cell) {
    double nearest[SBIP_MAX_SUBDIVIDED];
    for (size_t j = 0; j < target->dimension; j++) nearest[j] = fmax(cell->lower[j], fmin(0, cell->upper[j]));
    return -sbip_prior_energy(target, nearest);
}

sbip_status sbip_find_hidden(const sbip_cell_rule *rule, const sbip_cell *cell, const sbip_cell_space *space,
                             sbip_hidden *hidden, sbip_error *err) {
    const sbip_target *target = rule->target;
    *hidden = (sbip_hidden){-INFINITY, 0};
    if (!target->residuals && !target->bells) return SBIP_OK;
    const double highest = highest_log_density(target, cell);
    *hidden = under_bends(rule, space);
    const crossing chord =
        hidden->log_density < highest ? best_crossing(rule, space) : (crossing){.hidden = *hidden};
    if (chord.hidden.log_density > hidden->log_density) {
        bool jumps;
        SBIP_TRY(is_jump(rule, space, chord, &jumps, err));
        if (!jumps) *hidden = chord.hidden;
    }
    const sbip_hidden scrambled = hidden->log_density < highest ? among_reversals(rule, space) : *hidden;
    if (scrambled.log_density > hidden->log_density) *hidden = scrambled;
    hidden->log_density = fmin(hidden->log_density, highest);
    return SBIP_OK;
}
