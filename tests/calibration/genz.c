/* Genz's six families on [0, 1]^J. Each has a closed form or is a product, and so is its square. */
#include <math.h>

#include "tests/calibration/trial.h"

enum { OSCILLATORY, PRODUCT_PEAK, CORNER_PEAK, GAUSSIAN, CONTINUOUS, DISCONTINUOUS };

typedef struct {
    size_t family, dimension, j;
    double a[MOST_PARAMETERS], u[MOST_PARAMETERS];
} genz;

static void factor(const void *context, double x, double *values) {
    const genz *g = context;
    const double a = g->a[g->j], offset = x - g->u[g->j];
    switch (g->family) {
    case PRODUCT_PEAK: values[0] = 1 / (1 / (a * a) + offset * offset); break;
    case GAUSSIAN: values[0] = exp(-a * a * offset * offset); break;
    case CONTINUOUS: values[0] = exp(-a * fabs(offset)); break;
    default: values[0] = g->j < 2 && offset > 0 ? 0 : exp(a * x);
    }
    values[1] = values[0] * values[0];
}

/* s^-p is the integral of t^(p-1) exp(-s t) / Gamma(p), under which the coordinates separate. */
static void corner_transform(const void *context, double t, double *values) {
    const genz *g = context;
    double log_product = -t;
    for (size_t j = 0; j < g->dimension; j++) log_product += log(-expm1(-g->a[j] * t) / (g->a[j] * t));
    for (size_t power = 1; power <= 2; power++) {
        const double p = (double)(power * (g->dimension + 1));
        values[power - 1] = exp(log_product + (p - 1) * log(t) - lgamma(p));
    }
}

static double mean_cosine(const genz *g, double frequency) {
    double phase = 2 * M_PI * g->u[0], product = 1;
    for (size_t j = 0; j < g->dimension; j++) {
        phase += g->a[j] / 2;
        product *= sin(frequency * g->a[j] / 2) / (frequency * g->a[j] / 2);
    }
    return cos(frequency * phase) * product;
}

static void find_moments(genz *g, double *moments) {
    moments[0] = moments[1] = 1;
    if (g->family == OSCILLATORY) {
        moments[0] = mean_cosine(g, 1);
        moments[1] = (1 + mean_cosine(g, 2)) / 2;
    } else if (g->family == CORNER_PEAK) {
        integrate_line(corner_transform, g, 2, 0, 128, 0, NULL, moments);
    } else {
        for (g->j = 0; g->j < g->dimension; g->j++) {
            double own[2];
            integrate_line(factor, g, 2, 0, 1, 1, &g->u[g->j], own);
            moments[0] *= own[0];
            moments[1] *= own[1];
        }
    }
}

static void write_formula(const genz *g, FILE *yaml) {
    if (g->family == OSCILLATORY)
        fprintf(yaml, "cos(2*pi*%.17g", g->u[0]);
    else
        fputs(g->family <= CORNER_PEAK ? "(1" : "exp(0", yaml);
    for (size_t j = 0; j < g->dimension; j++) {
        switch (g->family) {
        case PRODUCT_PEAK: fprintf(yaml, "/(1/%.17g^2+(y%zu-%.17g)^2)", g->a[j], j + 1, g->u[j]); break;
        case GAUSSIAN: fprintf(yaml, "-(%.17g*(y%zu-%.17g))^2", g->a[j], j + 1, g->u[j]); break;
        case CONTINUOUS: fprintf(yaml, "-%.17g*abs(y%zu-%.17g)", g->a[j], j + 1, g->u[j]); break;
        default: fprintf(yaml, "+%.17g*y%zu", g->a[j], j + 1);
        }
    }
    fputs(")", yaml);
    if (g->family == CORNER_PEAK) fprintf(yaml, "^(-%zu)", g->dimension + 1);
    for (size_t j = 0; g->family == DISCONTINUOUS && j < 2 && j < g->dimension; j++)
        fprintf(yaml, "*(y%zu<%.17g)", j + 1, g->u[j]);
}

void draw_genz(trial *t, size_t family) {
    static const char *const names[] = {"Genz oscillatory", "Genz product peak", "Genz corner peak",
                                        "Genz Gaussian",    "Genz continuous",   "Genz discontinuous"};
    /* The customary sums of the coefficients a. */
    static const double difficulty[] = {9, 7.25, 1.85, 7.03, 20.4, 4.3};
    static const size_t dimensions[] = {1, 2, 2, 3, 4, 5, 6, 8, 10};
    genz g = {.family = family, .dimension = dimensions[below(t, sizeof dimensions / sizeof *dimensions)]};
    double total = 0, moments[2];
    for (size_t j = 0; j < g.dimension; j++) {
        total += g.a[j] = uniform(t, 0, 1);
        g.u[j] = uniform(t, 0, 1);
    }
    for (size_t j = 0; j < g.dimension; j++) g.a[j] *= difficulty[family] / total;
    find_moments(&g, moments);
    t->family = names[family];
    t->is_routine = family < CONTINUOUS;
    t->parameters = g.dimension;
    t->qoi_mean = moments[0];
    t->qoi_std = sqrt(moments[1] - moments[0] * moments[0]);
    fprintf(t->yaml, "parameters: {count: %zu, range: [0, 1]}\nmodel:\n  type: formula\n  qoi: \"",
            g.dimension);
    write_formula(&g, t->yaml);
    fputs("\"\n", t->yaml);
}
