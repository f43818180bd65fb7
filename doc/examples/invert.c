/* A user's program, built against the installed library alone: a model of its own, solved to a closed form.
 */
#include <smolyak-bip/smolyak-bip.h>

/* G(y) = y. With noise far narrower than the prior, the posterior mean is the datum. */
static sbip_status identity(void *workspace, size_t count, const double *y, double *g, sbip_error *err) {
    (void)workspace;
    (void)err;
    for (size_t i = 0; i < count; i++) g[i] = y[i];
    return SBIP_OK;
}

int main(void) {
    const sbip_model model = {
        .version = SBIP_MODEL_VERSION, .parameters = 1, .observations = 1, .solve = identity};
    sbip_error err = {""};
    sbip_settings *settings = NULL;
    sbip_problem *problem = NULL;
    sbip_result *result = NULL;
    sbip_status status =
        sbip_settings_parse("{parameters: 1, data: 0.25, noise: {std: 0.05}}", &settings, &err);
    if (status == SBIP_OK) status = sbip_problem_new(settings, &model, &problem, &err);
    if (status == SBIP_OK) status = sbip_run(problem, NULL, &result, &err);
    if (status == SBIP_OK) status = sbip_result_write(result, SBIP_TEXT, stdout, &err);
    if (status == SBIP_OK && !(result->parameters.mean[0] > 0.249 && result->parameters.mean[0] < 0.251))
        status = sbip_fail(&err, SBIP_FAILED, "the mean is not 0.25");
    if (status != SBIP_OK) fprintf(stderr, "%s\n", err.message);
    sbip_result_free(result);
    sbip_problem_free(problem);
    sbip_settings_free(settings);
    return (int)status;
}
