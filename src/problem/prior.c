#include "problem/prior.h"

#include <cblas.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "input/formula.h"
#include "input/matrix.h"
#include "problem/besov.h"
#include "problem/normal_prior.h"

enum { MAX_NAME = 63 };

static sbip_status take_prior(size_t count, sbip_arena *arena, sbip_prior *prior, sbip_error *err) {
    *prior = (sbip_prior){.count = count, .coupling = 1};
    SBIP_TAKE(arena, prior->names, count);
    SBIP_TAKE(arena, prior->lower, count);
    SBIP_TAKE(arena, prior->upper, count);
    SBIP_TAKE(arena, prior->centre, count);
    SBIP_TAKE(arena, prior->half_width, count);
    for (size_t j = 0; prior->names && j < count; j++) prior->names[j] = sbip_print(arena, "y%zu", j + 1);
    return sbip_arena_check(arena, "the prior", err);
}

/* Gives the parameters first ... end - 1 the range at `node`, or [-1, 1] if that is absent. */
static sbip_status read_range(sbip_node node, size_t first, size_t end, sbip_arena *arena, sbip_prior *prior,
                              sbip_error *err) {
    size_t count = 2;
    double *ends = (double[]){-1, 1};
    if (sbip_node_exists(node)) SBIP_TRY(sbip_node_vector(node, arena, &count, &ends, err));
    if (count != 2) return sbip_node_fail(node, err, "expected two numbers, [lower, upper], not %zu", count);
    if (!(ends[0] < ends[1]))
        return sbip_node_fail(node, err, "the lower end %g must be below the upper end %g", ends[0], ends[1]);
    const double half_width = (ends[1] - ends[0]) / 2, centre = ends[0] + half_width;
    if (!isnormal(half_width * half_width) || centre == ends[0] || centre == ends[1])
        return sbip_node_fail(node, err, "the range is too %s for double precision; rescale the parameter",
                              half_width > 1e150 ? "wide" : "narrow");
    for (size_t j = first; j < end; j++) {
        prior->lower[j] = ends[0];
        prior->upper[j] = ends[1];
        prior->centre[j] = centre;
        prior->half_width[j] = half_width;
    }
    return SBIP_OK;
}

static sbip_status read_distribution(sbip_node map, size_t first, size_t end, sbip_arena *arena,
                                     sbip_prior *prior, sbip_error *err) {
    const sbip_node range = sbip_node_get(map, "range"), normal = sbip_node_get(map, "normal");
    if (!sbip_node_exists(normal)) return read_range(range, first, end, arena, prior, err);
    if (sbip_node_exists(range)) return sbip_node_fail(map, err, "give range or normal, not both");
    return sbip_normal_prior_read(normal, first, end, arena, prior, err);
}

static bool is_reserved(const char *name) {
    static const char *const variables[] = {"j", "x1", "x2", "x3"};
    for (size_t i = 0; i < SBIP_COUNT(variables); i++)
        if (strcmp(name, variables[i]) == 0) return true;
    return sbip_formula_reserves(name);
}

static sbip_status read_name(sbip_node node, sbip_arena *arena, const char **name, sbip_error *err) {
    const char *text = NULL;
    SBIP_TRY(sbip_node_text(node, &text, err));
    if (!sbip_formula_is_name(text) || strlen(text) > MAX_NAME)
        return sbip_node_fail(node, err,
                              "'%.80s' is no name: use up to %d ASCII letters, digits and underscores, and "
                              "start with a letter",
                              text, MAX_NAME);
    if (is_reserved(text))
        return sbip_node_fail(node, err, "'%s' has another meaning in formulas; choose another name", text);
    *name = sbip_print(arena, "%s", text);
    return sbip_arena_check(arena, "the prior", err);
}

typedef struct {
    const char *name;
    size_t index;
} named;

static int compare_named(const void *left, const void *right) {
    const named *a = left, *b = right;
    const int order = strcmp(a->name, b->name);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

static sbip_status check_distinct(sbip_node list, sbip_arena *arena, const sbip_prior *prior,
                                  sbip_error *err) {
    named *sorted = sbip_take(arena, prior->count, sizeof *sorted);
    SBIP_TRY(sbip_arena_check(arena, "the prior", err));
    for (size_t j = 0; j < prior->count; j++) sorted[j] = (named){prior->names[j], j};
    qsort(sorted, prior->count, sizeof *sorted, compare_named);
    for (size_t j = 1; j < prior->count; j++)
        if (strcmp(sorted[j - 1].name, sorted[j].name) == 0)
            return sbip_node_fail(sbip_node_item(list, sorted[j].index), err, "two parameters are named '%s'",
                                  sorted[j].name);
    sbip_release(arena, sorted);
    return SBIP_OK;
}

static sbip_status read_list(sbip_node list, sbip_arena *arena, sbip_prior *prior, sbip_error *err) {
    const size_t count = sbip_node_size(list);
    if (count < 1 || count > SBIP_MAX_DIMENSION)
        return sbip_node_fail(list, err, "expected 1 to %d parameters, not %zu", SBIP_MAX_DIMENSION, count);
    SBIP_TRY(take_prior(count, arena, prior, err));
    for (size_t j = 0; j < count; j++) {
        const sbip_node item = sbip_node_item(list, j), name = sbip_node_get(item, "name");
        SBIP_TRY(sbip_node_keys(item, (const char *[]){"name", "range", "normal", NULL}, err));
        if (sbip_node_exists(name)) SBIP_TRY(read_name(name, arena, &prior->names[j], err));
        SBIP_TRY(read_distribution(item, j, j + 1, arena, prior, err));
    }
    return check_distinct(list, arena, prior, err);
}

static sbip_status read_besov(sbip_node node, sbip_arena *arena, sbip_prior *prior, sbip_error *err) {
    const sbip_besov *besov;
    SBIP_TRY(sbip_besov_read(node, arena, &besov, err));
    SBIP_TRY(take_prior(besov->count, arena, prior, err));
    prior->besov = besov;
    for (size_t j = 0; j < besov->count; j++) {
        prior->half_width[j] = prior->upper[j] = besov->std[j];
        prior->lower[j] = -besov->std[j];
    }
    return SBIP_OK;
}

sbip_status sbip_prior_read(sbip_node node, sbip_arena *arena, sbip_prior *prior, sbip_error *err) {
    if (sbip_node_exists(sbip_node_get(node, "besov"))) return read_besov(node, arena, prior, err);
    if (sbip_node_kind_of(node) == SBIP_LIST) return read_list(node, arena, prior, err);
    const bool is_map = sbip_node_kind_of(node) == SBIP_MAP;
    if (is_map)
        SBIP_TRY(sbip_node_keys(node, (const char *[]){"count", "range", "normal", "besov", NULL}, err));
    size_t count = 0;
    SBIP_TRY(
        sbip_node_count(is_map ? sbip_node_get(node, "count") : node, 1, SBIP_MAX_DIMENSION, &count, err));
    SBIP_TRY(take_prior(count, arena, prior, err));
    return read_distribution(node, 0, count, arena, prior, err);
}

double sbip_prior_std(const sbip_prior *prior, size_t j) {
    if (prior->besov) return prior->half_width[j];
    return prior->half_width[j] / (sbip_is_normal(prior, j) ? SBIP_NORMAL_REACH : sqrt(3));
}

double sbip_prior_density(const sbip_prior *prior, size_t j, double y) {
    const double std = sbip_prior_std(prior, j), z = (y - prior->centre[j]) / std;
    if (sbip_is_normal(prior, j)) return exp(-z * z / 2) / (std * sqrt(2 * M_PI));
    return y >= prior->lower[j] && y <= prior->upper[j] ? 0.5 / prior->half_width[j] : 0;
}

/* A row at a time, so that its digits do not depend on the others. */
void sbip_prior_mix(const sbip_prior *prior, size_t count, const double *u, double *x) {
    const size_t n = prior->count;
    if (!prior->mixing) memcpy(x, u, count * n * sizeof *x);
    for (size_t i = 0; prior->mixing && i < count; i++)
        cblas_dgemv(CblasRowMajor, CblasNoTrans, (int)n, (int)n, 1, prior->mixing, (int)n, u + i * n, 1, 0,
                    x + i * n, 1);
}

void sbip_prior_mix_covariance(const sbip_prior *prior, double *covariance, double *scratch) {
    const int n = (int)prior->count;
    if (!prior->mixing) return;
    cblas_dsymm(CblasRowMajor, CblasRight, CblasUpper, n, n, 1, covariance, n, prior->mixing, n, 0, scratch,
                n);
    cblas_dsyr2k(CblasRowMajor, CblasUpper, CblasNoTrans, n, n, 0.5, scratch, n, prior->mixing, n, 0,
                 covariance, n);
    for (size_t j = 0; j < prior->count; j++)
        cblas_dcopy((int)j, covariance + j, n, covariance + j * prior->count, 1);
}

void sbip_prior_coordinates(const sbip_prior *prior, const double *y, double *u) {
    const size_t n = prior->count;
    memset(u, 0, n * sizeof *u);
    for (size_t j = 0; j < n; j++) {
        const double x = (y[j] - prior->centre[j]) / prior->half_width[j];
        if (!prior->mixing) u[j] = x;
        for (size_t k = 0; prior->mixing && k < n; k++)
            u[k] += x * prior->mixing[j * n + k] / prior->axis_square[k];
    }
}

const char *sbip_prior_doubled(const sbip_prior *prior, sbip_arena *arena) {
    enum { LONGEST_ITEM = MAX_NAME + 100 };
    char *list = sbip_take(arena, 2 * prior->count + 1, LONGEST_ITEM);
    if (!list) return NULL;
    char *end = stpcpy(list, "parameters=[");
    for (size_t j = 0; j < 2 * prior->count; j++) {
        const size_t like = sbip_min(j, prior->count - 1);
        const char *name = j == like ? prior->names[j] : sbip_print(arena, "further_term_%zu", j + 1);
        if (!name) return NULL;
        const char *item = sbip_is_normal(prior, like)
                               ? sbip_print(arena, "{name: '%s', normal: {mean: %.17g, std: %.17g}},", name,
                                            prior->centre[like], sbip_prior_std(prior, like))
                               : sbip_print(arena, "{name: '%s', range: [%.17g, %.17g]},", name,
                                            prior->lower[like], prior->upper[like]);
        end = stpcpy(end, item ? item : "");
    }
    *end = ']';
    return list;
}
