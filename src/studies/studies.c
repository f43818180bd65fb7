/* The table of studies, and what all of them do at their start and end. */
#include "core/names.h"
#include "core/parallel.h"
#include "inference/run.h"
#include "studies/study.h"

static const sbip_study_type *const types[] = {
    &sbip_convergence_study, &sbip_truncation_study, &sbip_stability_study,       &sbip_mesh_study,
    &sbip_small_noise_study, &sbip_multilevel_study, &sbip_diffusion_limit_study,
};

enum { MOST_KEYS = 64 };

const sbip_entry *sbip_study_entry(size_t index) {
    return index < SBIP_COUNT(types) ? &types[index]->entry : NULL;
}

/* One file may hold the settings of several studies. */
static sbip_status check_keys(sbip_node options, sbip_error *err) {
    const char *keys[MOST_KEYS + 1] = {NULL};
    for (size_t i = 0, count = 0, index; i < SBIP_COUNT(types); i++)
        for (const char *const *key = types[i]->keys; *key; key++)
            if (!sbip_find_name(*key, keys, &index)) keys[count++] = *key;
    return sbip_node_exists(options) ? sbip_node_keys(options, keys, err) : SBIP_OK;
}

static sbip_status conclude(sbip_studio *studio, sbip_error *err) {
    sbip_document *document = studio->document;
    const char *advice =
        *studio->shortfall.message ? sbip_say(document, "%s", studio->shortfall.message) : NULL;
    size_t reused = 0;
    for (size_t i = 0; i < studio->variant_count; i++)
        reused += sbip_reused_solves(&studio->variants[i]->model);
    const size_t solves = studio->job.evaluator.solves - sbip_min(reused, studio->job.evaluator.solves);
    sbip_add_value(document, SBIP_COUNTED, "work.reused", (double)reused);
    sbip_add_text(document, SBIP_WORDS, "status", advice ? "not-converged" : "converged");
    sbip_add_text(document, SBIP_WORDS, "advice", advice);
    if (advice) sbip_add_text(document, SBIP_NOTE, "INACCURATE", advice);
    sbip_add_value(document, SBIP_COUNTED, "work.solves", (double)solves);
    sbip_add_value(document, SBIP_COUNTED, "work.evaluations", (double)studio->job.evaluations);
    sbip_add_text(document, SBIP_NOTE, "Work",
                  sbip_say(document, "%zu model solves, %zu evaluations of an integrand", solves,
                           studio->job.evaluations));
    SBIP_TRY(sbip_arena_check(&document->arena, "the study", err));
    return advice ? sbip_fail(err, SBIP_NOT_CONVERGED, "%s", advice) : SBIP_OK;
}

static sbip_status carry_out(sbip_studio *studio, const sbip_study_type *type, const sbip_control *control,
                             sbip_document **document, sbip_error *err) {
    SBIP_TRY(check_keys(studio->options, err));
    SBIP_TRY(sbip_vary_problem(studio, 0, NULL, false, &studio->problem, err));
    if (studio->problem->prior.besov)
        return sbip_fail(
            err, SBIP_BAD_INPUT,
            "study %s integrates over a uniform or normal prior, and does not apply to a Besov prior",
            type->entry.name);
    studio->job = sbip_job_for(studio->problem, control);
    studio->job.evaluator.stop = studio->job.control->stop;
    studio->job.evaluator.solves = studio->problem->setup_solves;
    SBIP_TRY(sbip_document_new(type->entry.summary, &studio->document, err));
    sbip_add_text(studio->document, SBIP_WORDS, "study", type->entry.name);
    sbip_error cause = {"the study ended early"};
    const sbip_status outcome = type->run(studio, &cause);
    if (!sbip_has_result(outcome)) return sbip_fail(err, outcome, "%s", cause.message);
    if (outcome != SBIP_OK) studio->shortfall = cause;
    const sbip_status status = conclude(studio, err);
    if (!sbip_has_result(status)) return status;
    *document = studio->document;
    studio->document = NULL;
    return status;
}

sbip_status sbip_study(const char *name, const sbip_settings *settings, const sbip_model *model,
                       const sbip_control *control, sbip_document **document, sbip_error *err) {
    *document = NULL;
    size_t index;
    SBIP_TRY(sbip_entry_find(sbip_study_entry, "study", name, &index, err));
    sbip_studio studio = {.settings = settings,
                          .options = sbip_node_get(sbip_settings_root(settings), "study"),
                          .own_model = model};
    sbip_numerics_enter();
    const sbip_status status = carry_out(&studio, types[index], control, document, err);
    sbip_numerics_leave();
    sbip_document_free(studio.document);
    for (size_t i = 0; i < studio.variant_count; i++) sbip_problem_free(studio.variants[i]);
    sbip_arena_free(&studio.arena);
    return status;
}
