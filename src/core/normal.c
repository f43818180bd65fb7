/* The quantile of p <= 1/2 is smooth in s = log(-2 log p). A Chebyshev series in s has none of the branches
 * that keep the usual formulas from vectorising. */
#include "core/normal.h"

#include <gsl/gsl_cdf.h>
#include <pthread.h>

#include "core/vector.h"

enum { TERMS = 21 };
#define LOWEST_S 0.3

typedef struct {
    double highest_s, series[TERMS];
} expansion;

static expansion normal = {.highest_s = 6.6}, student = {.highest_s = 3.9};

static void fit_series(expansion *e, double (*quantile_of)(double)) {
    for (size_t i = 0; i < TERMS; i++) {
        const double angle = M_PI * ((double)i + 0.5) / TERMS;
        const double s = (LOWEST_S + e->highest_s + (e->highest_s - LOWEST_S) * cos(angle)) / 2;
        const double quantile = quantile_of(exp(-exp(s) / 2));
        for (size_t k = 0; k < TERMS; k++)
            e->series[k] += (k ? 2 : 1) * quantile * cos((double)k * angle) / TERMS;
    }
}

static double student_quantile(double p) { return gsl_cdf_tdist_Pinv(p, SBIP_STUDENT_FREEDOM); }
static void fit_normal(void) { fit_series(&normal, gsl_cdf_ugaussian_Pinv); }
static void fit_student(void) { fit_series(&student, student_quantile); }

SBIP_KERNEL static void sum_series(const expansion *e, const double *p, double *z) {
    const double *series = e->series, highest_s = e->highest_s;
    sbip_lanes x, next = {0}, after = {0};
    SBIP_EACH_LANE(lane) x[lane] = log(p[lane] < 0.5 ? p[lane] : 1 - p[lane]);
    SBIP_EACH_LANE(lane)
        x[lane] = (2 * log(-2 * x[lane]) - LOWEST_S - highest_s) * (1 / (highest_s - LOWEST_S));
    for (size_t k = TERMS; --k > 0;) {
        SBIP_EACH_LANE(lane) {
            const double current = 2 * x[lane] * next[lane] + (series[k] - after[lane]);
            after[lane] = next[lane];
            next[lane] = current;
        }
    }
    SBIP_EACH_LANE(lane)
        z[lane] = (p[lane] < 0.5 ? 1 : -1) * (x[lane] * next[lane] - after[lane] + series[0]);
}

void sbip_normal_quantiles(const double *p, double *z) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fit_normal);
    sum_series(&normal, p, z);
}

void sbip_student_quantiles(const double *p, double *t) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fit_student);
    sum_series(&student, p, t);
}
