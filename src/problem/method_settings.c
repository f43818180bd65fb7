#include "problem/method_settings.h"

#include <smolyak-bip/problem.h>
#include <smolyak-bip/quadrature.h>

#include "input/matrix.h"

enum { BUILT_IN_SOLVES = 10000000, OWN_MODEL_SOLVES = 10000, MAX_LEVEL = 1000 };
static const size_t MAX_SAMPLES = (size_t)1 << 34;
static const double DEFAULT_TOLERANCE = 1e-3;

sbip_status sbip_tolerance_read(sbip_node node, double *tolerance, sbip_error *err) {
    if (!sbip_node_exists(node)) return SBIP_OK;
    SBIP_TRY(sbip_node_number(node, tolerance, err));
    if (*tolerance >= SBIP_LEAST_TOLERANCE && *tolerance < 1) return SBIP_OK;
    return sbip_node_fail(node, err, "must be at least %g and below 1, not %g", SBIP_LEAST_TOLERANCE,
                          *tolerance);
}

static sbip_status read_optional_count(sbip_node node, size_t least, size_t most, size_t *count,
                                       sbip_error *err) {
    return sbip_node_exists(node) ? sbip_node_count(node, least, most, count, err) : SBIP_OK;
}

static sbip_status read_weights(sbip_node node, size_t parameters, sbip_arena *arena,
                                sbip_method_settings *method, sbip_error *err) {
    if (!sbip_node_exists(node)) return SBIP_OK;
    if (!method->has_level) return sbip_node_fail(node, err, "weights shape a fixed grid, so give its level");
    size_t count = 0;
    SBIP_TRY(sbip_node_vector(node, arena, &count, &method->weights, err));
    if (count != parameters)
        return sbip_node_fail(node, err, "expected one per parameter (%zu), not %zu", parameters, count);
    for (size_t j = 0; j < count; j++)
        if (method->weights[j] <= 0)
            return sbip_node_fail(node, err, "must be positive, not %g", method->weights[j]);
    return SBIP_OK;
}

static sbip_status read_grid(sbip_node node, size_t parameters, sbip_arena *arena,
                             sbip_method_settings *method, sbip_error *err) {
    const sbip_node rule = sbip_node_get(node, "rule"), level = sbip_node_get(node, "level");
    size_t rule_index = 0, level_value = 0;
    if (sbip_node_exists(rule)) {
        SBIP_TRY(sbip_node_entry(rule, sbip_rule_entry, &rule_index, err));
        method->rule = sbip_rule_entry(rule_index)->name;
    }
    SBIP_TRY(read_optional_count(level, 0, MAX_LEVEL, &level_value, err));
    method->has_level = sbip_node_exists(level);
    method->level = (unsigned)level_value;
    return read_weights(sbip_node_get(node, "weights"), parameters, arena, method, err);
}

sbip_status sbip_method_settings_read(sbip_node node, size_t parameters, sbip_arena *arena,
                                      sbip_method_settings *method, sbip_error *err) {
    static const char *const keys[] = {"tolerance", "type", "max_solves", "rule", "level",
                                       "weights",   "seed", "samples",    NULL};
    *method = (sbip_method_settings){.tolerance = DEFAULT_TOLERANCE};
    if (!sbip_node_exists(node)) return SBIP_OK;
    SBIP_TRY(sbip_node_keys(node, keys, err));
    const sbip_node type = sbip_node_get(node, "type");
    if (sbip_node_exists(type)) SBIP_TRY(sbip_node_entry(type, sbip_method_entry, &method->type, err));
    SBIP_TRY(sbip_tolerance_read(sbip_node_get(node, "tolerance"), &method->tolerance, err));
    SBIP_TRY(
        read_optional_count(sbip_node_get(node, "max_solves"), 1, SIZE_MAX / 2, &method->max_solves, err));
    SBIP_TRY(read_optional_count(sbip_node_get(node, "samples"), 2, MAX_SAMPLES, &method->samples, err));
    size_t seed = 0;
    SBIP_TRY(read_optional_count(sbip_node_get(node, "seed"), 0, SIZE_MAX, &seed, err));
    method->seed = seed;
    return read_grid(node, parameters, arena, method, err);
}

void sbip_method_settings_complete(sbip_method_settings *method, bool model_is_users) {
    if (!method->max_solves) method->max_solves = model_is_users ? OWN_MODEL_SOLVES : BUILT_IN_SOLVES;
}
