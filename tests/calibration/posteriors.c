/* Posteriors on [-1, 1]^J that are products of blocks, each of which reduces to one-dimensional integrals or
 * a closed form. Every observation varies by about 1 over the prior, so the noise is relative to the signal.
 */
#include <gsl/gsl_linalg.h>
#include <gsl/gsl_poly.h>
#include <math.h>
#include <string.h>

#include "tests/calibration/trial.h"

typedef struct {
    trial *trial;
    size_t next, observations; /* the first parameter that no block has */
    double data[MOST_PARAMETERS];
} builder;

/* Starts an observation's formula, whose value at the truth is `clean`; returns its datum. */
static double observe(builder *b, double clean) {
    fputs("    - ", b->trial->yaml);
    return b->data[b->observations++] = clean + b->trial->noise * sbip_random_normal(&b->trial->random);
}

/* Takes the integrals of w, then of w x and w x^2 for each x = parameter - centre, with the prior's density.
 */
static void add_block(builder *b, size_t count, const double *integrals, const double *centre,
                      double log_scale) {
    b->trial->log_evidence += log(integrals[0]) + log_scale;
    for (size_t j = 0; j < count; j++, b->next++) {
        const double offset = integrals[1 + 2 * j] / integrals[0];
        b->trial->mean[b->next] = centre[j] + offset;
        b->trial->std[b->next] = sqrt(integrals[2 + 2 * j] / integrals[0] - offset * offset);
    }
}

static double potential(double value, double datum, double noise) {
    return pow((value - datum) / noise, 2) / 2;
}

/* ---- One parameter, one observation ---- */

enum { EXPONENTIAL, RECIPROCAL, CUBIC, MONOTONE_SHAPES, PARABOLA = MONOTONE_SHAPES, KINK, JUMP, SIGMOID };

typedef struct {
    size_t shape;
    double c, steepness, datum, noise, least, centre;
} curve;

static double curve_at(const curve *k, double y) {
    switch (k->shape) {
    case EXPONENTIAL: return exp((1 + k->c) * y);
    case RECIPROCAL: return 3 / (2.2 + k->c + y);
    case CUBIC: return y + (0.6 + k->c) * y * y * y;
    case PARABOLA: return 2 * (y - k->c) * (y - k->c);
    case KINK: return 2 * fabs(y - k->c) + 0.5 * y;
    case SIGMOID: return tanh(k->steepness * (y - k->c));
    default: return y + (y > k->c);
    }
}

static void write_curve(const curve *k, const char *y, FILE *yaml) {
    switch (k->shape) {
    case EXPONENTIAL: fprintf(yaml, "exp(%.17g*%s)\n", 1 + k->c, y); break;
    case RECIPROCAL: fprintf(yaml, "3/(%.17g+%s)\n", 2.2 + k->c, y); break;
    case CUBIC: fprintf(yaml, "%s+%.17g*%s^3\n", y, 0.6 + k->c, y); break;
    case PARABOLA: fprintf(yaml, "2*(%s-(%.17g))^2\n", y, k->c); break;
    case KINK: fprintf(yaml, "2*abs(%s-(%.17g))+0.5*%s\n", y, k->c, y); break;
    case SIGMOID: fprintf(yaml, "tanh(%.17g*(%s-(%.17g)))\n", k->steepness, y, k->c); break;
    default: fprintf(yaml, "%s+(%s>%.17g)\n", y, y, k->c);
    }
}

/* Where the curve is nearest to its datum on an interval in which it is monotone. */
static double nearest(const curve *k, double lower, double upper) {
    const bool rises = curve_at(k, upper) > curve_at(k, lower);
    for (int i = 0; i < 60; i++) {
        const double middle = (lower + upper) / 2;
        *((curve_at(k, middle) < k->datum) == rises ? &lower : &upper) = middle;
    }
    return lower;
}

static void curve_integrands(const void *context, double y, double *values) {
    const curve *k = context;
    values[0] = exp(k->least - potential(curve_at(k, y), k->datum, k->noise)) / 2;
    values[1] = values[0] * (y - k->centre);
    values[2] = values[1] * (y - k->centre);
}

static void add_curve(builder *b, size_t shape, double truth) {
    curve k = {
        .shape = shape, .c = uniform(b->trial, -0.5, 0.5), .noise = b->trial->noise, .least = INFINITY};
    if (shape == SIGMOID) {
        k.steepness = pow(10, uniform(b->trial, 0.5, 3));
        truth = k.c + 2 * truth / k.steepness;
    }
    k.datum = observe(b, curve_at(&k, truth));
    char name[24];
    snprintf(name, sizeof name, "y%zu", b->next + 1);
    write_curve(&k, name, b->trial->yaml);
    const double landmarks[] = {nearest(&k, -1, k.c), nearest(&k, k.c + 1e-15, 1), k.c};
    for (size_t i = 0; i < 2; i++) {
        const double own = potential(curve_at(&k, landmarks[i]), k.datum, k.noise);
        if (own < k.least) k.centre = landmarks[i];
        k.least = fmin(k.least, own);
    }
    double integrals[3];
    integrate_line(curve_integrands, &k, 3, -1, 1, 3, landmarks, integrals);
    add_block(b, 1, integrals, &k.centre, -k.least);
}

/* ---- A curved ridge: G = (1 + twist x) y + bend x^2, which is linear in y ---- */

typedef struct {
    double twist, bend, datum, noise;
} banana;

static void banana_integrands(const void *context, double x, double *values) {
    const banana *k = context;
    const double slope = 1 + k->twist * x, mean = (k->datum - k->bend * x * x) / slope,
                 std = k->noise / slope;
    const double low = (-1 - mean) / std, high = (1 - mean) / std, at_low = exp(-low * low / 2),
                 at_high = exp(-high * high / 2);
    const double mass = sqrt(M_PI / 2) * (mean > 0 ? erfc(-high / M_SQRT2) - erfc(-low / M_SQRT2)
                                                   : erfc(low / M_SQRT2) - erfc(high / M_SQRT2));
    const double first = at_low - at_high, second = mass + low * at_low - high * at_high;
    values[0] = std * mass / 4;
    values[1] = values[0] * x;
    values[2] = values[1] * x;
    values[3] = std * (mean * mass + std * first) / 4;
    values[4] = std * (mean * mean * mass + 2 * mean * std * first + std * std * second) / 4;
}

static void add_banana(builder *b) {
    trial *t = b->trial;
    banana k = {.twist = uniform(t, -0.5, 0.5), .bend = uniform(t, 0.3, 1.5), .noise = t->noise};
    const double x = uniform(t, -0.7, 0.7), y = uniform(t, -0.7, 0.7);
    k.datum = observe(b, (1 + k.twist * x) * y + k.bend * x * x);
    fprintf(t->yaml, "(1+(%.17g)*y%zu)*y%zu+%.17g*y%zu^2\n", k.twist, b->next + 1, b->next + 2, k.bend,
            b->next + 1);
    double exits[4], integrals[5];
    size_t count = 0;
    for (int side = -1; side <= 1; side += 2)
        count += (size_t)gsl_poly_solve_quadratic(k.bend, side * k.twist, side - k.datum, exits + count,
                                                  exits + count + 1);
    integrate_line(banana_integrands, &k, 5, -1, 1, count, exits, integrals);
    add_block(b, 2, integrals, (double[]){0, 0}, 0);
}

/* ---- A closed ridge: G = 10 |y - c|^2, well inside the box ---- */

typedef struct {
    double dimension, datum, noise;
} shell;

static void shell_integrands(const void *context, double radius, double *values) {
    const shell *k = context;
    const double area =
        2 * pow(M_PI, k->dimension / 2) / tgamma(k->dimension / 2) * pow(radius, k->dimension - 1);
    values[0] = area / pow(2, k->dimension) * exp(-potential(10 * radius * radius, k->datum, k->noise));
    values[1] = values[0] * radius * radius / k->dimension;
}

static void add_shell(builder *b, size_t dimension) {
    trial *t = b->trial;
    t->noise = fmin(t->noise, 0.4);
    const shell k = {(double)dimension, observe(b, uniform(t, 1, 3)), t->noise};
    double centre[3], radial[2], integrals[7];
    for (size_t j = 0; j < dimension; j++) {
        centre[j] = uniform(t, -0.1, 0.1);
        fprintf(t->yaml, "10*(y%zu-(%.17g))^2%s", b->next + j + 1, centre[j], j + 1 < dimension ? "+" : "\n");
    }
    integrate_line(shell_integrands, &k, 2, 0, 0.9, 1, (double[]){sqrt(fmax(k.datum, 0) / 10)}, radial);
    for (size_t i = 0; i <= 2 * dimension; i++) integrals[i] = i == 0 ? radial[0] : i % 2 ? 0 : radial[1];
    add_block(b, dimension, integrals, centre, 0);
}

/* ---- Many parameters, one observation: G = 2 exp(s) with s = a . y ---- */

enum { HARMONICS = 1500 };

/* The density of s, alone and times each y_j and y_j^2, is a Fourier series on [-reach, reach]. */
typedef struct {
    size_t count;
    double reach, datum, noise;
    double (*series)[2 * MOST_PARAMETERS + 1];
} sum_of_many;

static void fill_series(const sum_of_many *k, const double *a) {
    for (size_t n = 0; n < HARMONICS; n++) {
        double plain[MOST_PARAMETERS], *term = k->series[n];
        for (size_t j = 0; j < k->count; j++) {
            const double x = M_PI * (double)n * a[j] / k->reach;
            plain[j] = n ? sin(x) / x : 1;
            const double odd = n ? (plain[j] - cos(x)) / x : 0;
            term[1 + 2 * j] = odd;
            term[2 + 2 * j] = n ? plain[j] - 2 * odd / x : 1.0 / 3;
        }
        term[0] = 1;
        for (size_t c = 0; c <= 2 * k->count; c++) {
            term[c] *= (n ? 1 : 0.5) / k->reach;
            for (size_t j = 0; j < k->count; j++) term[c] *= c && (c - 1) / 2 == j ? 1 : plain[j];
        }
    }
}

static void many_integrands(const void *context, double s, double *values) {
    const sum_of_many *k = context;
    const double likelihood = exp(-potential(2 * exp(s), k->datum, k->noise));
    memset(values, 0, (2 * k->count + 1) * sizeof *values);
    for (size_t n = 0; likelihood > 1e-30 && n < HARMONICS; n++) {
        const double angle = M_PI * (double)n * s / k->reach,
                     wave[] = {likelihood * cos(angle), likelihood * sin(angle)};
        for (size_t c = 0; c <= 2 * k->count; c++) values[c] += k->series[n][c] * wave[c % 2];
    }
}

static void add_sum_of_many(builder *b, size_t count) {
    static double series[HARMONICS][2 * MOST_PARAMETERS + 1];
    trial *t = b->trial;
    sum_of_many k = {.count = count, .noise = t->noise, .series = series};
    const double decay = uniform(t, 0.5, 2), origin[MOST_PARAMETERS] = {0};
    double a[MOST_PARAMETERS], s = 0, integrals[2 * MOST_PARAMETERS + 1];
    for (size_t j = 0; j < count; j++) {
        k.reach += a[j] = uniform(t, 0.4, 0.8) * pow((double)j + 1, -decay);
        s += a[j] * uniform(t, -0.8, 0.8);
    }
    k.datum = observe(b, 2 * exp(s));
    for (size_t j = 0; j < count; j++)
        fprintf(t->yaml, "%s%.17g*y%zu%s", j ? "+" : "2*exp(", a[j], b->next + j + 1,
                j + 1 < count ? "" : ")\n");
    fill_series(&k, a);
    integrate_line(many_integrands, &k, 2 * count + 1, -k.reach, k.reach, 1,
                   (double[]){log(fmax(k.datum, 1e-9) / 2)}, integrals);
    add_block(b, count, integrals, origin, 0);
}

/* ---- All parameters coupled: G = A z with z_j = log(2 + y_j), so y + 2 is log-normal, far from the faces
 * ---- */

static void add_coupled(builder *b, size_t count) {
    trial *t = b->trial;
    t->noise = fmin(t->noise, 0.03);
    gsl_matrix *a = gsl_matrix_alloc(count, count), *inverse = gsl_matrix_alloc(count, count);
    gsl_permutation *pivots = gsl_permutation_alloc(count);
    double z[MOST_PARAMETERS], pull[MOST_PARAMETERS] = {0};
    for (size_t j = 0; j < count; j++) z[j] = log(2 + uniform(t, -0.4, 0.4));
    const double *data = b->data + b->observations;
    for (size_t i = 0; i < count; i++) {
        double clean = 0;
        for (size_t j = 0; j < count; j++) {
            gsl_matrix_set(a, i, j, (i == j ? 3 : 0) + uniform(t, -1, 1) / sqrt((double)count));
            clean += gsl_matrix_get(a, i, j) * z[j];
        }
        observe(b, clean);
        for (size_t j = 0; j < count; j++)
            fprintf(t->yaml, "(%.17g)*log(2+y%zu)%s", gsl_matrix_get(a, i, j), b->next + j + 1,
                    j + 1 < count ? "+" : "\n");
    }
    int sign;
    gsl_linalg_LU_decomp(a, pivots, &sign);
    gsl_linalg_LU_invert(a, pivots, inverse);
    /* z = A^-1 (data + noise e) with e standard normal, which the Jacobian exp(sum z) shifts by `pull`. */
    t->log_evidence += (double)count * log(t->noise * sqrt(M_PI / 2)) - gsl_linalg_LU_lndet(a);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < count; j++) pull[i] += t->noise * gsl_matrix_get(inverse, j, i);
        t->log_evidence += pull[i] * (data[i] / t->noise + pull[i] / 2);
    }
    for (size_t j = 0; j < count; j++, b->next++) {
        double mean = 0, variance = 0;
        for (size_t i = 0; i < count; i++) {
            mean += gsl_matrix_get(inverse, j, i) * (data[i] + t->noise * pull[i]);
            variance += pow(t->noise * gsl_matrix_get(inverse, j, i), 2);
        }
        t->mean[b->next] = exp(mean + variance / 2) - 2;
        t->std[b->next] = exp(mean + variance / 2) * sqrt(expm1(variance));
    }
    gsl_permutation_free(pivots);
    gsl_matrix_free(inverse);
    gsl_matrix_free(a);
}

/* ---- The families ---- */

enum { SEPARATE, PRESSED, MODES, BANANA, SHELL, MANY, COUPLED, ROUGH, STEEP, BANANAS };

static void add_feature(builder *b, size_t family) {
    trial *t = b->trial;
    const size_t few = 1 + below(t, t->parameters < 3 ? t->parameters : 3);
    switch (family) {
    case PRESSED:
        for (size_t i = 0; i < few; i++)
            add_curve(b, below(t, MONOTONE_SHAPES), (below(t, 2) ? 1 : -1) * uniform(t, 1, 1.3));
        break;
    case MODES:
        for (size_t i = 0; i < few; i++) add_curve(b, PARABOLA, uniform(t, -0.6, 0.6));
        break;
    case ROUGH: add_curve(b, KINK + below(t, 2), uniform(t, -0.6, 0.6)); break;
    case STEEP: add_curve(b, SIGMOID, uniform(t, -1, 1)); break;
    case BANANA: add_banana(b); break;
    case BANANAS:
        t->noise = 0.3 * sqrt(t->noise);
        for (size_t i = 0; i < 4 && b->next < t->parameters; i++) add_banana(b);
        break;
    case SHELL: add_shell(b, t->parameters > 2 ? 2 + below(t, 2) : 2); break;
    case MANY: add_sum_of_many(b, t->parameters); break;
    case COUPLED: add_coupled(b, t->parameters); break;
    default: break;
    }
}

void draw_posterior(trial *t, size_t family) {
    static const char *const names[] = {
        "independent curves", "pressed on a face", "several modes", "curved ridge",  "closed ridge",
        "one sum observed",   "all coupled",       "kink or jump",  "steep sigmoid", "several ridges"};
    static const size_t sizes[] = {1, 1, 2, 2, 2, 3, 4, 6, 8, 16, 32, 64};
    const size_t first = family == MANY                        ? 8
                         : family == BANANAS                   ? 6
                         : family == BANANA || family == SHELL ? 2
                                                               : 0;
    t->family = names[family];
    t->is_routine = family != ROUGH && family != BANANAS;
    t->parameters = sizes[first + below(t, sizeof sizes / sizeof *sizes - first)];
    t->noise = pow(10, uniform(t, -4, 0));
    builder b = {.trial = t};
    fprintf(t->yaml, "parameters: %zu\nmodel:\n  type: formula\n  qoi: 2+y1\n  observe:\n", t->parameters);
    add_feature(&b, family);
    while (b.next < t->parameters) add_curve(&b, below(t, MONOTONE_SHAPES), uniform(t, -0.9, 0.9));
    fprintf(t->yaml, "noise: {std: %.17g}\ndata:\n", t->noise);
    for (size_t i = 0; i < b.observations; i++) fprintf(t->yaml, "  - %.17g\n", b.data[i]);
    t->qoi_mean = 2 + t->mean[0];
    t->qoi_std = t->std[0];
}
