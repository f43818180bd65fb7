/* Leja sequences: each node maximises v(x) prod_i |x - x_i| over the nodes before it. Under a symmetric
 * measure, every second node mirrors the one before. */
#include <math.h>
#include <string.h>

#include "quadrature/rule.h"

/* log v = repulsion log(1 - x^2) - precision (x - centre)^2 / 4: the square root of the density, and a factor
 * that keeps the nodes off the boundary as Gauss nodes are. */
typedef struct {
    sbip_bell bell;
    double repulsion;
    bool mirrors;
    size_t count;
    const double *nodes;
} objective;

static double logarithm(const objective *o, double x) {
    double sum = o->repulsion * log1p(-x * x) - 0.25 * o->bell.precision * pow(x - o->bell.centre, 2);
    for (size_t i = 0; i < o->count; i++) sum += log(fabs(x - o->nodes[i]));
    return sum;
}

/* The logarithm is concave between two nodes: Newton's method on its slope, inside a shrinking bracket. */
static double maximise(const objective *o, double lower, double upper) {
    double x = 0.5 * (lower + upper);
    while (lower < x && x < upper) {
        double slope =
            o->repulsion * (1 / (x + 1) + 1 / (x - 1)) - 0.5 * o->bell.precision * (x - o->bell.centre);
        double bend = o->repulsion * (pow(x + 1, -2) + pow(x - 1, -2)) + 0.5 * o->bell.precision;
        for (size_t i = 0; i < o->count; i++) {
            const double inverse = 1 / (x - o->nodes[i]);
            slope += inverse;
            bend += inverse * inverse;
        }
        const double next = x + slope / bend;
        if (fabs(slope) <= 1e-9 * sqrt(bend)) return next;
        *(slope > 0 ? &lower : &upper) = x;
        x = lower < next && next < upper ? next : 0.5 * (lower + upper);
    }
    return x;
}

static double next_node(const objective *o) {
    const bool symmetric = o->mirrors;
    if (symmetric && o->count % 2 == 0) return -o->nodes[o->count - 1];
    if (!(o->repulsion > 0 || o->bell.precision > 0) && o->count == 1) return 1;
    double best = 0, highest = -INFINITY;
    for (size_t gap = 0; gap <= o->count; gap++) {
        const double lower = gap < o->count ? o->nodes[gap] : -1;
        if (lower >= 1 || (symmetric && lower < 0)) continue;
        double upper = 1;
        for (size_t i = 0; i < o->count; i++)
            if (o->nodes[i] > lower && o->nodes[i] < upper) upper = o->nodes[i];
        const double x = maximise(o, lower, upper), height = logarithm(o, x);
        if (height <= highest) continue;
        highest = height;
        best = x;
    }
    return best;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the table fixes the signature */
static sbip_status compute(const sbip_rule *rule, unsigned level, double *x, double *w, sbip_error *err) {
    (void)w, (void)err;
    x[0] = rule->measure.a[0];
    if (level == 0) return SBIP_OK;
    objective o = {.bell = rule->measure.bell,
                   .repulsion = rule->type == &sbip_interior_leja ? 0.25 : 0,
                   .mirrors = rule->type->is_normal || !(rule->measure.bell.precision > 0),
                   .count = rule->type->size(level - 1),
                   .nodes = x};
    memcpy(x, rule->nodes, o.count * sizeof *x);
    for (; o.count < rule->type->size(level); o.count++) x[o.count] = next_node(&o);
    return SBIP_OK;
}

static size_t two_a_level(unsigned level) { return 2 * level + 1; }
static size_t one_a_level(unsigned level) { return level + 1; }
static size_t same_as_level(unsigned level) { return level; }

const sbip_rule_type sbip_leja = {
    .entry = {"leja", "nested; 1, 3, 5, 7, ... nodes, with the end points", NULL},
    .nested = true,
    .interpolatory = true,
    .max_level = 64,
    .max_adaptive_level = 64,
    .size = two_a_level,
    .exactness = two_a_level,
    .compute = compute,
};

const sbip_rule_type sbip_normal_leja = {
    .entry = {"weighted-leja", "for a normal measure; nested; 1, 3, 5, 7, ... nodes", NULL},
    .is_normal = true,
    .nested = true,
    .interpolatory = true,
    .max_level = 24,
    .max_adaptive_level = 24,
    .size = two_a_level,
    .exactness = two_a_level,
    .compute = compute,
};

const sbip_rule_type sbip_interior_leja = {
    .entry = {"interior-leja", "nested; 1, 2, 3, 4, ... nodes", NULL},
    .nested = true,
    .interpolatory = true,
    .max_level = 128,
    .max_adaptive_level = 128,
    .size = one_a_level,
    .exactness = same_as_level,
    .compute = compute,
};
