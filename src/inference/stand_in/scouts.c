#include "inference/stand_in/scouts.h"

#include "core/batch.h"
#include "inference/target/tails.h"

/* A gap between two potentials that no accurate stand-in has. */
#define NOTICEABLE 0.1
/* And one that matters on a plateau, in tolerances. */
#define FINE_GAP 8.0
/* A QoI is misjudged if it is off by that many tolerances, and by this share of its deviation. */
#define QOI_GAP 0.2
/* An axis is scouted this many deviations far, if the data leave it less than this share of the prior's. */
#define AXIS_REACH 12.0
#define INFORMED 0.5

enum { LEAST_ON_AXIS = 8, MOST_COSTLY_ON_AXIS = 64, MOST_ON_AXIS = 512 };

/* A stand-in has a field in other coordinates, which only the witnesses compare. */
static double qoi_shift(const sbip_comparison *c) {
    const double tolerance = c->model->job->settings->tolerance, *exact = c->exact + c->model->residuals,
                 *predicted = c->predicted + c->stand_in->residuals;
    double shift = 0;
    for (size_t k = 0, i = c->model->dimension; !c->model->qoi_is_field && k < c->model->qois; k++, i++)
        if (fabs(predicted[k] - exact[k]) >
            fmax(QOI_GAP * c->rough->std[i], FINE_GAP * tolerance * c->rough->unit[i]))
            shift = fmax(shift, sbip_estimate_shift(c->rough, k, tolerance, predicted[k], exact[k]));
    return shift;
}

static double gap_of(const sbip_comparison *c) {
    return sbip_potential(c->stand_in, c->predicted) - sbip_potential(c->model, c->exact);
}

static double lost_share(const sbip_comparison *c, double gap) {
    return -expm1(-fabs(gap)) * sbip_estimate_leverage(c->rough, c->model, c->u, c->exact);
}

double sbip_misjudgement(const sbip_comparison *c, bool counts_excess) {
    const double gap = gap_of(c);
    return qoi_shift(c) + ((counts_excess ? fabs(gap) : gap) > NOTICEABLE ? lost_share(c, gap) : 0);
}

sbip_status sbip_scout_prior(sbip_target *model, const sbip_survey *survey, const sbip_estimate *rough,
                             size_t count, sbip_scouting *found, sbip_error *err) {
    sbip_target *stand_in = survey->target;
    const size_t block = sbip_target_block(model), width = sbip_target_width(model);
    const double reach = sbip_tail_reach(model, survey->modes.height[survey->modes.best]);
    *found = (sbip_scouting){0};
    sbip_arena arena = {0};
    double *u =
        sbip_take(&arena, block * (model->dimension + width + sbip_target_width(stand_in) + 1), sizeof *u);
    SBIP_TRY(sbip_arena_check(&arena, "an audit", err));
    double *exact = u + block * model->dimension, *predicted = exact + block * width,
           *log_weight = predicted + block * sbip_target_width(stand_in);
    sbip_status status = SBIP_OK;
    for (size_t first = 0; status == SBIP_OK && first < count; first += block) {
        const size_t size = sbip_min(block, count - first);
        sbip_prior_rows(model, &survey->modes.sobol, sbip_stream(SBIP_SCOUTS, 0), first, size, u);
        for (size_t i = 0; i < size; i++)
            log_weight[i] = sbip_spread_to_tails(model, reach, u + i * model->dimension);
        status = sbip_target_evaluate(model, size, u, exact, err);
        if (status == SBIP_OK) status = sbip_target_evaluate(stand_in, size, u, predicted, err);
        for (size_t i = 0; status == SBIP_OK && i < size; i++) {
            const sbip_comparison c = {model,
                                       stand_in,
                                       rough,
                                       u + i * model->dimension,
                                       exact + i * width,
                                       predicted + i * sbip_target_width(stand_in)};
            const double potential = sbip_potential(model, c.exact),
                         other = sbip_potential(stand_in, c.predicted), gap = other - potential;
            const double share = exp(log_weight[i] - fmin(potential, other) - survey->pilot.log_mean);
            found->is_wild |= sbip_is_wild(potential, other);
            /* Where the posterior is thinner than the prior, witnesses are too few to see a small gap. */
            const bool is_gap = gap > NOTICEABLE || (share < 1 && !model->bells &&
                                                     fabs(gap) > FINE_GAP * model->job->settings->tolerance);
            if (share > 0)
                found->missed += share / (double)count * (qoi_shift(&c) + (is_gap ? lost_share(&c, gap) : 0));
        }
    }
    sbip_arena_free(&arena);
    return status;
}

sbip_status sbip_scout_pilot(const sbip_survey *model_survey, const sbip_survey *survey,
                             const sbip_estimate *rough, sbip_scouting *found, sbip_error *err) {
    const sbip_pool *pilot = &model_survey->pilot;
    const sbip_target *model = model_survey->target;
    const size_t width = sbip_target_width(survey->target);
    sbip_arena arena = {0};
    double *predicted = sbip_take(&arena, pilot->count * width, sizeof *predicted);
    SBIP_TRY(sbip_arena_check(&arena, "an audit", err));
    const sbip_status status = sbip_target_evaluate(survey->target, pilot->count, pilot->u, predicted, err);
    for (size_t i = 0; status == SBIP_OK && i < pilot->count; i++) {
        const sbip_comparison c = {model,
                                   survey->target,
                                   rough,
                                   pilot->u + i * model->dimension,
                                   pilot->rows + i * sbip_target_width(model),
                                   predicted + i * width};
        if (sbip_pool_share(pilot, i) > 0)
            found->missed += sbip_pool_share(pilot, i) * sbip_misjudgement(&c, false);
    }
    sbip_arena_free(&arena);
    return status;
}

/* Takes the mass along the line for that of the marginal. */
static sbip_status scout_axis(sbip_target *model, const sbip_survey *survey, const sbip_estimate *rough,
                              size_t j, size_t count, double *u, double *missed, sbip_error *err) {
    const size_t d = model->dimension, width = sbip_target_width(model);
    const double *mode = sbip_mode(&survey->modes, survey->modes.best),
                 lowest = survey->modes.height[survey->modes.best], reach = AXIS_REACH * rough->std[j];
    const sbip_line line = {mode, j, count, fmax(mode[j] - reach, -1), fmin(mode[j] + reach, 1)};
    double *exact = u + count * d, *predicted = exact + count * width;
    SBIP_TRY(sbip_target_scan(model, line, u, exact, err));
    SBIP_TRY(sbip_target_evaluate(survey->target, count, u, predicted, err));
    for (size_t i = 0; i < count; i++) {
        const sbip_comparison c = {
            model,     survey->target,    rough,
            u + i * d, exact + i * width, predicted + i * sbip_target_width(survey->target)};
        const double density = exp(lowest - sbip_height(model, c.u, c.exact) - fmin(gap_of(&c), 0));
        if (density > 0)
            *missed += density * sbip_line_step(line) / (sqrt(2 * M_PI) * rough->std[j]) *
                       sbip_misjudgement(&c, false);
    }
    return SBIP_OK;
}

bool sbip_is_informed(const sbip_target *model, const sbip_estimate *rough, size_t j) {
    return rough->std[j] > 0 && rough->std[j] * sqrt(sbip_prior_precision(model, j)) < INFORMED;
}

sbip_status sbip_scout_axes(sbip_target *model, const sbip_survey *survey, const sbip_estimate *rough,
                            size_t count, sbip_scouting *found, sbip_error *err) {
    size_t informed = 0;
    for (size_t j = 0; j < model->dimension; j++) informed += sbip_is_informed(model, rough, j);
    const size_t each = sbip_min(count / sbip_max(informed, 1),
                                 sbip_is_costly(model->cost) ? MOST_COSTLY_ON_AXIS : MOST_ON_AXIS);
    if (each < LEAST_ON_AXIS) return SBIP_OK;
    sbip_arena arena = {0};
    double *u = sbip_take(
        &arena, each * (model->dimension + sbip_target_width(model) + sbip_target_width(survey->target)),
        sizeof *u);
    sbip_status status = sbip_arena_check(&arena, "an audit", err);
    for (size_t j = 0; status == SBIP_OK && j < model->dimension; j++)
        if (sbip_is_informed(model, rough, j))
            status = scout_axis(model, survey, rough, j, each, u, &found->missed, err);
    sbip_arena_free(&arena);
    return status;
}
