#include "report/result_json.h"

#include <math.h>

/* Z' = Z mean, which a double may hold even when it cannot hold Z. */
static double numerator(double log_evidence, double mean) {
    const double evidence = exp(log_evidence);
    return isnormal(evidence) ? evidence * mean : copysign(exp(log_evidence + log(fabs(mean))), mean);
}

static json_t *numerators(const sbip_result *result) {
    json_t *array = json_array();
    for (size_t i = 0; i < result->qoi.count; i++)
        array =
            sbip_json_append(array, sbip_json_number(numerator(result->log_evidence, result->qoi.mean[i])));
    return array;
}

static json_t *covariance(const sbip_result *result) {
    if (!result->covariance) return json_null();
    const size_t count = result->parameters.count;
    json_t *rows = json_array();
    for (size_t i = 0; i < count; i++)
        rows = sbip_json_append(rows, sbip_json_numbers(count, result->covariance + i * count));
    return rows;
}

static json_t *band(const sbip_result *result) {
    if (!result->band) return json_null();
    const size_t count = result->parameters.count;
    return sbip_json_object((sbip_json_member[]){
        {"mass", sbip_json_number(SBIP_BAND_MASS)},
        {"lower", sbip_json_numbers(count, result->band)},
        {"upper", sbip_json_numbers(count, result->band + count)},
        {0},
    });
}

static json_t *parameters(const sbip_result *result) {
    const sbip_summary *summary = &result->parameters;
    return sbip_json_object((sbip_json_member[]){
        {"names", sbip_json_names(summary->count, summary->names, 'y')},
        {"mean", sbip_json_numbers(summary->count, summary->mean)},
        {"std", sbip_json_numbers(summary->count, summary->std)},
        {"prior_std", sbip_json_numbers(summary->count, result->prior_std)},
        {"map", sbip_json_numbers(summary->count, result->map)},
        {"band", band(result)},
        {"covariance", covariance(result)},
        {0},
    });
}

static json_t *qoi(const sbip_result *result) {
    const sbip_summary *summary = &result->qoi;
    return sbip_json_object((sbip_json_member[]){
        {"names", sbip_json_names(summary->count, summary->names, 'q')},
        {"is_field", json_boolean(result->qoi_is_field)},
        {"mean", sbip_json_numbers(summary->count, summary->mean)},
        {"std", sbip_json_numbers(summary->count, summary->std)},
        {"numerator", numerators(result)},
        {0},
    });
}

static json_t *errors(const sbip_result *result) {
    return sbip_json_object((sbip_json_member[]){
        {"overall", sbip_json_number(result->error)},
        {"log_evidence", sbip_json_number(result->log_evidence_error)},
        {"parameters", sbip_json_numbers(result->parameters.count, result->parameters.error)},
        {"parameters_std", sbip_json_numbers(result->parameters.count, result->parameters.std_error)},
        {"qoi", sbip_json_numbers(result->qoi.count, result->qoi.error)},
        {"qoi_std", sbip_json_numbers(result->qoi.count, result->qoi.std_error)},
        {0},
    });
}

static json_t *standard_errors_of(const sbip_summary *summary, double coverage) {
    json_t *array = json_array();
    for (size_t i = 0; i < summary->count; i++)
        array = sbip_json_append(array, sbip_json_number(summary->error[i] / coverage));
    return array;
}

static json_t *standard_errors(const sbip_result *result) {
    const double coverage = result->diagnostics.coverage;
    if (!result->diagnostics.samples) return json_null();
    return sbip_json_object((sbip_json_member[]){
        {"log_evidence", sbip_json_number(result->log_evidence_error / coverage)},
        {"parameters", standard_errors_of(&result->parameters, coverage)},
        {"qoi", standard_errors_of(&result->qoi, coverage)},
        {0},
    });
}

static json_t *diagnostic(const sbip_result *result, double value) {
    return sbip_json_number(result->diagnostics.samples ? value : NAN);
}

static json_t *work(const sbip_result *result) {
    return sbip_json_object((sbip_json_member[]){
        {"solves", sbip_json_count(result->solves)},
        {"reused", sbip_json_count(result->reused)},
        {"evaluations", sbip_json_count(result->evaluations)},
        {0},
    });
}

static json_t *misfit(const sbip_result *result) {
    if (!result->has_data) return json_null();
    return sbip_json_object((sbip_json_member[]){
        {"chi_squared", sbip_json_number(result->misfit)},
        {"expected", sbip_json_number(result->misfit_expected)},
        {"probability", sbip_json_number(result->misfit_probability)},
        {0},
    });
}

json_t *sbip_result_json(const sbip_result *result) {
    static const char *const outcomes[] = {
        [SBIP_CONVERGED] = "converged", [SBIP_UNCONVERGED] = "not-converged", [SBIP_FIXED] = "fixed"};
    return sbip_json_object((sbip_json_member[]){
        {"status", json_string(outcomes[result->outcome])},
        {"method", sbip_json_text(result->method)},
        {"approximation", json_boolean(result->is_approximation)},
        {"route", sbip_json_text(result->route)},
        {"advice", *result->advice ? sbip_json_text(result->advice) : json_null()},
        {"tolerance", sbip_json_number(result->tolerance)},
        {"log_evidence", sbip_json_number(result->log_evidence)},
        {"evidence", sbip_json_number(exp(result->log_evidence))},
        {"log_marginal_likelihood", sbip_json_number(result->log_marginal_likelihood)},
        {"parameters", parameters(result)},
        {"qoi", qoi(result)},
        {"error", errors(result)},
        {"standard_error", standard_errors(result)},
        {"samples", result->diagnostics.samples ? sbip_json_count(result->diagnostics.samples) : json_null()},
        {"acceptance_rate", diagnostic(result, result->diagnostics.acceptance_rate)},
        {"min_ess", diagnostic(result, result->diagnostics.min_ess)},
        {"max_rhat", diagnostic(result, result->diagnostics.max_rhat)},
        {"work", work(result)},
        {"checks", sbip_json_posedness(&result->posedness, (sbip_json_member){"misfit", misfit(result)})},
        {0},
    });
}
