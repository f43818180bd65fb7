#include "studies/portrait/portrait.h"

#include "core/parallel.h"
#include "inference/result.h"

size_t sbip_portrait_solves(const sbip_portrait *portrait, double seconds, size_t least, size_t most) {
    const sbip_target *target = &portrait->inquiry.full.target;
    const size_t quick = (size_t)fmin(1e9 * seconds / target->cost, (double)most);
    return sbip_min(sbip_max(quick, least), sbip_target_remaining(target));
}

static sbip_status portray_progress(sbip_portrait *p, sbip_error *err) {
    const sbip_result *result = p->result;
    sbip_sketch_add_step(&p->sketch, &(sbip_progress){NULL, result->solves + result->reused,
                                                      result->evaluations, result->error, 0});
    if (p->sketch.steps == 0) return SBIP_OK;
    double *solves, *points, *error, *tolerance;
    SBIP_TRY(sbip_add_table(p->document, "progress", NULL, p->sketch.steps,
                            (sbip_column_request[]){{"solves", &solves, NULL, SBIP_WHOLE},
                                                    {"points", &points, NULL, SBIP_WHOLE},
                                                    {"error", &error, NULL, SBIP_ROUGH},
                                                    {"tolerance", &tolerance, NULL, SBIP_ROUGH},
                                                    {0}},
                            NULL, err));
    for (size_t i = 0; i < p->sketch.steps; i++) {
        solves[i] = (double)p->sketch.trace[i].solves;
        points[i] = (double)p->sketch.trace[i].evaluations;
        error[i] = p->sketch.trace[i].error;
        tolerance[i] = result->tolerance;
    }
    sbip_figure *figure = sbip_add_figure(p->document, "progress",
                                          "The estimated error as the run went on: first that of an "
                                          "interpolant, if there is one, and then that of the result.");
    for (size_t axis = 0; axis < 2; axis++) {
        sbip_panel *panel = sbip_add_log_panel(
            figure, NULL, axis ? "points of the integrand" : "model solves", "estimated error");
        sbip_add_curve(panel, (sbip_curve){SBIP_MARKED_LINE, axis ? points : solves, error, NULL, NULL, 1});
        sbip_add_curve(panel,
                       (sbip_curve){SBIP_DASHES, axis ? points : solves, tolerance, NULL, "tolerance", 0});
    }
    return SBIP_OK;
}

static sbip_status paint(sbip_portrait *p, sbip_error *err) {
    static sbip_portrait_part *const of_parameters[] = {sbip_portray_densities, sbip_portray_predictions,
                                                        portray_progress, sbip_portray_chaos, NULL};
    static sbip_portrait_part *const of_signal[] = {sbip_portray_signal, NULL};
    sbip_portrait_part *const *parts = p->inquiry.full.problem->prior.besov ? of_signal : of_parameters;
    SBIP_TRY(sbip_document_new("The posterior", &p->document, err));
    p->document->result = p->result;
    for (size_t i = 0; parts[i]; i++) {
        SBIP_TRY(sbip_arena_check(&p->sketch.arena, "the pictures", err));
        /* After an interrupt, the parts that take solves are left out. */
        const sbip_status status = parts[i](p, err);
        if (!sbip_has_result(status)) return status;
    }
    sbip_result after;
    sbip_result_count_solves(&after, p->inquiry.full.problem, &p->inquiry.job.evaluator);
    const size_t solves = after.solves - p->result->solves;
    if (solves)
        sbip_add_text(p->document, SBIP_NOTE, "Pictures",
                      sbip_say(p->document, "took %zu of the solves", solves));
    return sbip_arena_check(&p->document->arena, "the pictures", err);
}

sbip_status sbip_portray(const sbip_problem *problem, const sbip_control *control, sbip_result **result,
                         sbip_document **document, sbip_error *err) {
    *result = NULL;
    *document = NULL;
    sbip_portrait p = {.inquiry.job = sbip_job_for(problem, control)};
    if (!problem->prior.besov) p.inquiry.job.sketch = &p.sketch;
    sbip_numerics_enter();
    sbip_status status = sbip_inquire(&p.inquiry, problem, result, err);
    if (*result) {
        sbip_error cause;
        p.result = *result;
        const sbip_status painted = paint(&p, &cause);
        sbip_result_count_solves(*result, problem, &p.inquiry.job.evaluator);
        if (painted != SBIP_OK)
            status =
                sbip_fail(err, SBIP_FAILED, "the result stands, but its pictures failed: %s", cause.message);
        if (painted == SBIP_OK) *document = p.document;
        if (painted != SBIP_OK) sbip_document_free(p.document);
    }
    sbip_inquiry_free(&p.inquiry);
    sbip_arena_free(&p.sketch.arena);
    sbip_numerics_leave();
    return status;
}
