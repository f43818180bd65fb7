/* With z = g(u) and R(u) = (M g(u) - d, u), let Q span the Jacobian of R at the minimiser of |R|. A proposal
 * solves Q^T R(u) = xi, and has the log weight -log |det Q^T R'| - |R|^2 / 2 + |xi|^2 / 2. */
#include "tests/bench/dense_rto.h"

#include <cblas.h>
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_rng.h>
#include <gsl/gsl_sf_erf.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "tests/bench/measure.h"

#define ROOT_TOLERANCE 1e-6

enum { MODE_STEPS = 100, MOST_STEPS = 100, MOST_HALVINGS = 30 };

typedef struct {
    const laplace_regression *problem;
    size_t m, n;
    double *u, *z, *slope, *r;
    double *q;         /* (m + n) x n, by rows */
    double *projected; /* M^T times the first m rows of Q */
    double *xi, *miss, *step, *jacobian;
    int *pivots;
} sampler;

/* Sets z, g' and R at u, and returns |R|^2. */
static double evaluate(const sampler *s) {
    const int m = (int)s->m, n = (int)s->n;
    for (size_t h = 0; h < s->n; h++) {
        s->z[h] = copysign(gsl_sf_log_erfc(fabs(s->u[h]) / M_SQRT2), s->u[h]);
        s->slope[h] = gsl_sf_hazard(fabs(s->u[h]));
        s->r[s->m + h] = s->u[h];
    }
    memcpy(s->r, s->problem->data, s->m * sizeof *s->r);
    cblas_dgemv(CblasRowMajor, CblasNoTrans, m, n, 1, s->problem->matrix, n, s->z, 1, -1, s->r, 1);
    return cblas_ddot(m + n, s->r, 1, s->r, 1);
}

/* Sets Q^T R - xi too, and returns its length. */
static double project(const sampler *s) {
    const int n = (int)s->n;
    evaluate(s);
    memcpy(s->miss, s->xi, s->n * sizeof *s->xi);
    cblas_dgemv(CblasRowMajor, CblasTrans, (int)s->m + n, n, 1, s->q, n, s->r, 1, -1, s->miss, 1);
    return cblas_dnrm2(n, s->miss, 1);
}

/* Moves u against the step, halved until the merit is below `before`. */
static double descend(const sampler *s, double (*merit)(const sampler *), double before) {
    cblas_daxpy((int)s->n, -1, s->step, 1, s->u, 1);
    double after = merit(s);
    for (int halvings = 1; !(after < before) && halvings <= MOST_HALVINGS; halvings++) {
        cblas_daxpy((int)s->n, ldexp(1, -halvings), s->step, 1, s->u, 1);
        after = merit(s);
    }
    return after;
}

/* Gauss-Newton, by the QR factors of R', of which the last Q stays. */
static void find_mode(const sampler *s) {
    const int n = (int)s->n, rows = (int)s->m + n;
    double *reflectors = new_doubles(s->n), square = evaluate(s);
    for (size_t steps = 0;; steps++) {
        for (size_t i = 0; i < s->m + s->n; i++)
            for (size_t h = 0; h < s->n; h++)
                s->q[i * s->n + h] =
                    i < s->m ? s->problem->matrix[i * s->n + h] * s->slope[h] : i == s->m + h;
        LAPACKE_dgeqrf(LAPACK_ROW_MAJOR, rows, n, s->q, n, reflectors);
        memcpy(s->jacobian, s->q, s->n * s->n * sizeof *s->q);
        LAPACKE_dorgqr(LAPACK_ROW_MAJOR, rows, n, n, s->q, n, reflectors);
        if (project(s) < 1e-3 || steps == MODE_STEPS) break;
        memcpy(s->step, s->miss, s->n * sizeof *s->step);
        cblas_dtrsv(CblasRowMajor, CblasUpper, CblasNoTrans, CblasNonUnit, n, s->jacobian, n, s->step, 1);
        square = descend(s, evaluate, square);
    }
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, n, n, (int)s->m, 1, s->problem->matrix, n, s->q, n,
                0, s->projected, n);
}

/* Newton's method from u, for the xi that is set. Returns the log weight. */
static double propose(const sampler *s) {
    const int n = (int)s->n;
    double miss = project(s);
    for (size_t steps = 0; steps < MOST_STEPS; steps++) {
        for (size_t h = 0; h < s->n; h++)
            for (size_t i = 0; i < s->n; i++)
                s->jacobian[h * s->n + i] =
                    s->projected[h * s->n + i] * s->slope[h] + s->q[(s->m + h) * s->n + i];
        LAPACKE_dgetrf_work(LAPACK_COL_MAJOR, n, n, s->jacobian, n, s->pivots);
        if (miss <= ROOT_TOLERANCE) break;
        memcpy(s->step, s->miss, s->n * sizeof *s->step);
        LAPACKE_dgetrs_work(LAPACK_COL_MAJOR, 'N', n, 1, s->jacobian, n, s->pivots, s->step, n);
        miss = descend(s, project, miss);
    }
    require(miss <= ROOT_TOLERANCE ? SBIP_OK : SBIP_FAILED, &(sbip_error){"the dense RTO found no root"});
    double log_weight = (cblas_ddot(n, s->xi, 1, s->xi, 1) - evaluate(s)) / 2;
    for (size_t h = 0; h < s->n; h++) log_weight -= log(fabs(s->jacobian[h * s->n + h]));
    return log_weight;
}

static double *zeros(size_t count) { return memset(new_doubles(count), 0, count * sizeof(double)); }

double dense_rto(const laplace_regression *problem, size_t count, double *draws, double *acceptance) {
    const size_t m = (size_t)problem->m, n = (size_t)problem->n;
    sampler s = {problem, m, n, .r = zeros(m + n), .q = zeros((m + n) * n), .pivots = (int *)zeros(n)};
    double *mode, **vectors[] = {&s.u, &s.z, &s.slope, &s.xi, &s.miss, &s.step, &mode};
    for (size_t k = 0; k < LENGTH(vectors); k++) *vectors[k] = zeros(n);
    s.projected = zeros(n * n);
    s.jacobian = zeros(n * n);
    find_mode(&s);
    memcpy(mode, s.u, n * sizeof *mode);

    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    const double start = processor_seconds();
    double present = -INFINITY;
    *acceptance = 0;
    for (double *draw = draws; draw < draws + count * n; draw += n) {
        for (size_t h = 0; h < n; h++) s.xi[h] = gsl_cdf_ugaussian_Pinv(gsl_rng_uniform_pos(random));
        memcpy(s.u, mode, n * sizeof *mode);
        const double proposed = propose(&s);
        const bool accepts = log(gsl_rng_uniform_pos(random)) < proposed - present;
        memcpy(draw, accepts ? s.z : draw - n, n * sizeof *draw);
        if (accepts) present = proposed;
        *acceptance += accepts / (double)count;
    }
    gsl_rng_free(random);
    return processor_seconds() - start;
}
