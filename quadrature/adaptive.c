#include "quadrature/adaptive.h"

#include <float.h>
#include <string.h>

#include "core/vector.h"
#include "quadrature/hindsight.h"

enum {
    LEAST_BATCH = 8,
    BATCHES_PER_DOUBLING = 8,
    ROUNDS_PER_DOUBLING = 4,
    LEAST_AUDIT = 32,
    GLANCE = 256,
    AUDIT_STREAM = 1 << 20,
    MAX_AUDIT_VALUES = 1 << 24,
};

/* The multiplications that comparing a sharper audit may take: about a tenth of a second. */
#define AUDIT_WORK 2e9
/* A mismatch of this many times the forecast shows a term that the forecast knows nothing of. */
#define SURPRISE 2.0
/* The same in a small part of the measure, where the forecast is less sure. */
#define PART_SURPRISE 6.0
/* With every residual this far below the tolerance, the forecast is overruled. */
#define OVERRULE 16.0
/* A corner of the box can hold an error that no node sees, so hindsight may lower the audited one only so
 * far. */
#define MOST_SHARPENING 32.0

sbip_status sbip_adaptive_init(sbip_adaptive *adaptive, const sbip_integrand *integrand,
                               const sbip_strategy *strategy, sbip_error *err) {
    *adaptive = (sbip_adaptive){.strategy = *strategy, .error = INFINITY, .drift = 1};
    SBIP_TRY(sbip_smolyak_init(&adaptive->sum, integrand, err));
    sbip_arena *arena = &adaptive->sum.arena;
    SBIP_TAKE(arena, adaptive->integral, integrand->outputs);
    SBIP_TAKE(arena, adaptive->rms, integrand->outputs);
    SBIP_TAKE(arena, adaptive->scale, integrand->outputs);
    /* Only a plain integral under a symmetric measure can do without the odd part of an axis. */
    if (strategy->goal == SBIP_INTEGRAL && !integrand->has_density && !integrand->bells)
        adaptive->forecast.tail = sbip_tail_of(integrand->dimension, strategy->seed);
    adaptive->next_audit = (size_t)16 * (integrand->dimension + LEAST_AUDIT);
    return sbip_sobol_init(&adaptive->sobol, integrand->dimension, strategy->seed, arena, err);
}

void sbip_adaptive_free(sbip_adaptive *adaptive) {
    sbip_expansion_free(&adaptive->expansion);
    sbip_smolyak_free(&adaptive->sum);
}

/* norm = sqrt(weight * the sum of each column's squares), safe from overflow and underflow. */
SBIP_KERNEL static void column_norms(size_t rows, size_t columns, const double *restrict matrix,
                                     double weight, double *restrict unit, double *restrict norm) {
    for (size_t c = 0; c < columns; c++) {
        unit[c] = DBL_MIN;
        norm[c] = 0;
    }
    for (const double *row = matrix; row < matrix + rows * columns; row += columns)
#pragma omp simd
        for (size_t c = 0; c < columns; c++) unit[c] = fabs(row[c]) > unit[c] ? fabs(row[c]) : unit[c];
    for (const double *row = matrix; row < matrix + rows * columns; row += columns)
#pragma omp simd
        for (size_t c = 0; c < columns; c++) norm[c] += (row[c] / unit[c]) * (row[c] / unit[c]);
    for (size_t c = 0; c < columns; c++) norm[c] = sqrt(weight * norm[c]) * unit[c];
}

/* Follows the outputs' scales. The terms are measured again only once a scale has drifted by a factor of 2.
 */
static sbip_status rescale(sbip_adaptive *a, sbip_error *err) {
    sbip_smolyak *sum = &a->sum;
    const size_t outputs = sum->integrand.outputs;
    column_norms(sum->terms.count, outputs, sum->coefficients, 1, a->scale, a->rms);
    if (a->audit.count) {
        /* The nodes may have seen next to nothing of an output. */
        column_norms(a->audit.count, outputs, a->audit.f, 1 / (double)a->audit.count, a->scale, a->integral);
        for (size_t o = 0; o < outputs; o++) a->rms[o] = fmax(a->rms[o], a->integral[o] / 4);
    }
    for (size_t o = 0; o < outputs; o++) {
        a->integral[o] = sbip_sum_value(sum->integral[o]);
        a->scale[o] = a->rms[o] >= DBL_MIN ? 1 / a->rms[o] : 0;
    }
    if (a->strategy.scaler) a->strategy.scaler(sum->integrand.user, a->integral, a->rms, a->scale);
    bool stale = false;
    a->drift = 0.5;
    for (size_t o = 0; o < outputs; o++) {
        stale |= a->scale[o] > 2 * sum->scale[o] || 2 * a->scale[o] < sum->scale[o];
        if (sum->scale[o] > 0) a->drift = fmax(a->drift, a->scale[o] / sum->scale[o]);
    }
    if (!stale) return SBIP_OK;
    a->drift = 1;
    return sbip_smolyak_rescale(sum, a->scale, err);
}

static sbip_status foresee(sbip_adaptive *a, sbip_goal goal, double *error, sbip_error *err) {
    SBIP_TRY(sbip_forecast_make(&a->forecast, &a->sum, goal, err));
    *error = a->drift * a->forecast.error;
    return SBIP_OK;
}

static size_t room_left(const sbip_adaptive *a, size_t evaluations) {
    return evaluations - sbip_min(evaluations, a->sum.evaluations);
}

/* One batch by the last forecast. Batches grow with the grid, so the passes over it add up to linear time. */
static sbip_status add_batch(sbip_adaptive *a, double enough, size_t room, bool *grew, sbip_error *err) {
    const size_t before = a->sum.solved;
    const size_t least = a->strategy.round ? sbip_max(a->strategy.round, before / ROUNDS_PER_DOUBLING) : 0;
    const size_t wanted = sbip_max(sbip_max(LEAST_BATCH, least), before / BATCHES_PER_DOUBLING);
    sbip_tail *tail = &a->forecast.tail;
    const size_t unexplored = tail->count, tested = tail->tested;
    SBIP_TRY(sbip_forecast_plan(&a->forecast, &a->sum, least, wanted, room, enough / a->drift, err));
    const size_t planned = a->sum.nodes.count - before;
    SBIP_TRY(sbip_tail_test(tail, &a->sum, room - planned, err));
    *grew = planned > 0 || tail->count != unexplored || tail->tested != tested;
    if (!*grew) return SBIP_OK;
    SBIP_TRY(sbip_smolyak_update(&a->sum, err));
    return rescale(a, err);
}

/* Adds batches until the forecast for `goal` meets the tolerance, or the grid has `nodes` nodes. */
static sbip_status follow_forecast(sbip_adaptive *a, sbip_goal goal, double tolerance, size_t nodes,
                                   size_t evaluations, sbip_error *err) {
    for (bool grew = true; grew && a->sum.solved < nodes;) {
        double error;
        SBIP_TRY(foresee(a, goal, &error, err));
        const double unreachable = a->drift * a->forecast.unreachable;
        if ((error <= tolerance && isfinite(error)) || (unreachable > tolerance && error < 2 * unreachable))
            break;
        SBIP_TRY(add_batch(a, 0.7 * tolerance, room_left(a, evaluations), &grew, err));
    }
    return SBIP_OK;
}

sbip_status sbip_adaptive_grow(sbip_adaptive *adaptive, double tolerance, size_t evaluations,
                               sbip_error *err) {
    if (adaptive->sum.summed) SBIP_TRY(rescale(adaptive, err));
    SBIP_TRY(follow_forecast(adaptive, adaptive->strategy.goal, tolerance, SIZE_MAX, evaluations, err));
    SBIP_TRY(foresee(adaptive, adaptive->strategy.goal, &adaptive->error, err));
    return sbip_expansion_make(&adaptive->expansion, &adaptive->sum, err);
}

static double audit_work(const sbip_adaptive *a) {
    return (double)(a->sum.terms.count * (a->sum.integrand.outputs + 2) + 16 * a->sum.integrand.dimension);
}

/* The most points that an audit may have now. */
static size_t audit_limit(const sbip_adaptive *a) {
    const sbip_integrand *f = &a->sum.integrand;
    const double work = audit_work(a);
    const size_t spare = sbip_min(a->strategy.spare, (size_t)(AUDIT_WORK / work));
    const size_t earned = sbip_min(a->sum.solved, (size_t)(4 * AUDIT_WORK / work));
    return sbip_max(LEAST_AUDIT,
                    sbip_min(sbip_max(spare, earned), MAX_AUDIT_VALUES / (f->dimension + f->outputs)));
}

static sbip_status enlarge_audit(sbip_adaptive *a, size_t count, size_t evaluations, sbip_error *err) {
    if (count <= a->audit.count) return SBIP_OK;
    const size_t more = sbip_min(count - a->audit.count, room_left(a, evaluations));
    if (more == 0) return SBIP_OK;
    SBIP_TRY(sbip_audit_reserve(&a->audit, &a->sum, more, err));
    const size_t dimension = a->sobol.dimension;
    double *y = a->audit.y + a->audit.count * dimension;
    sbip_sobol_rows(&a->sobol, AUDIT_STREAM, a->audit.count, more, y);
    for (size_t i = 0; i < more * dimension; i++)
        y[i] = sbip_measure_draw(&a->sum.rule[i % dimension]->measure, y[i]);
    SBIP_TRY(sbip_audit_solve(&a->audit, &a->sum, more, err));
    return rescale(a, err);
}

/* The model's own rounding errors, magnified by the weights. */
static double rounding_error(const sbip_smolyak *sum) {
    double square = 0;
    for (size_t i = 0; i < sum->solved; i++) square += sum->node_weights[i] * sum->node_weights[i];
    return DBL_EPSILON * (4 + 2 * sqrt(square));
}

typedef struct {
    double forecast;    /* for the goal */
    double background;  /* the L2 error that the forecast explains */
    double blind_spot;  /* of the audit */
    sbip_audit *failed; /* an audit that shows a missing term */
} review;

static sbip_status compare(sbip_adaptive *a, size_t count, sbip_findings *found, sbip_error *err) {
    sbip_audit part = a->audit;
    part.count = count;
    memset(a->audit.mismatch, 0, a->audit.count * sizeof *a->audit.mismatch);
    a->sum.work += (double)count * audit_work(a) / SBIP_PRODUCTS_PER_NANOSECOND;
    return sbip_audit_compare(&part, &a->expansion, a->strategy.threads, found, err);
}

/* By Cauchy and Schwarz, the background explains less in a small part, and a bias there may cancel elsewhere.
 * A repair that only stirs the background up explains nothing. */
static bool is_explained(sbip_audit *probe, const sbip_findings *found, double background) {
    if (!(probe->rarity > 0)) return !(found->mean_absolute > SURPRISE * background || found->bias > 0);
    probe->allowed = fmin(probe->allowed, PART_SURPRISE * sqrt(probe->rarity) * background);
    return found->mean_absolute <= probe->allowed;
}

/* Audits the sum, and sets a->error to what the forecast and the audits say together. */
static sbip_status review_sum(sbip_adaptive *a, double tolerance, review *r, sbip_error *err) {
    *r = (review){.blind_spot = INFINITY};
    SBIP_TRY(foresee(a, a->strategy.goal, &r->forecast, err));
    SBIP_TRY(foresee(a, SBIP_FUNCTION, &r->background, err));
    SBIP_TRY(sbip_expansion_make(&a->expansion, &a->sum, err));
    a->error = INFINITY;
    if (a->audit.count < LEAST_AUDIT / 4 || isinf(r->forecast)) return SBIP_OK;

    /* While the forecast is short of the tolerance, a glance will do, unless that could overrule it. */
    sbip_findings found;
    const bool glances = r->forecast > tolerance && a->audit.count > GLANCE;
    SBIP_TRY(compare(a, glances ? GLANCE : a->audit.count, &found, err));
    if (glances && OVERRULE * a->drift * found.largest <= tolerance)
        SBIP_TRY(compare(a, a->audit.count, &found, err));
    const double rms = a->drift * found.rms;
    r->blind_spot = a->strategy.goal == SBIP_INTEGRAL ? a->drift * found.blind_spot
                                                      : rms * (1 + 4 / sqrt((double)a->audit.count));
    const double foreseen = fmin(r->forecast, OVERRULE * a->drift * found.largest);
    a->seen_error = rounding_error(&a->sum);
    if (rms > SURPRISE * r->background) r->failed = &a->audit;
    if (r->failed || found.bias > 0 || a->strategy.goal == SBIP_FUNCTION)
        a->seen_error = fmax(a->seen_error, r->blind_spot);

    for (size_t i = 0; i < a->probe_count; i++) {
        sbip_audit *probe = &a->probes[i];
        SBIP_TRY(sbip_audit_compare(probe, &a->expansion, a->strategy.threads, &found, err));
        if (is_explained(probe, &found, r->background / a->drift)) continue;
        a->seen_error = fmax(a->seen_error, a->drift * found.blind_spot);
        if (a->drift * found.blind_spot > tolerance) r->failed = probe;
    }
    a->error = fmax(foreseen, a->seen_error);
    return SBIP_OK;
}

/* An interpolant's error is about the square root of its integral's, so an audit can confirm a loose
 * tolerance outright, but a tight one only down to a blind spot. Spare evaluations go into closing that. */
static double allowed_blind_spot(const sbip_adaptive *a, double tolerance, size_t evaluations) {
    const size_t spare_end = sbip_min(a->first_ready + a->strategy.spare, evaluations - evaluations / 4);
    return a->sum.evaluations < spare_end ? tolerance : fmax(tolerance, sqrt(tolerance) / 10);
}

/* Acts on a review that fell short. */
static sbip_status respond(sbip_adaptive *a, const review *r, double tolerance, size_t evaluations,
                           sbip_error *err) {
    const size_t nodes = a->sum.solved;
    /* A repair is costly, so it waits until the audit, not the forecast, sets the error. */
    if (r->failed && a->error > fmax(tolerance, r->forecast))
        SBIP_TRY(sbip_audit_repair(r->failed, &a->sum, &a->expansion, r->background / a->drift,
                                   room_left(a, evaluations), err));
    if (a->sum.solved > nodes) SBIP_TRY(rescale(a, err));
    if (r->forecast > tolerance) return SBIP_OK;

    const double shortfall = r->blind_spot / allowed_blind_spot(a, tolerance, evaluations);
    const double needed = 1.5 * (double)a->audit.count * shortfall * shortfall;
    if (a->error <= tolerance) {
        /* The blind spot falls as 1 / sqrt(points), and about as 1 / nodes: balance the two. */
        const size_t limit = audit_limit(a), before = a->audit.count;
        SBIP_TRY(enlarge_audit(a, needed <= (double)limit ? (size_t)needed : sbip_min(limit, nodes / 2),
                               evaluations, err));
        if (needed <= (double)limit && a->audit.count > before) return SBIP_OK;
    }
    const size_t more = r->failed ? nodes / BATCHES_PER_DOUBLING : nodes / 2;
    return follow_forecast(a, SBIP_FUNCTION, 0, nodes + more + 1, evaluations, err);
}

sbip_status sbip_adaptive_refine(sbip_adaptive *adaptive, double tolerance, size_t evaluations,
                                 sbip_error *err) {
    sbip_adaptive *a = adaptive;
    for (size_t before = SIZE_MAX;;) {
        const size_t least_audit =
            sbip_min(sbip_min(audit_limit(a), LEAST_AUDIT + a->strategy.spare / 256), evaluations / 8);
        const size_t kept_back = sbip_min(least_audit - sbip_min(least_audit, a->audit.count), evaluations);
        SBIP_TRY(
            follow_forecast(a, a->strategy.goal, tolerance, a->next_audit, evaluations - kept_back, err));
        SBIP_TRY(enlarge_audit(a, least_audit, evaluations, err));
        a->next_audit = sbip_max(a->next_audit, 2 * a->sum.solved);

        review r;
        SBIP_TRY(review_sum(a, tolerance, &r, err));
        const size_t last_audit = sbip_min(sbip_min(audit_limit(a), a->strategy.spare / 16),
                                           a->audit.count + room_left(a, evaluations));
        if (a->error <= tolerance && a->audit.count < last_audit) {
            /* A needle shows only in an audit point that hits it, so the last audit takes all that are cheap.
             */
            SBIP_TRY(enlarge_audit(a, last_audit, evaluations, err));
            continue;
        }
        if (a->error <= tolerance && !a->first_ready) a->first_ready = a->sum.evaluations;
        if (a->error <= tolerance && r.blind_spot <= allowed_blind_spot(a, tolerance, evaluations))
            return SBIP_OK;

        const size_t progress = a->sum.solved + a->audit.count;
        const bool is_rounding = a->error <= rounding_error(&a->sum) && a->error > tolerance;
        const bool is_overdue = a->most_work > 0 && a->sum.work > a->most_work;
        if (progress == before || is_rounding || is_overdue || room_left(a, evaluations) == 0) {
            if (r.blind_spot > fmax(tolerance, sqrt(tolerance) / 10)) a->error = fmax(a->error, r.blind_spot);
            a->exhausted = is_rounding || is_overdue || room_left(a, evaluations) > a->sum.evaluations;
            return SBIP_OK;
        }
        before = progress;
        SBIP_TRY(respond(a, &r, tolerance, evaluations, err));
    }
}

double sbip_adaptive_likely_error(const sbip_adaptive *adaptive) {
    const double hindsight = adaptive->drift * sbip_hindsight_error(&adaptive->sum, &adaptive->forecast.tail);
    return fmin(adaptive->error,
                fmax(fmax(hindsight, adaptive->seen_error), adaptive->error / MOST_SHARPENING));
}
