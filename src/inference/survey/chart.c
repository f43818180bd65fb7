/* Builds a chart. Expectation propagation fits the sites; then a square-root Kalman recursion, run from the
 * last coordinate to the first, gives each step's precision and gain. */
#include "inference/survey/chart.h"

#include <cblas.h>
#include <gsl/gsl_sort.h>
#include <lapacke.h>
#include <string.h>

#define UNIFORM_PRECISION 3.0
#define LEAST_SITE 0.05
/* A site is widened by this factor, since a Gaussian of the uniform's variance is too thin near the bounds.
 */
#define SITE_TEMPERING 0.8
/* A step with less precision and tilt than this is flat, and one with more than TIGHT is worth correcting. */
#define FLAT_PRECISION 2e-3
#define FLAT_TILT 0.05
#define TIGHT 10.0
#define PRECISION_PER_GROUP 16.0

enum { MAX_SWEEPS = 60, MOMENT_SAMPLES = 32 };

typedef struct {
    sbip_arena arena;
    const sbip_target *target;
    size_t d, k;
    double *a, *offset; /* the linear model under the inflated noise */
    double *site_precision, *site_mean;
    double *whitened, *gram, *vector, *strength;
    size_t *order;
} builder;

static double dot(size_t count, const double *a, const double *b) {
    return cblas_ddot((int)count, a, 1, b, 1);
}

/* The mean and variance of exp(tilt x - precision x^2 / 2) on [-1, 1], by a midpoint rule where it matters.
 */
static void truncated_moments(double tilt, double precision, double *mean, double *variance) {
    const double mode = fmax(-1, fmin(1, tilt / precision)), slope = fabs(tilt - precision * mode), fall = 18;
    const double reach = 2 * fall / (slope + sqrt(slope * slope + 2 * fall * precision));
    const double lower = fmax(-1 - mode, -reach), step = (fmin(1 - mode, reach) - lower) / MOMENT_SAMPLES;
    double sums[3] = {0};
    for (size_t i = 0; i < MOMENT_SAMPLES; i++) {
        const double x = lower + ((double)i + 0.5) * step,
                     weight = exp(-slope * fabs(x) - precision * x * x / 2);
        sums[0] += weight;
        sums[1] += weight * x;
        sums[2] += weight * x * x;
    }
    *mean = mode + sums[1] / sums[0];
    *variance = fmax(sums[2] / sums[0] - pow(sums[1] / sums[0], 2), 1e-30);
}

static void residual_at_sites(const builder *b, double *residual) {
    memcpy(residual, b->offset, b->k * sizeof *residual);
    cblas_dgemv(CblasColMajor, CblasNoTrans, (int)b->k, (int)b->d, 1, b->a, (int)b->k, b->site_mean, 1, 1,
                residual, 1);
}

/* With S = I + A T^-1 A^T = L L^T, leaves L^-1 A T^-1/2 in `whitened` and L^-1 (b + A mu) in `vector`. */
static bool whiten(const builder *b) {
    const int k = (int)b->k, d = (int)b->d;
    for (size_t i = 0; i < b->d * b->k; i++) b->whitened[i] = b->a[i] / sqrt(b->site_precision[i / b->k]);
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, k, d, 1, b->whitened, k, 0, b->gram, k);
    for (size_t i = 0; i < b->k; i++) b->gram[i * (b->k + 1)] += 1;
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', k, b->gram, k)) return false;
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, k, d, 1, b->gram, k,
                b->whitened, k);
    residual_at_sites(b, b->vector);
    cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, k, b->gram, k, b->vector, 1);
    return true;
}

/* Moves each site halfway to the one that gives its coordinate the moments that the true bounds give.
 * A normal prior is its own site. Returns the largest change of a mean, in standard deviations. */
static double update_sites(const builder *b, double *mean, double *std) {
    double change = 0;
    for (size_t j = 0; j < b->d; j++) {
        const double *v = b->whitened + j * b->k, site = b->site_precision[j], pull = site * b->site_mean[j];
        const double variance = fmax(1 - dot(b->k, v, v), 1e-15) / site;
        const double centre = b->site_mean[j] - dot(b->k, v, b->vector) / sqrt(site);
        if (sbip_normal_precision(b->target, j) > 0) {
            mean[j] = sbip_inside(centre);
            std[j] = sqrt(variance);
            continue;
        }
        const double precision = fmax(1 / variance - site, 1e-12), tilt = centre / variance - pull;
        double bounded_mean = tilt / UNIFORM_PRECISION,
               bounded_variance = 1 / (UNIFORM_PRECISION + precision);
        if (precision > FLAT_PRECISION || fabs(tilt) > FLAT_TILT)
            truncated_moments(tilt, precision, &bounded_mean, &bounded_variance);
        if (!isfinite(bounded_mean + bounded_variance)) continue;
        const double wanted = fmax(1 / bounded_variance - precision, LEAST_SITE);
        const double wanted_pull = bounded_mean * (wanted + precision) - tilt;
        b->site_precision[j] = (site + wanted) / 2;
        b->site_mean[j] = (pull + wanted_pull) / (site + wanted);
        change = fmax(change, fabs(bounded_mean - centre) / sqrt(bounded_variance));
        mean[j] = bounded_mean;
        std[j] = sqrt(bounded_variance);
    }
    return change;
}

static void fit_sites(const builder *b, double *mean, double *std) {
    for (size_t j = 0; j < b->d; j++) b->site_precision[j] = sbip_prior_precision(b->target, j);
    for (size_t sweep = 0; sweep < MAX_SWEEPS && whiten(b); sweep++) {
        const double change = update_sites(b, mean, std);
        if (change < 0.01 && (sweep > 6 || (b->target->bells && change == 0))) break;
    }
    /* Widening keeps the site's slope at the mean, and so the mean itself. */
    for (size_t j = 0; j < b->d; j++) {
        if (sbip_normal_precision(b->target, j) > 0) continue;
        b->site_precision[j] *= SITE_TEMPERING;
        b->site_mean[j] = mean[j] + (b->site_mean[j] - mean[j]) / SITE_TEMPERING;
    }
}

/* W^T W is the precision of the residual, given the coordinates up to this step. Adding a coordinate's site
 * to those integrated out is a change of rank one. */
static void add_step(sbip_chart *chart, const builder *b, size_t place, double *w) {
    const int k = (int)b->k;
    const size_t j = b->order[place], at = b->d - 1 - place;
    double *v = b->vector, *gain = chart->gains + at * b->k;
    memcpy(chart->columns + at * b->k, b->a + j * b->k, b->k * sizeof *b->a);
    cblas_dgemv(CblasColMajor, CblasNoTrans, k, k, 1, w, k, b->a + j * b->k, 1, 0, v, 1);
    cblas_dgemv(CblasColMajor, CblasTrans, k, k, 1, w, k, v, 1, 0, gain, 1);
    const double precision = dot(b->k, v, v), total = b->site_precision[j] + precision;
    chart->steps[at] =
        (sbip_step){.coordinate = j,
                    .precision = precision,
                    .information = precision * (UNIFORM_PRECISION / sbip_prior_precision(b->target, j)),
                    .prior = sbip_normal_precision(b->target, j),
                    .tempering = 1,
                    .site_mean = b->site_mean[j]};
    cblas_dger(CblasColMajor, k, k, -1 / (total + sqrt(total * b->site_precision[j])), v, 1, gain, 1, w, k);
}

static void add_steps(sbip_chart *chart, const builder *b, const size_t *pivot_order) {
    double *w = b->gram;
    for (size_t i = 0; i < b->k * b->k; i++) w[i] = i % (b->k + 1) == 0;
    memcpy(b->order, pivot_order, b->k * sizeof *b->order);
    for (size_t place = 0; place < b->k; place++) add_step(chart, b, place, w);
    /* Past the rank, the pivots say nothing: order by the information that is left. */
    for (size_t place = b->k; place < b->d; place++) {
        cblas_dgemv(CblasColMajor, CblasNoTrans, (int)b->k, (int)b->k, 1, w, (int)b->k,
                    b->a + pivot_order[place] * b->k, 1, 0, b->vector, 1);
        b->strength[place] = -dot(b->k, b->vector, b->vector);
    }
    gsl_sort_index(b->order + b->k, b->strength + b->k, 1, b->d - b->k);
    for (size_t place = b->k; place < b->d; place++) {
        b->order[place] = pivot_order[b->k + b->order[place]];
        add_step(chart, b, place, w);
    }
}

/* Follows the path through the mean, to see which steps are flat, and places the corrections. */
static void classify_steps(sbip_chart *chart, const builder *b, unsigned corrections) {
    double *residual = b->vector, threshold = TIGHT;
    memcpy(residual, chart->start, b->k * sizeof *residual);
    for (size_t at = 0; at < b->d; at++) {
        sbip_step *step = &chart->steps[at];
        step->is_flat = !(step->prior > 0) && step->precision < FLAT_PRECISION &&
                        fabs(dot(b->k, chart->gains + at * b->k, residual)) < FLAT_TILT;
        cblas_daxpy((int)b->k, chart->mean[step->coordinate] - step->site_mean, chart->columns + at * b->k, 1,
                    residual, 1);
        if (step->information < threshold) continue;
        threshold = PRECISION_PER_GROUP * step->information;
        step->corrections = corrections;
        chart->evaluations += corrections;
    }
}

/* Inflating the variance by c costs a factor c / sqrt(2 c - 1) in each informed direction, so the more there
 * are, the less each gets. */
static double inflation(const sbip_target *target, const sbip_linearisation *model, double widening) {
    double informed = 1;
    for (size_t place = 0; place < model->rank; place++) {
        const double square = pow(model->matrix[model->order[place] * model->rank + place], 2);
        informed += square / (square + sbip_prior_precision(target, model->order[place]));
    }
    return 1 + widening * 0.4 / sqrt(informed);
}

static sbip_status build(sbip_chart *chart, builder *b, const sbip_linearisation *model, size_t residuals,
                         sbip_chart_style style, sbip_error *err) {
    const size_t d = b->d, k = b->k;
    SBIP_TAKE(&b->arena, b->a, d * k);
    SBIP_TAKE(&b->arena, b->offset, k);
    SBIP_TAKE(&b->arena, b->site_precision, d);
    SBIP_TAKE(&b->arena, b->site_mean, d);
    SBIP_TAKE(&b->arena, b->whitened, d * k);
    SBIP_TAKE(&b->arena, b->gram, k * k);
    SBIP_TAKE(&b->arena, b->vector, k);
    SBIP_TAKE(&b->arena, b->strength, d);
    SBIP_TAKE(&b->arena, b->order, d);
    SBIP_TRY(sbip_arena_check(&b->arena, "a chart", err));
    const double factor = 1 / sqrt(inflation(b->target, model, style.widening));
    cblas_daxpy((int)(d * k), factor, model->matrix, 1, b->a, 1);
    cblas_daxpy((int)k, factor, model->offset, 1, b->offset, 1);
    if (chart->basis) cblas_daxpy((int)(k * residuals), factor, model->basis, 1, chart->basis, 1);
    for (size_t j = 0; style.middle && j < d; j++)
        if (sbip_normal_precision(b->target, j) > 0) b->site_mean[j] = style.middle[j];
    fit_sites(b, chart->mean, chart->std);
    residual_at_sites(b, chart->start);
    add_steps(chart, b, model->order);
    classify_steps(chart, b, chart->basis ? style.corrections : 0);
    return SBIP_OK;
}

sbip_status sbip_chart_make(sbip_chart *chart, const sbip_linearisation *model, const sbip_target *target,
                            sbip_chart_style style, sbip_arena *arena, sbip_error *err) {
    const size_t d = target->dimension, k = model->rank;
    *chart = (sbip_chart){.dimension = d, .rank = k};
    SBIP_TAKE(arena, chart->steps, d);
    SBIP_TAKE(arena, chart->columns, d * k);
    SBIP_TAKE(arena, chart->gains, d * k);
    SBIP_TAKE(arena, chart->start, k);
    SBIP_TAKE(arena, chart->mean, d);
    SBIP_TAKE(arena, chart->std, d);
    if (model->basis && style.corrections) SBIP_TAKE(arena, chart->basis, k * target->residuals);
    SBIP_TRY(sbip_arena_check(arena, "a chart", err));
    builder b = {.target = target, .d = d, .k = k};
    const sbip_status status = build(chart, &b, model, target->residuals, style, err);
    sbip_arena_free(&b.arena);
    return status;
}
