#include "inference/chains/ledger.h"

#include <cblas.h>
#include <gsl/gsl_statistics_double.h>
#include <string.h>

#include "core/parallel.h"
#include "core/vector.h"
#include "inference/chains/mixing.h"
#include "inference/target/sketch.h"

#define STANDARD_ERRORS 4.0

enum { LAST, SUM, SQUARE, PARTS };
enum { ALL_SLOTS = 8192, LEAST_SLOTS = 8, MOST_VALUES = 1 << 25, PENDING_ROWS = 64, MOST_RANKED_QOI = 64 };

typedef struct sbip_team_record {
    _Alignas(SBIP_CACHE_LINE) size_t draws;
    size_t span, moved; /* a slot holds `span` draws */
    double *products;   /* of the centred coordinates; NULL if there are too many */
    double *pending;    /* rows that the products still lack */
    size_t pending_count;
} record;

static size_t chains_of(const sbip_ledger *l) { return l->teams * l->team_size; }

static double *slot_of(const sbip_ledger *l, size_t chain, size_t slot, size_t part) {
    return l->slots + ((chain * l->capacity + slot) * PARTS + part) * l->quantities;
}

sbip_status sbip_ledger_init(sbip_ledger *ledger, sbip_arena *arena, sbip_error *err) {
    sbip_ledger *l = ledger;
    const size_t d = l->target->dimension;
    l->quantities = d + l->target->qois;
    const size_t slots = sbip_min(ALL_SLOTS, MOST_VALUES / (PARTS * l->quantities)) / chains_of(l);
    l->capacity = sbip_max(slots - slots % 2, LEAST_SLOTS);
    SBIP_TAKE(arena, l->centre, l->quantities);
    SBIP_TAKE(arena, l->slots, chains_of(l) * l->capacity * PARTS * l->quantities);
    SBIP_TAKE(arena, l->records, l->teams);
    for (record *r = l->records; r && r < l->records + l->teams; r++) {
        r->span = 1;
        if (d > SBIP_MAX_COVARIANCE) continue;
        SBIP_TAKE(arena, r->products, d * d);
        SBIP_TAKE(arena, r->pending, PENDING_ROWS * d);
    }
    return sbip_arena_check(arena, "the record of the chains", err);
}

static void merge_slots(const sbip_ledger *l, size_t chain) {
    for (size_t slot = 0; slot < l->capacity / 2; slot++) {
        double *to = slot_of(l, chain, slot, LAST);
        const double *early = slot_of(l, chain, 2 * slot, LAST),
                     *late = slot_of(l, chain, 2 * slot + 1, LAST);
        for (size_t i = 0; i < PARTS * l->quantities; i++)
            to[i] = late[i] + (i < l->quantities ? 0 : early[i]);
    }
    memset(slot_of(l, chain, l->capacity / 2, LAST), 0,
           l->capacity / 2 * PARTS * l->quantities * sizeof(double));
}

static void flush_products(const sbip_ledger *l, record *r) {
    const int d = (int)l->target->dimension;
    if (r->pending_count)
        cblas_dsyrk(CblasRowMajor, CblasUpper, CblasTrans, d, (int)r->pending_count, 1, r->pending, d, 1,
                    r->products, d);
    r->pending_count = 0;
}

SBIP_KERNEL static void add_draw(size_t count, const double *restrict draw, const double *restrict centre,
                                 double *restrict slot) {
    for (size_t k = 0; k < count; k++) {
        const double x = slot[LAST * count + k] = draw[k] - centre[k];
        slot[SUM * count + k] += x;
        slot[SQUARE * count + k] += x * x;
    }
}

void sbip_ledger_add(const sbip_ledger *ledger, size_t team, const double *draws, size_t moved) {
    const sbip_ledger *l = ledger;
    const size_t d = l->target->dimension, first = team * l->team_size;
    record *r = &l->records[team];
    if (r->draws == l->capacity * r->span) {
        for (size_t i = 0; i < l->team_size; i++) merge_slots(l, first + i);
        r->span *= 2;
    }
    for (size_t i = 0; i < l->team_size; i++) {
        double *slot = slot_of(l, first + i, r->draws / r->span, LAST);
        add_draw(l->quantities, draws + i * l->quantities, l->centre, slot);
        if (!r->products) continue;
        memcpy(r->pending + r->pending_count++ * d, slot, d * sizeof *slot);
        if (r->pending_count == PENDING_ROWS) flush_products(l, r);
    }
    r->draws++;
    r->moved += moved;
}

/* ---- Summaries ---- */

typedef struct {
    const sbip_ledger *ledger;
    bool ranks;
    sbip_estimate *estimate;
    double *ess, *rhat; /* quantities */
    size_t room;        /* in each thread's part of the arrays below */
    double *values, *scores;
    size_t *order;
    double *copies; /* for each thread, GROUP quantities' parts of every slot */
} summary;

/* A cache line of quantities is copied out of the slots together, since each is then read many times. */
enum { GROUP = SBIP_CACHE_LINE / sizeof(double) };

static double *copy_of(const summary *s, size_t k) {
    return s->copies + (sbip_worker() * GROUP + k % GROUP) * s->room * PARTS;
}

/* A weighted sum of the parts of the full slots, with each chain split in two. */
static sbip_traces gather(const summary *s, size_t k, const double weight[PARTS]) {
    const sbip_ledger *l = s->ledger;
    const size_t full = l->records->draws / l->records->span;
    const sbip_traces set = {2 * chains_of(l), full / 2, s->values + sbip_worker() * s->room};
    const double *copy = copy_of(s, k);
    for (size_t chain = 0, at = 0; chain < chains_of(l); chain++)
        for (size_t slot = full % 2; slot < full; slot++, at++) {
            set.values[at] = 0;
            for (size_t part = 0; part < PARTS; part++)
                set.values[at] += weight[part] * copy[(chain * l->capacity + slot) * PARTS + part];
        }
    return set;
}

static double standard_error(const summary *s, size_t k, const double weight[PARTS]) {
    const sbip_mixing mixing = sbip_measure_mixing(gather(s, k, weight));
    return sqrt(mixing.variance / mixing.ess) / (double)s->ledger->records->span;
}

static bool is_ranked(const sbip_target *target, size_t k) {
    return k < target->dimension || (k - target->dimension) % sbip_shares(target->qois, MOST_RANKED_QOI) == 0;
}

static void summarise_quantity(const summary *s, size_t k) {
    const double *copy = copy_of(s, k);
    const sbip_ledger *l = s->ledger;
    const double count = (double)(l->records->draws * chains_of(l));
    double offset = 0, square = 0;
    for (size_t slot = 0; slot < chains_of(l) * l->capacity; slot++) {
        offset += copy[slot * PARTS + SUM] / count;
        square += copy[slot * PARTS + SQUARE] / count;
    }
    const double std = sqrt(fmax(square - offset * offset, 0)),
                 error = standard_error(s, k, (double[PARTS]){[SUM] = 1});
    s->estimate->mean[k] = l->centre[k] + offset;
    s->estimate->std[k] = std;
    s->estimate->mean_error[k] = STANDARD_ERRORS * error;
    s->estimate->std_error[k] = sbip_std_error(
        std, STANDARD_ERRORS * standard_error(s, k, (double[PARTS]){[SUM] = -2 * offset, [SQUARE] = 1}));
    /* A QoI that is constant but for rounding says nothing of mixing. */
    const bool varies = k < l->target->dimension || std > 1e-12 * fabs(s->estimate->mean[k]);
    s->ess[k] = !varies ? INFINITY : error > 0 ? pow(std / error, 2) : 0;
    if (!varies || !s->ranks || !is_ranked(l->target, k)) return;
    const sbip_mixing ranked = sbip_measure_ranked_mixing(gather(s, k, (double[PARTS]){[LAST] = 1}),
                                                          s->scores + sbip_worker() * s->room,
                                                          s->order + 2 * sbip_worker() * s->room);
    s->rhat[k] = ranked.rhat;
    /* Thinned draws that are nearly independent cannot show how many more the others are worth. */
    const bool is_saturated = l->records->span > 1 && 4 * ranked.ess * (double)l->records->span > count;
    if (!is_saturated && error > 0) s->ess[k] = ranked.ess;
}

static sbip_status summarise_group(void *context, size_t group, sbip_error *err) {
    (void)err;
    const summary *s = context;
    const sbip_ledger *l = s->ledger;
    const size_t first = group * GROUP, count = sbip_min(GROUP, l->quantities - first);
    double *copy = copy_of(s, first);
    for (size_t row = 0; row < chains_of(l) * l->capacity * PARTS; row++)
        for (size_t k = 0; k < count; k++)
            copy[k * s->room * PARTS + row] = l->slots[row * l->quantities + first + k];
    for (size_t k = first; k < first + count; k++) summarise_quantity(s, k);
    return SBIP_OK;
}

static void set_covariance(const sbip_ledger *l, sbip_estimate *estimate) {
    const size_t d = l->target->dimension;
    const double count = (double)(l->records->draws * chains_of(l));
    for (record *r = l->records; r < l->records + l->teams; r++) flush_products(l, r);
    for (size_t a = 0; a < d; a++)
        for (size_t b = a; b < d; b++) {
            double product = 0;
            for (const record *r = l->records; r < l->records + l->teams; r++)
                product += r->products[a * d + b];
            estimate->covariance[a * d + b] = estimate->covariance[b * d + a] =
                product / count - (estimate->mean[a] - l->centre[a]) * (estimate->mean[b] - l->centre[b]);
        }
}

static void diagnose(const summary *s) {
    const sbip_ledger *l = s->ledger;
    sbip_diagnostics found = {.samples = l->records->draws * chains_of(l),
                              .min_ess = INFINITY,
                              .max_rhat = NAN,
                              .coverage = STANDARD_ERRORS};
    for (const record *r = l->records; r < l->records + l->teams; r++)
        found.acceptance_rate += (double)r->moved / (double)found.samples;
    for (size_t k = 0; k < l->quantities; k++) {
        found.min_ess = fmin(found.min_ess, s->ess[k]);
        if (s->ranks) found.max_rhat = fmax(found.max_rhat, s->rhat[k]);
    }
    l->target->job->diagnostics = found;
}

sbip_status sbip_ledger_summarise(const sbip_ledger *ledger, bool ranks, sbip_estimate *estimate,
                                  sbip_error *err) {
    const size_t groups = sbip_shares(ledger->quantities, GROUP), threads = ledger->target->job->threads;
    summary s = {ledger, ranks, estimate, .room = chains_of(ledger) * ledger->capacity + SBIP_LANES};
    sbip_arena arena = {0};
    SBIP_TAKE(&arena, s.ess, ledger->quantities);
    SBIP_TAKE(&arena, s.rhat, ledger->quantities);
    SBIP_TAKE(&arena, s.values, threads * s.room);
    SBIP_TAKE(&arena, s.scores, threads * s.room);
    SBIP_TAKE(&arena, s.order, 2 * threads * s.room);
    SBIP_TAKE(&arena, s.copies, threads * GROUP * s.room * PARTS);
    sbip_status status = sbip_arena_check(&arena, "the diagnostics", err);
    if (status == SBIP_OK) status = sbip_parallel(threads, groups, summarise_group, &s, err);
    if (status == SBIP_OK) {
        if (estimate->covariance) set_covariance(ledger, estimate);
        estimate->log_evidence = estimate->log_evidence_error = 0;
        sbip_estimate_set_units(estimate, ledger->target);
        sbip_estimate_score(estimate);
        diagnose(&s);
    }
    sbip_arena_free(&arena);
    return status;
}

typedef struct {
    const sbip_ledger *ledger;
    double mass, *band;
    double *values; /* for each thread, one for every slot */
} banding;

static sbip_status find_interval(void *context, size_t k, sbip_error *err) {
    (void)err;
    const banding *b = context;
    const sbip_ledger *l = b->ledger;
    double *values = b->values + sbip_worker() * chains_of(l) * l->capacity;
    size_t count = 0;
    for (size_t chain = 0; chain < chains_of(l); chain++) {
        const record *r = &l->records[chain / l->team_size];
        for (size_t slot = 0; slot < r->draws / r->span; slot++)
            values[count++] = slot_of(l, chain, slot, LAST)[k];
    }
    const size_t outside = (size_t)((1 - b->mass) / 2 * (double)count);
    b->band[k] = l->centre[k] + gsl_stats_select(values, 1, count, outside);
    b->band[l->target->dimension + k] =
        l->centre[k] + gsl_stats_select(values, 1, count, count - 1 - outside);
    return SBIP_OK;
}

sbip_status sbip_ledger_band(const sbip_ledger *ledger, double mass, double *band, sbip_error *err) {
    const size_t threads = ledger->target->job->threads;
    sbip_arena arena = {0};
    banding b = {.ledger = ledger, .mass = mass, .band = band};
    SBIP_TAKE(&arena, b.values, threads * chains_of(ledger) * ledger->capacity);
    sbip_status status = sbip_arena_check(&arena, "the credible band", err);
    if (status == SBIP_OK) status = sbip_parallel(threads, ledger->target->dimension, find_interval, &b, err);
    sbip_arena_free(&arena);
    return status;
}

sbip_status sbip_ledger_sketch(const sbip_ledger *ledger, sbip_error *err) {
    const sbip_ledger *l = ledger;
    sbip_sketch *sketch = l->target->job->sketch;
    const size_t d = l->target->dimension;
    for (size_t chain = 0; sketch && chain < chains_of(l); chain++) {
        const record *r = &l->records[chain / l->team_size];
        for (size_t slot = 0; slot < r->draws / r->span; slot++) {
            sbip_sketch_add_points(sketch, d, 1, slot_of(l, chain, slot, LAST), NULL);
            SBIP_TRY(sbip_arena_check(&sketch->arena, "the posterior points", err));
            cblas_daxpy((int)d, 1, l->centre, 1, sketch->u + (sketch->points - 1) * d, 1);
        }
    }
    return SBIP_OK;
}
