/* What the model gives at points of the posterior: the fit to the data, and the fields. */
#include <string.h>

#include "studies/portrait/fields.h"
#include "studies/portrait/portrait.h"

#define SECONDS 1.5
/* Nanoseconds that the moments take for each value. */
#define MOMENT_COST 3.0

enum { LEAST_SOLVES = 32, MOST_SOLVES = 2048, BATCH_VALUES = 1 << 22 };

typedef struct {
    sbip_portrait *portrait;
    sbip_scene *scene;
    sbip_evaluator evaluator;
    size_t count;
    double *y, *mean, *std;
} predicting;

/* Systematic resampling; without data, fresh points of the prior. */
static sbip_status choose_points(const predicting *p, sbip_error *err) {
    sbip_portrait *portrait = p->portrait;
    const sbip_full_model *full = &portrait->inquiry.full;
    const size_t d = full->target.dimension;
    sbip_sobol sobol;
    double *u = sbip_take(&portrait->sketch.arena, d, sizeof *u), due = 0.5 / (double)p->count;
    SBIP_TRY(sbip_sobol_init(&sobol, d, 0, &portrait->sketch.arena, err));
    for (size_t k = 0, i = 0; k < p->count; k++) {
        for (; portrait->result->has_data && i + 1 < portrait->sketch.points && due > portrait->weight[i];
             i++)
            due -= portrait->weight[i];
        due += 1 / (double)p->count;
        if (!portrait->result->has_data)
            sbip_prior_rows(&full->target, &sobol, sbip_stream(SBIP_SKETCHES, 0), k, 1, u);
        sbip_full_model_point(full, portrait->result->has_data ? portrait->sketch.u + i * d : u,
                              p->y + k * full->problem->prior.count);
    }
    return SBIP_OK;
}

static sbip_status find_moments(predicting *p, const sbip_model *model, sbip_error *err) {
    sbip_job *job = &p->portrait->inquiry.job;
    sbip_arena *arena = &p->portrait->sketch.arena;
    const size_t width = model->observations + model->qois,
                 block = sbip_min(p->count, sbip_max(job->threads, BATCH_VALUES / width));
    double *rows = sbip_take(arena, block * width, sizeof *rows);
    SBIP_TAKE(arena, p->y, p->count * model->parameters);
    SBIP_TAKE(arena, p->mean, width);
    SBIP_TAKE(arena, p->std, width);
    SBIP_TRY(sbip_arena_check(arena, "the pictures", err));
    SBIP_TRY(choose_points(p, err));
    sbip_evaluator *evaluator = p->scene ? &p->evaluator : &job->evaluator;
    if (p->scene)
        SBIP_TRY(sbip_evaluator_init(evaluator, model, job->evaluator.names, job->threads, p->count,
                                     job->control->stop, err));
    for (size_t i = 0; i < p->count; i++) {
        sbip_job_report(job, "solving for the pictures", INFINITY);
        if (i % block == 0)
            SBIP_TRY(sbip_evaluate(evaluator, sbip_min(block, p->count - i), p->y + i * model->parameters,
                                   rows, err));
        for (size_t o = 0; o < width; o++) {
            const double value = rows[i % block * width + o], step = value - p->mean[o];
            p->mean[o] += step / (double)(i + 1);
            p->std[o] += step * (value - p->mean[o]);
        }
    }
    for (size_t o = 0; o < width; o++) p->std[o] = sqrt(p->std[o] / (double)(p->count - 1));
    return SBIP_OK;
}

static sbip_status add_fit(const predicting *p, sbip_error *err) {
    sbip_document *document = p->portrait->document;
    const sbip_likelihood *likelihood = &p->portrait->inquiry.full.problem->likelihood;
    double *index, *data, *noise, *mean, *std, *residual;
    SBIP_TRY(sbip_add_table(document, "fit", NULL, likelihood->observations,
                            (sbip_column_request[]){{"observation", &index, NULL, SBIP_WHOLE},
                                                    {"data", &data, NULL, SBIP_ROUGH},
                                                    {"noise", &noise, NULL, SBIP_ROUGH},
                                                    {"posterior mean", &mean, NULL, SBIP_ROUGH},
                                                    {"posterior std", &std, NULL, SBIP_ROUGH},
                                                    {"residual over noise", &residual, NULL, SBIP_ROUGH},
                                                    {0}},
                            NULL, err));
    for (size_t i = 0; i < likelihood->observations; i++) {
        index[i] = (double)(i + 1);
        data[i] = likelihood->mean[i];
        noise[i] = sbip_likelihood_std(likelihood, i);
        mean[i] = p->mean[i];
        std[i] = p->std[i];
        residual[i] = (data[i] - mean[i]) / noise[i];
    }
    sbip_figure *figure = sbip_add_figure(document, "fit",
                                          "The data with one deviation of their noise, the posterior mean of "
                                          "the model's observations, and the gap between them.");
    sbip_panel *panel = sbip_add_panel(figure, NULL, "observation", "value");
    sbip_add_curve(panel, (sbip_curve){SBIP_LINE, index, mean, NULL, "posterior mean", 1});
    sbip_add_curve(panel, (sbip_curve){SBIP_ERROR_BARS, index, data, noise, "data", 2});
    sbip_add_curve(sbip_add_panel(figure, NULL, "observation", "(data - mean) / noise"),
                   (sbip_curve){SBIP_BARS, index, residual, NULL, NULL, 2});
    return SBIP_OK;
}

static sbip_status predict(predicting *p, sbip_error *err) {
    sbip_portrait *portrait = p->portrait;
    const sbip_model *model = &portrait->inquiry.full.problem->model;
    const sbip_summary *qoi = &portrait->result->qoi;
    if (model->stage) SBIP_TRY(model->stage(model->state, &p->scene, err));
    const sbip_model *shown = p->scene ? &p->scene->model : model;
    const double cost = shown->cost + MOMENT_COST * (double)(shown->observations + shown->qois);
    if (shown->cost > 0)
        p->count = sbip_min(p->count, sbip_max(LEAST_SOLVES, (size_t)(1e9 * SECONDS / cost)));
    SBIP_TRY(find_moments(p, shown, err));
    if (p->scene) {
        double *mean = p->mean + model->observations, *std = p->std + model->observations;
        if (model->qoi_is_field && p->scene->qoi_field < p->scene->fields) {
            memcpy(mean + p->scene->qoi_field * p->scene->vertices, qoi->mean,
                   p->scene->vertices * sizeof *mean);
            memcpy(std + p->scene->qoi_field * p->scene->vertices, qoi->std,
                   p->scene->vertices * sizeof *std);
        }
        SBIP_TRY(sbip_portray_fields(portrait->document, p->scene, mean, std, err));
        sbip_add_text(
            portrait->document, SBIP_NOTE, "Fields",
            sbip_say(
                portrait->document,
                "a field that is not the QoI is drawn from %zu points, so its spread is good to about %.0f%%",
                p->count, 100 / sqrt(2 * (double)p->count)));
    }
    if (p->scene && p->scene->sense && model->observations &&
        sbip_target_remaining(&portrait->inquiry.full.target) > p->count) {
        SBIP_TRY(sbip_portray_kernels(portrait->document, p->scene, 1, &model, (const char *[]){""},
                                      portrait->result->parameters.mean, err));
        portrait->inquiry.full.target.spent++;
        p->evaluator.solves++;
    }
    return portrait->result->has_data ? add_fit(p, err) : SBIP_OK;
}

sbip_status sbip_portray_predictions(sbip_portrait *portrait, sbip_error *err) {
    predicting p = {.portrait = portrait,
                    .count = sbip_portrait_solves(portrait, SECONDS, LEAST_SOLVES, MOST_SOLVES)};
    const bool has_subject = portrait->result->has_data ? portrait->effective > 0
                                                        : portrait->inquiry.full.problem->model.stage != NULL;
    if (!has_subject) return SBIP_OK;
    if (p.count < LEAST_SOLVES) {
        sbip_add_text(portrait->document, SBIP_NOTE, "Pictures",
                      "method.max_solves left too few solves to draw the fit and the fields");
        return SBIP_OK;
    }
    const sbip_status status = predict(&p, err);
    portrait->inquiry.job.evaluator.solves += p.evaluator.solves;
    portrait->inquiry.full.target.spent += p.count;
    sbip_evaluator_free(&p.evaluator);
    if (p.scene) p.scene->model.destroy(p.scene->model.state);
    return status;
}
