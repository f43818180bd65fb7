/* A signal under a Besov prior: its mean, band and MAP point, beside the truth and the data. */
#include "studies/portrait/portrait.h"

/* Rows of the model that add up to 1 within this are averages of the signal. */
#define AVERAGE 1e-3

/* The signals that the model is asked about. */
enum { MEAN, ONE, COSINE, SINE, PROBES };

static double place_of(size_t i, size_t count) { return ((double)i + 0.5) / (double)count; }

static sbip_status add_signal(const sbip_portrait *p, sbip_panel *panel, sbip_error *err) {
    const sbip_result *result = p->result;
    const size_t n = result->parameters.count;
    const double *known = p->inquiry.full.problem->truth;
    double *x, *mean, *std, *map, *lower, *upper, *middle, *half, *truth;
    SBIP_TRY(sbip_add_table(p->document, "signal", NULL, n,
                            (sbip_column_request[]){{"x", &x, NULL, SBIP_FINE},
                                                    {"mean", &mean, NULL, SBIP_FINE},
                                                    {"std", &std, NULL, SBIP_FINE},
                                                    {"map", &map, NULL, SBIP_FINE},
                                                    {"lower", &lower, NULL, SBIP_FINE},
                                                    {"upper", &upper, NULL, SBIP_FINE},
                                                    {"band middle", &middle, NULL, SBIP_FINE},
                                                    {"band half-width", &half, NULL, SBIP_FINE},
                                                    {known ? "truth" : NULL, &truth, NULL, SBIP_FINE},
                                                    {0}},
                            NULL, err));
    for (size_t i = 0; i < n; i++) {
        x[i] = place_of(i, n);
        mean[i] = result->parameters.mean[i];
        std[i] = result->parameters.std[i];
        map[i] = result->map[i];
        lower[i] = result->band[i];
        upper[i] = result->band[n + i];
        middle[i] = (lower[i] + upper[i]) / 2;
        half[i] = (upper[i] - lower[i]) / 2;
        if (known) truth[i] = known[i];
    }
    const char *band = sbip_say(p->document, "%g%% band", 100 * SBIP_BAND_MASS);
    sbip_add_curve(panel, (sbip_curve){SBIP_BAND, x, middle, half, band, 1});
    if (known) sbip_add_curve(panel, (sbip_curve){SBIP_DASHES, x, truth, NULL, "truth", 0});
    sbip_add_curve(panel, (sbip_curve){SBIP_LINE, x, map, NULL, "MAP", 2});
    sbip_add_curve(panel, (sbip_curve){SBIP_LINE, x, mean, NULL, "mean", 1});
    return SBIP_OK;
}

static sbip_status ask_model(sbip_portrait *p, double *outputs, sbip_error *err) {
    const size_t n = p->result->parameters.count;
    double *signals = sbip_take(&p->sketch.arena, PROBES * n, sizeof *signals);
    SBIP_TRY(sbip_arena_check(&p->sketch.arena, "the pictures", err));
    for (size_t i = 0; i < n; i++) {
        signals[MEAN * n + i] = p->result->parameters.mean[i];
        signals[ONE * n + i] = 1;
        signals[COSINE * n + i] = cos(2 * M_PI * place_of(i, n));
        signals[SINE * n + i] = sin(2 * M_PI * place_of(i, n));
    }
    return sbip_evaluate(&p->inquiry.job.evaluator, PROBES, signals, outputs, err);
}

/* Data that are averages of the signal, as a blur's are, stand at their centres on the circle. */
static sbip_status add_data(sbip_portrait *p, sbip_panel *signal, sbip_error *err) {
    const sbip_problem *problem = p->inquiry.full.problem;
    const size_t m = problem->model.observations, width = m + problem->model.qois;
    double *outputs = sbip_take(&p->sketch.arena, PROBES * width, sizeof *outputs);
    SBIP_TRY(ask_model(p, outputs, err));
    bool are_averages = true;
    for (size_t i = 0; i < m; i++) are_averages &= fabs(outputs[ONE * width + i] - 1) < AVERAGE;
    const char *axis = are_averages ? "x" : "observation";
    double *x, *data, *fit, *misfit;
    SBIP_TRY(sbip_add_table(p->document, "fit", NULL, m,
                            (sbip_column_request[]){{axis, &x, NULL, SBIP_FINE},
                                                    {"data", &data, NULL, SBIP_FINE},
                                                    {"mean", &fit, NULL, SBIP_FINE},
                                                    {"misfit", &misfit, NULL, SBIP_FINE},
                                                    {0}},
                            NULL, err));
    for (size_t i = 0; i < m; i++) {
        const double turns = atan2(outputs[SINE * width + i], outputs[COSINE * width + i]) / (2 * M_PI);
        x[i] = are_averages ? turns - floor(turns) : (double)(i + 1);
        data[i] = problem->likelihood.mean[i];
        fit[i] = outputs[MEAN * width + i];
        misfit[i] = (data[i] - fit[i]) / sbip_likelihood_std(&problem->likelihood, i);
    }
    if (are_averages) sbip_add_curve(signal, (sbip_curve){SBIP_MARKS, x, data, NULL, "data", 3});
    sbip_figure *figure = sbip_add_figure(p->document, "fit", "The data, and what the mean signal gives.");
    sbip_panel *panel = sbip_add_panel(figure, NULL, axis, "observed value");
    sbip_add_curve(panel, (sbip_curve){SBIP_MARKS, x, data, NULL, "data", 3});
    sbip_add_curve(panel, (sbip_curve){SBIP_LINE, x, fit, NULL, "mean", 1});
    sbip_add_curve(sbip_add_panel(figure, NULL, axis, "misfit over the noise"),
                   (sbip_curve){SBIP_MARKS, x, misfit, NULL, NULL, 1});
    return SBIP_OK;
}

sbip_status sbip_portray_signal(sbip_portrait *portrait, sbip_error *err) {
    if (!portrait->result->band) return SBIP_OK;
    sbip_figure *figure = sbip_add_figure(portrait->document, "signal",
                                          "The signal: its posterior mean, the credible band of each value, "
                                          "and the MAP point.");
    sbip_panel *panel = sbip_add_panel(figure, NULL, "x", "f");
    SBIP_TRY(add_signal(portrait, panel, err));
    return portrait->result->has_data ? add_data(portrait, panel, err) : SBIP_OK;
}
