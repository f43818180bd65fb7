#include "studies/study.h"

#include <gsl/gsl_fit.h>
#include <math.h>

#include "input/matrix.h"

sbip_status sbip_vary_problem(sbip_studio *studio, size_t count, const char *const *assignments,
                              bool keeps_data, const sbip_problem **variant, sbip_error *err) {
    SBIP_RESERVE(&studio->arena, studio->variants, studio->variant_count + 1);
    SBIP_TRY(sbip_arena_check(&studio->arena, "the study", err));
    sbip_problem **made = &studio->variants[studio->variant_count];
    sbip_settings *settings;
    sbip_status status = sbip_settings_copy(studio->settings, &settings, err);
    for (size_t i = 0; status == SBIP_OK && i < count; i++)
        status = sbip_settings_set(settings, assignments[i], err);
    if (status == SBIP_OK && keeps_data) status = sbip_settings_set(settings, "data=null", err);
    if (status == SBIP_OK) status = sbip_problem_new(settings, studio->own_model, made, err);
    sbip_settings_free(settings);
    SBIP_TRY(status);
    studio->variant_count++;
    studio->job.evaluator.solves += (*made)->setup_solves;
    studio->charged += (*made)->setup_solves;
    if (keeps_data) (*made)->likelihood = studio->problem->likelihood;
    *variant = *made;
    sbip_posedness posedness;
    return sbip_problem_posedness(*made, &posedness, err);
}

sbip_status sbip_bear_shortfall(sbip_studio *studio, sbip_status status, sbip_error *err) {
    if (status != SBIP_NOT_CONVERGED) return status;
    SBIP_TRY(sbip_evaluator_poll(&studio->job.evaluator, err));
    if (!*studio->shortfall.message) studio->shortfall = *err;
    return SBIP_OK;
}

sbip_status sbip_require_data(const sbip_studio *studio, sbip_error *err) {
    if (studio->problem->likelihood.observations) return SBIP_OK;
    return sbip_node_fail(sbip_node_get(sbip_settings_root(studio->settings), "data"), err,
                          "is missing, and this study compares posteriors");
}

sbip_status sbip_read_study_tolerance(const sbip_studio *studio, double *tolerance, sbip_error *err) {
    *tolerance = studio->problem->method.tolerance;
    return sbip_tolerance_read(sbip_node_get(studio->options, "tolerance"), tolerance, err);
}

sbip_status sbip_read_list(sbip_studio *studio, const char *key, double least, double most, bool is_whole,
                           sbip_list *list, sbip_error *err) {
    const sbip_node node = sbip_node_get(studio->options, key);
    if (!sbip_node_exists(node)) return SBIP_OK;
    double *values;
    SBIP_TRY(sbip_node_vector(node, &studio->arena, &list->count, &values, err));
    if (list->count < 1 || list->count > SBIP_MAX_LIST)
        return sbip_node_fail(node, err, "expected 1 to %d values, not %zu", SBIP_MAX_LIST, list->count);
    for (size_t i = 0; i < list->count; i++) {
        const double value = list->value[i] = values[i];
        if (value < least || value > most || (is_whole && value != floor(value)))
            return sbip_node_fail(node, err, "expected %snumbers from %g to %g, not %g",
                                  is_whole ? "whole " : "", least, most, value);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (values[earlier] == value) return sbip_node_fail(node, err, "%g is listed twice", value);
    }
    return SBIP_OK;
}

sbip_law sbip_fit_law(size_t count, const double *x, const double *y, const double *error) {
    double log_x[SBIP_MAX_LIST], log_y[SBIP_MAX_LIST], intercept = NAN, slope = NAN, unused[4];
    size_t used = 0;
    for (size_t i = 0; i < count && used < SBIP_MAX_LIST; i++) {
        if (!(x[i] > 0 && (error ? sbip_tells_a_rate(y[i], error[i]) : y[i] > 0 && isfinite(y[i])))) continue;
        log_x[used] = log(x[i]);
        log_y[used++] = log(y[i]);
    }
    if (used >= 2)
        gsl_fit_linear(log_x, 1, log_y, 1, used, &intercept, &slope, unused, unused + 1, unused + 2,
                       unused + 3);
    return (sbip_law){slope, exp(intercept)};
}

const char *sbip_say_rate(sbip_document *document, double rate) {
    return isfinite(rate) ? sbip_say(document, "%.2f", rate) : "none";
}
