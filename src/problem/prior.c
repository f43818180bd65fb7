#include "problem/prior.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "input/formula.h"
#include "input/matrix.h"
#include "input/number.h"

enum { MAX_NAME = 63 };

static sbip_status take_prior(size_t count, sbip_arena *arena, sbip_prior *prior, sbip_error *err) {
    prior->count = count;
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

static sbip_status check_keys(sbip_node map, const char *own_key, sbip_error *err) {
    static const char *const other_priors[] = {"normal", "besov"};
    for (size_t i = 0; i < SBIP_COUNT(other_priors); i++) {
        const sbip_node other = sbip_node_get(map, other_priors[i]);
        if (sbip_node_exists(other))
            return sbip_node_fail(other, err, "this prior is not supported; give a uniform one by its range");
    }
    return sbip_node_keys(map, (const char *[]){own_key, "range", NULL}, err);
}

static bool is_identifier(const char *name) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    const size_t length = strspn(name, letters);
    return !name[length] && length <= MAX_NAME && !sbip_is_digit(*name);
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
    if (!is_identifier(text))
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
        SBIP_TRY(check_keys(item, "name", err));
        if (sbip_node_exists(name)) SBIP_TRY(read_name(name, arena, &prior->names[j], err));
        SBIP_TRY(read_range(sbip_node_get(item, "range"), j, j + 1, arena, prior, err));
    }
    return check_distinct(list, arena, prior, err);
}

sbip_status sbip_prior_read(sbip_node node, sbip_arena *arena, sbip_prior *prior, sbip_error *err) {
    if (sbip_node_kind_of(node) == SBIP_LIST) return read_list(node, arena, prior, err);
    const bool is_map = sbip_node_kind_of(node) == SBIP_MAP;
    if (is_map) SBIP_TRY(check_keys(node, "count", err));
    size_t count = 0;
    SBIP_TRY(
        sbip_node_count(is_map ? sbip_node_get(node, "count") : node, 1, SBIP_MAX_DIMENSION, &count, err));
    SBIP_TRY(take_prior(count, arena, prior, err));
    return read_range(sbip_node_get(node, "range"), 0, count, arena, prior, err);
}

void sbip_prior_coordinates(const sbip_prior *prior, const double *y, double *u) {
    for (size_t j = 0; j < prior->count; j++) u[j] = (y[j] - prior->centre[j]) / prior->half_width[j];
}

const char *sbip_prior_doubled(const sbip_prior *prior, sbip_arena *arena) {
    enum { LONGEST_ITEM = MAX_NAME + 100 };
    char *list = sbip_take(arena, 2 * prior->count + 1, LONGEST_ITEM);
    if (!list) return NULL;
    char *end = stpcpy(list, "parameters=[");
    for (size_t j = 0; j < 2 * prior->count; j++) {
        const size_t like = sbip_min(j, prior->count - 1);
        const char *name = j == like ? prior->names[j] : sbip_print(arena, "further_term_%zu", j + 1);
        const char *item = name ? sbip_print(arena, "{name: '%s', range: [%.17g, %.17g]},", name,
                                             prior->lower[like], prior->upper[like])
                                : NULL;
        end = stpcpy(end, item ? item : "");
    }
    *end = ']';
    return list;
}
