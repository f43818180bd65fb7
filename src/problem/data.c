#include "problem/data.h"

#include <math.h>

#include "evaluate/evaluator.h"

/* Methods count their streams up from 0, so synthetic noise is independent of their draws. */
static const uint64_t NOISE_STREAM = UINT64_MAX;

/* Gives one measurement in each row. */
static sbip_status read_measured(sbip_node node, sbip_problem *problem, sbip_dense *data, sbip_error *err) {
    const size_t m = problem->model.observations;
    SBIP_TRY(sbip_node_dense(node, &problem->arena, data, err));
    if (data->may_be_one_column && data->rows == m) return sbip_node_fail(node, err, "%s", SBIP_COMMA_DOUBT);
    if (data->ends_with_sums) return sbip_node_fail(node, err, "the last row " SBIP_SUMS_DOUBT);
    if (data->columns == 1 && data->rows == m)
        *data = (sbip_dense){.rows = 1, .columns = m, .value = data->value};
    if (data->columns == m) return SBIP_OK;
    const char *plural = m == 1 ? "" : "s";
    if (data->rows == 1 || data->columns == 1)
        return sbip_node_fail(node, err, "has length %zu, but the model gives %zu observation%s%s",
                              data->rows * data->columns, m, plural,
                              m == 1 ? "; write repeated measurements as rows: [[a], [b], ...]" : "");
    return sbip_node_fail(node, err, "is %zu x %zu, but each row must hold the model's %zu observation%s; %s",
                          data->rows, data->columns, m, plural,
                          data->may_be_one_column ? SBIP_COMMA_DOUBT
                                                  : "{file: ..., column: ...} picks columns of a table");
}

/* Gives G(truth), and the generator for its noise. */
static sbip_status solve_truth(sbip_node node, sbip_problem *problem, sbip_dense *data, sbip_random *random,
                               sbip_error *err) {
    SBIP_TRY(sbip_node_keys(node, (const char *[]){"truth", "seed", "file", "column", NULL}, err));
    const sbip_node truth = sbip_node_get(node, "truth"), seed = sbip_node_get(node, "seed");
    size_t count = 0, seed_value = 0;
    double *y = NULL;
    SBIP_TRY(sbip_node_vector(truth, &problem->arena, &count, &y, err));
    if (count != problem->prior.count)
        return sbip_node_fail(truth, err, "expected one value per parameter (%zu), not %zu",
                              problem->prior.count, count);
    if (sbip_node_exists(seed)) SBIP_TRY(sbip_node_count(seed, 0, SIZE_MAX, &seed_value, err));
    *random = (sbip_random){.seed = seed_value, .stream = NOISE_STREAM};

    const sbip_model *model = &problem->model;
    *data = (sbip_dense){.rows = 1, .columns = model->observations};
    SBIP_TAKE(&problem->arena, data->value, model->observations + model->qois);
    SBIP_TRY(sbip_arena_check(&problem->arena, "the data", err));
    problem->truth = y;
    problem->setup_solves++;
    return sbip_solve_once(model, problem->prior.names, y, data->value, err);
}

static bool is_synthetic(sbip_node data) {
    return sbip_node_kind_of(data) == SBIP_MAP && !sbip_node_exists(sbip_node_get(data, "file")) &&
           !sbip_node_exists(sbip_node_get(data, "column"));
}

sbip_status sbip_data_width(sbip_node data, sbip_arena *arena, size_t *width, sbip_error *err) {
    *width = sbip_node_exists(data) ? SIZE_MAX : 0;
    if (!sbip_node_exists(data) || is_synthetic(data)) return SBIP_OK;
    sbip_dense values;
    SBIP_TRY(sbip_node_dense(data, arena, &values, err));
    if (values.may_be_one_column) return sbip_node_fail(data, err, "%s", SBIP_COMMA_DOUBT);
    const bool has_rows =
        sbip_node_kind_of(data) == SBIP_LIST && sbip_node_kind_of(sbip_node_item(data, 0)) == SBIP_LIST;
    *width = values.columns == 1 && !has_rows ? values.rows : values.columns;
    return SBIP_OK;
}

sbip_status sbip_data_read(sbip_node data, sbip_node noise, sbip_problem *problem, sbip_error *err) {
    if (!sbip_node_exists(data)) return sbip_node_exists(noise) ? sbip_noise_keys(noise, err) : SBIP_OK;
    if (problem->model.observations == 0)
        return sbip_node_fail(data, err, "the model gives no observations to compare the data with");
    sbip_dense values = {0};
    sbip_random random = {0};
    SBIP_TRY(is_synthetic(data) ? solve_truth(data, problem, &values, &random, err)
                                : read_measured(data, problem, &values, err));
    sbip_noise gaussian;
    SBIP_TRY(sbip_noise_read(noise, &values, &problem->arena, &gaussian, err));
    if (is_synthetic(data)) sbip_noise_add(&gaussian, &random, values.value);
    SBIP_TRY(sbip_likelihood_init(&values, &gaussian, &problem->arena, &problem->likelihood, err));
    if (isfinite(problem->likelihood.scatter)) return SBIP_OK;
    return sbip_node_fail(data, err, "the values overflow in units of the noise");
}
