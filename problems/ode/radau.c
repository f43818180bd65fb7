/* The stages' increments Z solve Z = h A F(x + Z). Newton's iteration with one Jacobian J falls apart, in the
 * eigenvectors of A, into the sparse systems I - h lambda J. */
#include "problems/ode/radau.h"

#include <float.h>
#include <string.h>
#include <suitesparse/klu.h>

#include "problems/ode/radau_table.h"

/* The share of a step's allowance that the iteration may leave. The error estimate magnifies it tenfold. */
#define NEWTON_SHARE 0.01
/* Corrections that fall more slowly than this have met the rounding errors, or lead nowhere. */
#define SLOWEST_FALL 0.7
/* The last step's polynomial is of use up to this many of its lengths from its start. */
#define FURTHEST_GUESS 3.5
/* In allowances: how far a stage is pushed aside, and how near it must come back. */
#define PUSH 8
#define RETURN 2

enum { S = SBIP_STAGES, MODES = SBIP_STAGE_MODES, MOST_ITERATIONS = 24, TYPICAL_ITERATIONS = 3 };
enum { RETURN_ITERATIONS = 6 };

struct sbip_radau {
    sbip_arena arena;
    const sbip_ode_equations *equations;
    const sbip_calculator *calculator;
    const sbip_ode_scales *scales;
    const sbip_radau_table *table;

    /* By rows, each with its diagonal entry first. KLU takes them for columns, so it solves by the transpose.
     */
    int *start, *column;
    double *jacobian;
    double complex *matrix;
    klu_common klu;
    klu_symbolic *order;
    klu_numeric *factors[MODES];

    double *z;                                 /* stages x states */
    double *place, *rates, *correction;        /* likewise, of the last iteration */
    double *allowance, *pushed, *pushed_rates; /* states */
    double complex *modes;                     /* MODES x states */
    double *last_z, last_t, last_h;
};

static void find_pattern(const sbip_radau *r) {
    int at = 0;
    for (size_t i = 0; i < r->equations->states; i++) {
        const sbip_ode_inputs *inputs = &r->equations->inputs[i];
        r->column[at++] = (int)i;
        for (size_t k = 0; k < inputs->count; k++)
            if (inputs->state[k] != i) r->column[at++] = (int)inputs->state[k];
        r->start[i + 1] = at;
    }
}

sbip_status sbip_radau_open(const sbip_ode_equations *equations, const sbip_calculator *calculator,
                            const sbip_ode_scales *scales, sbip_radau **radau, sbip_error *err) {
    const size_t n = equations->states;
    sbip_arena arena = {0};
    sbip_radau *r = *radau = sbip_take(&arena, 1, sizeof *r);
    SBIP_TRY(sbip_arena_check(&arena, "the integrator", err));
    *r = (sbip_radau){arena, equations, calculator, scales, .table = sbip_radau_coefficients()};
    klu_defaults(&r->klu);
    r->klu.btf = false;
    size_t entries = n;
    for (size_t i = 0; i < n; i++) entries += equations->inputs[i].count;
    SBIP_TAKE(&r->arena, r->start, n + 1);
    SBIP_TAKE(&r->arena, r->column, entries);
    SBIP_TAKE(&r->arena, r->jacobian, entries);
    SBIP_TAKE(&r->arena, r->matrix, entries);
    SBIP_TAKE(&r->arena, r->z, S * n);
    SBIP_TAKE(&r->arena, r->last_z, S * n);
    SBIP_TAKE(&r->arena, r->rates, S * n);
    SBIP_TAKE(&r->arena, r->place, S * n);
    SBIP_TAKE(&r->arena, r->correction, S * n);
    SBIP_TAKE(&r->arena, r->allowance, n);
    SBIP_TAKE(&r->arena, r->pushed, n);
    SBIP_TAKE(&r->arena, r->pushed_rates, n);
    SBIP_TAKE(&r->arena, r->modes, MODES * n);
    SBIP_TRY(sbip_arena_check(&r->arena, "the integrator", err));
    find_pattern(r);
    r->order = klu_analyze((int)n, r->start, r->column, &r->klu);
    return r->order ? SBIP_OK : sbip_fail(err, SBIP_FAILED, "no memory for the integrator");
}

void sbip_radau_close(sbip_radau *radau) {
    if (!radau) return;
    for (size_t m = 0; m < MODES; m++) klu_z_free_numeric(&radau->factors[m], &radau->klu);
    klu_free_symbolic(&radau->order, &radau->klu);
    sbip_arena_free(&radau->arena);
}

double sbip_radau_cost(const sbip_radau *radau) {
    const sbip_ode_equations *e = radau->equations;
    const double entries = radau->order->lnz + radau->order->unz;
    const double iteration = S * (e->rates_cost + 12 * (double)e->states) + MODES * (3 * entries + 30);
    return TYPICAL_ITERATIONS * iteration + e->rates_cost + e->jacobian_cost +
           MODES * (radau->order->est_flops + 20 * entries + 150);
}

void sbip_radau_forget(sbip_radau *radau) { radau->last_h = 0; }

static void guess_stages(const sbip_radau *r, double t, double h) {
    const size_t n = r->equations->states;
    memset(r->z, 0, S * n * sizeof *r->z);
    if (!(t + h - r->last_t <= FURTHEST_GUESS * r->last_h && r->last_h > 0)) return;
    const double from = (t - r->last_t) / r->last_h;
    for (size_t k = 0; k < S; k++) {
        const double before = sbip_radau_shape(r->table, k, from);
        for (size_t s = 0; s < S; s++) {
            const double share =
                sbip_radau_shape(r->table, k, from + r->table->node[s] * h / r->last_h) - before;
            for (size_t i = 0; i < n; i++) r->z[s * n + i] += share * r->last_z[k * n + i];
        }
    }
}

static bool find_stage_rates(const sbip_radau *r, size_t stage, double t, double h, const double *x) {
    const size_t n = r->equations->states;
    for (size_t i = 0; i < n; i++) r->place[stage * n + i] = x[i] + r->z[stage * n + i];
    return sbip_ode_lifted_rates(r->scales, r->equations, r->calculator, t + r->table->node[stage] * h,
                                 r->place + stage * n, r->rates + stage * n) == n;
}

/* The Jacobian in the middle of the step is the closest to all the stages'. */
static bool factorise(sbip_radau *r, double t, double h, const double *x) {
    const size_t n = r->equations->states, middle = S / 2;
    if (!find_stage_rates(r, middle, t, h, x)) return false;
    for (size_t i = 0; i < n; i++)
        for (int at = r->start[i]; at < r->start[i + 1]; at++) {
            const size_t j = (size_t)r->column[at];
            r->jacobian[at] = sbip_ode_slope(r->calculator, i, r->rates[middle * n + i], j,
                                             sbip_ode_shift(r->scales, j, r->place[middle * n + j]));
        }
    for (size_t m = 0; m < MODES; m++) {
        for (int at = 0; at < r->start[n]; at++)
            r->matrix[at] = -h * r->jacobian[at] * r->table->eigenvalue[m];
        for (size_t i = 0; i < n; i++) r->matrix[r->start[i]] += 1;
        /* The last step's pivots serve until they spoil one. */
        if (r->last_h > 0 &&
            klu_z_refactor(r->start, r->column, (double *)r->matrix, r->order, r->factors[m], &r->klu))
            continue;
        klu_z_free_numeric(&r->factors[m], &r->klu);
        r->factors[m] = klu_z_factor(r->start, r->column, (double *)r->matrix, r->order, &r->klu);
        if (!r->factors[m]) return false;
    }
    return true;
}

static void substitute(sbip_radau *r, size_t mode) {
    const size_t n = r->equations->states;
    klu_z_tsolve(r->order, r->factors[mode], (int)n, 1, (double *)(r->modes + mode * n), false, &r->klu);
}

/* One iteration. Returns the largest correction over its allowance: infinity if there is none. */
static double correct_stages(sbip_radau *r, double t, double h, const double *x) {
    const sbip_radau_table *table = r->table;
    const size_t n = r->equations->states;
    for (size_t s = 0; s < S; s++)
        if (!find_stage_rates(r, s, t, h, x)) return INFINITY;
    for (size_t i = 0; i < n; i++) {
        double complex modes[MODES] = {0};
        for (size_t s = 0; s < S; s++) {
            double integral = 0;
            for (size_t k = 0; k < S; k++) integral += table->integral[s][k] * r->rates[k * n + i];
            for (size_t m = 0; m < MODES; m++)
                modes[m] += table->to_modes[m][s] * (h * integral - r->z[s * n + i]);
        }
        for (size_t m = 0; m < MODES; m++) r->modes[m * n + i] = modes[m];
    }
    for (size_t m = 0; m < MODES; m++) substitute(r, m);
    double worst = 0;
    for (size_t i = 0; i < n; i++) {
        double largest = 0;
        for (size_t s = 0; s < S; s++) {
            double change = 0;
            for (size_t m = 0; m < MODES; m++)
                change += creal(table->from_modes[s][m]) * creal(r->modes[m * n + i]) -
                          cimag(table->from_modes[s][m]) * cimag(r->modes[m * n + i]);
            r->z[s * n + i] += change;
            r->correction[s * n + i] = change;
            largest = fabs(change) <= largest ? largest : fabs(change);
        }
        const double end = fabs(x[i] + r->z[(S - 1) * n + i]);
        r->allowance[i] = sbip_ode_allowance(r->scales, i, end > fabs(x[i]) ? end : x[i]);
        const double excess = largest / r->allowance[i];
        if (!isfinite(excess)) return INFINITY;
        worst = excess > worst ? excess : worst;
    }
    return worst;
}

/* Corrections that fall by the factor q leave q / (1 - q) of the last. The first two may each mend another
 * part of the guess, so q is taken from later ones. */
static bool solve_stages(sbip_radau *r, double t, double h, const double *x) {
    double before = INFINITY;
    for (size_t iteration = 0; iteration < MOST_ITERATIONS; iteration++) {
        const double size = correct_stages(r, t, h, x), fall = iteration < 2 ? 0.5 : size / before;
        if (isinf(size)) return false;
        if (fall > SLOWEST_FALL) return size <= 1;
        if (size * fall <= NEWTON_SHARE * (1 - fall)) return true;
        before = size;
    }
    return false;
}

/* A J far stiffer than a stage's own makes its corrections tiny, however wrong it is. So the stage is pushed
 * past its last correction d, to the offset p, and iterated alone:
 *     p <- p + d - (I - h lambda J)^-1 (p - h lambda (F(p) - F(0))).
 * It has stalled if it does not come back, unless the rate turns against d on the way, as at a stop. */
static bool has_stalled(sbip_radau *r, size_t stage, double t, double h) {
    const size_t n = r->equations->states;
    const double *place = r->place + stage * n, *rates = r->rates + stage * n, *d = r->correction + stage * n;
    const double implicit = h * creal(r->table->eigenvalue[0]);
    bool is_drawn_on = false;
    for (size_t i = 0; i < n; i++) r->pushed[i] = place[i] + copysign(PUSH * r->allowance[i], d[i]);
    for (size_t iteration = 0; iteration < RETURN_ITERATIONS; iteration++) {
        if (sbip_ode_lifted_rates(r->scales, r->equations, r->calculator, t + r->table->node[stage] * h,
                                  r->pushed, r->pushed_rates) < n)
            return false;
        /* The matrix is real, so it solves for both terms at once. */
        for (size_t i = 0; i < n; i++)
            r->modes[i] = r->pushed[i] - place[i] + implicit * (r->pushed_rates[i] - rates[i]) * I;
        substitute(r, 0);
        double furthest = RETURN;
        for (size_t i = 0; i < n; i++) {
            const double pull = d[i] + cimag(r->modes[i]);
            r->pushed[i] += pull - creal(r->modes[i]);
            const double offset = fabs(r->pushed[i] - place[i] - d[i]);
            if (!(offset > furthest * r->allowance[i])) continue;
            furthest = offset / r->allowance[i];
            is_drawn_on = d[i] > 0 ? pull > 0 : d[i] < 0 && pull < 0;
        }
        if (furthest <= RETURN) return false;
    }
    return is_drawn_on;
}

/* A stiffness that ends within the step shows at the last stage, but a pulse in t may lift it at any. */
static bool any_has_stalled(sbip_radau *r, double t, double h) {
    for (size_t stage = r->equations->is_forced ? 0 : S - 1; stage < S; stage++)
        if (has_stalled(r, stage, t, h)) return true;
    return false;
}

/* The polynomial's slope misses the rate at the start. I - h lambda J damps that defect as the system itself
 * would. The rate is taken a rounding further on, since x may round to the very point where a stiff term is
 * 0. */
static bool estimate_error(sbip_radau *r, double t, double h, const double *x, double *error) {
    const size_t n = r->equations->states;
    for (size_t i = 0; i < n; i++)
        r->pushed[i] = x[i] + ((r->z[i] > 0) - (r->z[i] < 0)) * DBL_EPSILON * fabs(x[i]);
    if (sbip_ode_lifted_rates(r->scales, r->equations, r->calculator, t, r->pushed, r->rates) < n)
        return false;
    for (size_t i = 0; i < n; i++) {
        double defect = h * r->rates[i];
        for (size_t s = 0; s < S; s++) defect -= r->table->first_slope[s] * r->z[s * n + i];
        r->modes[i] = creal(r->table->eigenvalue[0]) * defect;
    }
    substitute(r, 0);
    for (size_t i = 0; i < n; i++) error[i] = creal(r->modes[i]);
    return true;
}

bool sbip_radau_step(sbip_radau *radau, double t, double h, double *x, double *error) {
    sbip_radau *r = radau;
    const size_t n = r->equations->states;
    guess_stages(r, t, h);
    if (!factorise(r, t, h, x) || !solve_stages(r, t, h, x) || any_has_stalled(r, t, h) ||
        !estimate_error(r, t, h, x, error)) {
        sbip_radau_forget(r);
        return false;
    }
    memcpy(r->last_z, r->z, S * n * sizeof *r->z);
    r->last_t = t;
    r->last_h = h;
    for (size_t i = 0; i < n; i++) x[i] += r->z[(S - 1) * n + i];
    return true;
}
