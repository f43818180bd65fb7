/* With r the residual from the centre, a point's weight for a measurement is exp(a + r . eta), where a holds
 * all that does not depend on the measurement. A tile stores a, then r, then the coordinates. */
#include "studies/multilevel/shared_rule.h"

#include <cblas.h>
#include <gsl/gsl_statistics_double.h>
#include <string.h>

#include "core/parallel.h"
#include "inference/stand_in/posterior_audit.h"
#include "studies/frozen.h"

#define STANDARD_ERRORS 3.0
/* The share of the tolerance that dropping directions may take. */
#define COMPRESSION 0.02

enum { PILOT = 256, WITNESSES = 32, LONGEST_UNCOMPRESSED = 12, MOST_VALUES = 1 << 27 };

static sbip_target *model_of(const sbip_shared_rule *rule) { return rule->family->members->target; }
static sbip_target *exact_of(const sbip_shared_rule *rule) { return &rule->family->members->exact.target; }
static size_t tile_height(const sbip_shared_rule *rule) {
    return 1 + rule->residuals.rank + rule->quantities.rank;
}
static size_t cycle_tiles(const sbip_shared_rule *rule) { return rule->survey.proposal.count + 1; }

/* The model's residuals are whitened for the mean of all rows of data. */
static double residual_factor(const sbip_shared_rule *rule) {
    return 1 / (rule->widening * sqrt((double)rule->family->members->exact.problem->likelihood.rows));
}

static void widen(const sbip_shared_rule *rule, size_t count, size_t width, double *rows) {
    const double factor = residual_factor(rule);
    for (double *row = rows; row < rows + count * width; row += width)
        for (size_t k = 0; k < rule->widened.residuals; k++)
            row[k] = factor * row[k] - rule->centre[k] / rule->widening;
}

static sbip_status evaluate_widened(void *user, size_t count, const double *u, double *f, sbip_error *err) {
    const sbip_target *model = model_of(user);
    SBIP_TRY(model->evaluate(model->user, count, u, f, err));
    widen(user, count, sbip_target_width(model), f);
    return SBIP_OK;
}

static sbip_status differentiate_widened(void *user, const double *u, double *jacobian, sbip_error *err) {
    const sbip_target *model = model_of(user);
    SBIP_TRY(model->differentiate(model->user, u, jacobian, err));
    cblas_dscal((int)(model->residuals * model->dimension), residual_factor(user), jacobian, 1);
    return SBIP_OK;
}

static const double *quantities_of(const sbip_target *target, const double *u, const double *rows, size_t i) {
    return target->qois ? rows + i * sbip_target_width(target) + target->residuals
                        : u + i * target->dimension;
}

/* ---- Coordinates ---- */

typedef struct {
    double *u, *volume, *rows; /* with all the QoI */
} pilot;

static sbip_status find_subspace(sbip_shared_rule *rule, sbip_subspace *subspace, const double *vectors,
                                 double error, bool by_entry, sbip_error *err) {
    subspace->count = PILOT;
    if (subspace->length > LONGEST_UNCOMPRESSED && error > 0)
        SBIP_TRY(sbip_subspace_take(subspace, PILOT, vectors, sbip_target_width(exact_of(rule)),
                                    error * sqrt(PILOT), by_entry, &rule->arena, err));
    if (!subspace->basis) subspace->rank = subspace->length;
    return SBIP_OK;
}

static void find_units(const sbip_shared_rule *rule, const pilot *p) {
    const size_t count = rule->quantities.length;
    double largest = 0;
    for (size_t k = 0; k < count; k++) {
        for (size_t i = 0; i < PILOT; i++)
            rule->unit[k] += p->volume[i] * pow(quantities_of(exact_of(rule), p->u, p->rows, i)[k], 2);
        rule->unit[k] = !rule->widened.qois ? sbip_parameter_unit(&rule->widened, k)
                        : rule->unit[k] > 0 ? sqrt(rule->unit[k] / PILOT)
                                            : 1;
        largest = fmax(largest, rule->unit[k]);
    }
    for (size_t k = 0; rule->is_field && k < count; k++) rule->unit[k] = largest;
}

/* An entry of a field errs by at most the norm of its row of the basis, times that of the coordinates'
 * errors. */
static double longest_row(const sbip_subspace *field) {
    double longest = field->basis ? 0 : 1;
    for (size_t e = 0; field->basis && e < field->length; e++)
        longest = fmax(longest, cblas_dnrm2((int)field->rank, field->basis + e, (int)field->length));
    return longest;
}

static sbip_status find_reading(sbip_shared_rule *rule, sbip_error *err) {
    const sbip_subspace *field = &rule->family->field, *quantities = &rule->quantities;
    rule->reading = *quantities;
    if (!field->basis) return SBIP_OK;
    rule->reading.length = field->rank;
    SBIP_TAKE(&rule->arena, rule->reading.basis, quantities->rank * field->rank);
    SBIP_TRY(sbip_arena_check(&rule->arena, "the study", err));
    for (size_t k = 0; k < quantities->rank; k++)
        sbip_subspace_project(field, quantities->basis + k * field->length,
                              rule->reading.basis + k * field->rank);
    return SBIP_OK;
}

static sbip_status find_coordinates(sbip_shared_rule *rule, const pilot *p, double tolerance,
                                    sbip_error *err) {
    const sbip_target *target = exact_of(rule);
    rule->residuals.length = target->residuals;
    rule->quantities.length = target->qois ? target->qois : target->dimension;
    SBIP_TAKE(&rule->arena, rule->unit, rule->quantities.length);
    SBIP_TRY(sbip_arena_check(&rule->arena, "the study", err));
    find_units(rule, p);
    const double error = COMPRESSION * tolerance;
    SBIP_TRY(find_subspace(rule, &rule->residuals, p->rows, error / rule->widening, false, err));
    SBIP_TRY(find_subspace(rule, &rule->quantities, p->rows + target->residuals,
                           rule->is_field ? error * *rule->unit : 0, true, err));
    rule->is_field = rule->quantities.basis != NULL;

    const size_t rank = rule->quantities.rank;
    double *raw = sbip_take(&rule->arena, PILOT * rank, sizeof *raw);
    SBIP_TAKE(&rule->arena, rule->origin, rank);
    SBIP_TAKE(&rule->arena, rule->gain, rank);
    SBIP_TRY(sbip_arena_check(&rule->arena, "the study", err));
    const double row = longest_row(&rule->quantities);
    for (size_t i = 0; i < PILOT; i++) {
        sbip_subspace_project(&rule->quantities, quantities_of(target, p->u, p->rows, i), raw + i * rank);
        cblas_daxpy((int)rank, 1.0 / PILOT, raw + i * rank, 1, rule->origin, 1);
    }
    for (size_t k = 0; k < rank; k++) {
        double square = 0;
        rule->gain[k] = row / rule->unit[k];
        for (size_t i = 0; i < PILOT; i++)
            square += pow(rule->gain[k] * (raw[i * rank + k] - rule->origin[k]), 2) / PILOT;
        raw[k] = square;
    }
    rule->spread = sbip_shared_rule_norm(rule, raw);
    return find_reading(rule, err);
}

/* An error e in the residuals moves a mean by about |e| deviations. Twice what the witnesses show is counted.
 */
static sbip_status audit(sbip_shared_rule *rule, const pilot *p, sbip_error *err) {
    sbip_target *exact = exact_of(rule);
    const size_t width = sbip_target_width(exact), m = exact->residuals;
    for (size_t i = 0; i < WITNESSES; i++)
        memmove(p->u + i * exact->dimension, p->u + i * (PILOT / WITNESSES) * exact->dimension,
                exact->dimension * sizeof *p->u);
    double *errors = p->rows, *predicted = p->rows + WITNESSES * width, residual = 0, quantity = 0;
    SBIP_TRY(sbip_target_evaluate(exact, WITNESSES, p->u, errors, err));
    SBIP_TRY(sbip_family_evaluate(rule->family, WITNESSES, p->u, predicted, err));
    cblas_daxpy((int)(WITNESSES * width), -1, predicted, 1, errors, 1);
    for (size_t o = 0; o < width; o++) {
        const double size = cblas_dnrm2(WITNESSES, errors + o, (int)width) / sqrt(WITNESSES);
        if (o < m) residual = hypot(residual, size * residual_factor(rule) * rule->widening);
        if (o >= m) quantity = fmax(quantity, size / rule->unit[o - m]);
    }
    rule->flaw = 2 * (residual * rule->spread + quantity);
    return SBIP_OK;
}

sbip_status sbip_shared_rule_init(sbip_shared_rule *rule, double tolerance, sbip_error *err) {
    sbip_target *widened = &rule->widened;
    *widened = *model_of(rule);
    widened->user = rule;
    widened->evaluate = evaluate_widened;
    widened->differentiate = widened->differentiate ? differentiate_widened : NULL;
    widened->skips_covariance = true;
    widened->spent = 0;
    widened->allowance = sbip_family_allowance(rule->family, widened);
    rule->is_field = widened->qoi_is_field && widened->qois;
    SBIP_TRY(sbip_survey_init(&rule->survey, widened, err));
    SBIP_TRY(sbip_survey_fit(&rule->survey, err));
    if (rule->survey.missed_weight > 0)
        return sbip_fail(
            err, SBIP_NOT_CONVERGED,
            "the search for the posterior's modes was still finding new ones when it had to end");
    pilot p;
    SBIP_TAKE(&rule->arena, p.u, PILOT * widened->dimension);
    SBIP_TAKE(&rule->arena, p.volume, PILOT);
    SBIP_TAKE(&rule->arena, p.rows, PILOT * sbip_target_width(exact_of(rule)));
    SBIP_TRY(sbip_arena_check(&rule->arena, "the study", err));
    SBIP_TRY(sbip_draw_posterior_points(&rule->survey, 1, PILOT, p.u, p.volume, err));
    SBIP_TRY(sbip_target_spend(widened, PILOT, err));
    SBIP_TRY(sbip_family_evaluate(rule->family, PILOT, p.u, p.rows, err));
    widen(rule, PILOT, sbip_target_width(exact_of(rule)), p.rows);
    SBIP_TRY(find_coordinates(rule, &p, tolerance, err));
    if (rule->family->is_interpolated) SBIP_TRY(audit(rule, &p, err));
    sbip_release(&rule->arena, p.rows);
    /* The shortest cycle makes the coarsest level cheap. */
    for (size_t c = 0; c < rule->survey.proposal.count; c++) rule->survey.proposal.components[c].tiles = 1;
    return SBIP_OK;
}

void sbip_shared_rule_free(sbip_shared_rule *rule) {
    sbip_survey_free(&rule->survey);
    sbip_arena_free(&rule->arena);
}

/* ---- Points ---- */

typedef struct {
    sbip_shared_rule *rule;
    size_t cycles;
    double *columns; /* a point's, for each scramble */
    sbip_lanes *next;
} growth;

static void store_block(void *context, const sbip_sampler *block) {
    growth *g = context;
    const sbip_shared_rule *rule = g->rule;
    const sbip_target *target = &rule->widened;
    const size_t height = tile_height(rule), m = rule->residuals.rank;
    double *column = g->columns;
    for (size_t i = 0; i < block->count; i++) {
        const double *row = block->rows + i * sbip_target_width(target);
        column[0] =
            block->log_weight[i] + (1 - rule->widening * rule->widening) * sbip_potential(target, row);
        sbip_subspace_project(&rule->residuals, row, column + 1);
        sbip_subspace_project(&rule->reading, quantities_of(target, block->u, block->rows, i),
                              column + 1 + m);
        for (size_t k = 0; k < m; k++) column[1 + k] *= rule->widening;
        for (size_t k = 0; k < rule->quantities.rank; k++)
            column[1 + m + k] = rule->gain[k] * (column[1 + m + k] - rule->origin[k]);
        for (size_t h = 0; h < height; h++) g->next[i / SBIP_LANES * height + h][i % SBIP_LANES] = column[h];
    }
    g->next += block->count / SBIP_LANES * height;
}

static sbip_status grow_scramble(void *context, size_t scramble, sbip_error *err) {
    growth own = *(const growth *)context;
    sbip_shared_rule *rule = own.rule;
    own.columns += scramble * tile_height(rule);
    own.next = rule->tiles[scramble] + rule->cycles * cycle_tiles(rule) * tile_height(rule);
    return sbip_proposal_draw(&rule->survey.proposal, &rule->survey.samplers[sbip_worker()], SBIP_REPLICATES,
                              scramble, rule->cycles, own.cycles, store_block, &own, err);
}

sbip_status sbip_shared_rule_grow(sbip_shared_rule *rule, bool *grew, sbip_error *err) {
    growth g = {rule, sbip_max(1, 2 * rule->cycles), NULL, NULL};
    const size_t tiles = g.cycles * cycle_tiles(rule), points = SBIP_RULE_SCRAMBLES * SBIP_LANES * tiles;
    *grew = !rule->cycles || (points * tile_height(rule) <= MOST_VALUES &&
                              points / 2 * sbip_proposal_evaluations(&rule->survey.proposal) <=
                                  sbip_target_remaining(&rule->widened));
    if (!*grew) return SBIP_OK;
    SBIP_TAKE(&rule->arena, g.columns, SBIP_RULE_SCRAMBLES * tile_height(rule));
    for (size_t r = 0; r < SBIP_RULE_SCRAMBLES; r++)
        SBIP_RESERVE(&rule->arena, rule->tiles[r], tiles * tile_height(rule));
    SBIP_TRY(sbip_arena_check(&rule->arena, "the shared points", err));
    SBIP_TRY(sbip_parallel(rule->widened.job->threads, SBIP_RULE_SCRAMBLES, grow_scramble, &g, err));
    rule->cycles = g.cycles;
    return SBIP_OK;
}

/* ---- One measurement ---- */

typedef struct {
    double shift, peak;
    double *sums;      /* for each scramble: of w, then of w times each coordinate */
    sbip_lanes *lanes; /* one scramble's, by lane */
} tally;

SBIP_INLINE void find_exponents(size_t rank, const sbip_lanes *tile, const double *eta, double *exponent) {
    SBIP_EACH_LANE(lane) exponent[lane] = tile[0][lane];
    for (size_t k = 0; k < rank; k++)
        SBIP_EACH_LANE(lane) exponent[lane] += eta[k] * tile[1 + k][lane];
}

SBIP_KERNEL static void add_tiles(const sbip_shared_rule *rule, const double *eta, size_t scramble,
                                  size_t first, size_t end, tally *t) {
    const size_t height = tile_height(rule), m = rule->residuals.rank, n = rule->quantities.rank;
    sbip_lanes *restrict lanes = t->lanes, w, peak = {0};
    memset(lanes, 0, (1 + n) * sizeof *lanes);
    for (const sbip_lanes *tile = rule->tiles[scramble] + first * height;
         tile < rule->tiles[scramble] + end * height; tile += height) {
        find_exponents(m, tile, eta, w);
        if (isnan(t->shift)) t->shift = gsl_stats_max(w, 1, SBIP_LANES);
        SBIP_EACH_LANE(lane) {
            const double exponent = w[lane] - t->shift;
            w[lane] = exp(exponent < -300 ? -300 : exponent > 300 ? 300 : exponent);
            lanes[0][lane] += w[lane];
            peak[lane] = w[lane] > peak[lane] ? w[lane] : peak[lane];
        }
        for (size_t k = 0; k < n; k++)
            SBIP_EACH_LANE(lane) lanes[1 + k][lane] += w[lane] * tile[1 + m + k][lane];
    }
    for (size_t lane = 0; lane < SBIP_LANES; lane++) {
        t->peak = peak[lane] > t->peak ? peak[lane] : t->peak;
        for (size_t k = 0; k <= n; k++) t->sums[scramble * (1 + n) + k] += lanes[k][lane];
    }
}

/* Writes the means, and returns their error. A single point that rules the sum leaves no spread, so its share
 * counts too. */
static double find_means(const sbip_shared_rule *rule, const tally *t, double *means, double *squares) {
    const size_t n = rule->quantities.rank;
    double mass = 0;
    for (size_t r = 0; r < SBIP_RULE_SCRAMBLES; r++) mass += t->sums[r * (1 + n)];
    for (size_t k = 0; k < n; k++) {
        means[k] = squares[k] = 0;
        for (size_t r = 0; r < SBIP_RULE_SCRAMBLES; r++) means[k] += t->sums[r * (1 + n) + 1 + k] / mass;
        for (size_t r = 0; r < SBIP_RULE_SCRAMBLES; r++) {
            const double deviation = (t->sums[r * (1 + n) + 1 + k] - means[k] * t->sums[r * (1 + n)]) / mass;
            squares[k] += deviation * deviation * SBIP_RULE_SCRAMBLES / (SBIP_RULE_SCRAMBLES - 1);
        }
    }
    return t->peak > 1e130 ? INFINITY
                           : fmax(STANDARD_ERRORS * sbip_shared_rule_norm(rule, squares),
                                  2 * rule->spread * t->peak / mass);
}

size_t sbip_shared_rule_scratch(const sbip_shared_rule *rule) {
    return (1 + rule->quantities.rank) * (SBIP_LANES + SBIP_RULE_SCRAMBLES + 2);
}

void sbip_shared_rule_apply(const sbip_shared_rule *rule, const double *eta, double coarse, double fine,
                            double *scratch, sbip_correction *correction) {
    const size_t n = rule->quantities.rank;
    tally t = {.shift = NAN, .lanes = (sbip_lanes *)scratch, .sums = scratch + (1 + n) * SBIP_LANES};
    double *means = t.sums + (1 + n) * SBIP_RULE_SCRAMBLES, *squares = means + n;
    memset(t.sums, 0, (1 + n) * SBIP_RULE_SCRAMBLES * sizeof *t.sums);
    memset(correction->change, 0, n * sizeof *correction->change);
    bool has_coarse = isinf(coarse);
    for (size_t done = 0, cycles = 1; cycles <= rule->cycles; done = cycles, cycles *= 2) {
        for (size_t r = 0; r < SBIP_RULE_SCRAMBLES; r++)
            add_tiles(rule, eta, r, done * cycle_tiles(rule), cycles * cycle_tiles(rule), &t);
        correction->error = find_means(rule, &t, means, squares);
        correction->points = cycles * cycle_tiles(rule) * SBIP_LANES * SBIP_RULE_SCRAMBLES;
        if (!has_coarse && (correction->error <= coarse || cycles == rule->cycles)) {
            for (size_t k = 0; k < n; k++) correction->change[k] = -means[k];
            has_coarse = true;
        }
        if (correction->error <= fine) break;
    }
    for (size_t k = 0; k < n; k++) correction->change[k] += means[k];
}

double sbip_shared_rule_norm(const sbip_shared_rule *rule, const double *squares) {
    double square = 0;
    for (size_t k = 0; k < rule->quantities.rank; k++)
        square = rule->is_field ? square + squares[k] : fmax(square, squares[k]);
    return sqrt(square);
}

void sbip_shared_rule_lift(const sbip_shared_rule *rule, double *coordinates, double *quantities) {
    for (size_t k = 0; k < rule->quantities.rank; k++)
        coordinates[k] = rule->origin[k] + coordinates[k] / rule->gain[k];
    sbip_subspace_lift(&rule->quantities, coordinates, quantities);
}
