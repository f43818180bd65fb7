/* How far radiative transfer lies from its diffusion limit, in the forward map, in the posterior, and in the
 * posterior of the linearised problem. */
#include <cblas.h>

#include "inference/target/gaussian.h"
#include "studies/distance.h"
#include "studies/portrait/fields.h"

enum { FORWARD, HELLINGER, KL, JACOBIAN, NORMAL_HELLINGER, MEAN, COVARIANCE, GAPS };

static const struct {
    const char *heading, *key;
} gaps[GAPS] = {{"forward map", "forward"},
                {"Hellinger", "hellinger"},
                {"Kullback-Leibler", "kl"},
                {"Jacobian", "linearised.forward"},
                {"Hellinger", "linearised.hellinger"},
                {"mean", "linearised.mean"},
                {"covariance", "linearised.covariance"}};

/* A gap this far below what it is a gap in is the solver's rounding. */
#define ROUNDING 1e-10

typedef struct {
    sbip_studio *studio;
    sbip_list listed;
    sbip_variant variants[SBIP_MAX_LIST + 1]; /* the limit comes first */
    double *knudsen[2], *gap[GAPS], *error;   /* columns: the posteriors' table, then the linearised ones' */
    bool counts[GAPS][SBIP_MAX_LIST];         /* toward a rate */
} limiting;

static sbip_status vary_knudsen(limiting *l, sbip_error *err) {
    sbip_studio *studio = l->studio;
    const sbip_node own =
        sbip_node_get(sbip_node_get(sbip_settings_root(studio->settings), "model"), "knudsen");
    if (!sbip_node_exists(own))
        return sbip_node_fail(own, err, "is missing: this study is for the model rte");
    l->listed = (sbip_list){5, {0x1p-4, 0x1p-6, 0x1p-8, 0x1p-10, 0x1p-12}};
    SBIP_TRY(sbip_read_list(studio, "knudsen", 1e-12, 1e4, false, &l->listed, err));
    for (size_t k = 0; k <= l->listed.count; k++) {
        const char *assignment =
            sbip_say(studio->document, "model.knudsen=%.17g", k ? l->listed.value[k - 1] : 0);
        SBIP_TRY(sbip_vary_problem(studio, 1, &assignment, true, &l->variants[k].problem, err));
    }
    return SBIP_OK;
}

static sbip_status add_tables(limiting *l, sbip_error *err) {
    sbip_document *document = l->studio->document;
    for (size_t part = 0; part < 2; part++) {
        sbip_column_request columns[GAPS] = {
            {"Knudsen number", &l->knudsen[part], part ? NULL : "knudsen", SBIP_ROUGH}};
        size_t count = 1;
        for (size_t g = part ? JACOBIAN : 0; g < (part ? GAPS : JACOBIAN); g++) {
            columns[count++] = (sbip_column_request){gaps[g].heading, &l->gap[g], gaps[g].key, SBIP_ROUGH};
            if (g == HELLINGER)
                columns[count++] = (sbip_column_request){"error", &l->error, "error", SBIP_ROUGH};
        }
        SBIP_TRY(
            sbip_add_table(document, part ? "linearised" : "diffusion-limit",
                           part ? "The same for the linearised problem" : "The gaps to the diffusion limit",
                           l->listed.count, columns, NULL, err));
        cblas_dcopy((int)l->listed.count, l->listed.value, 1, l->knudsen[part], 1);
    }
    return SBIP_OK;
}

/* The linearised problem, in the units of the parameters and the observations. */
typedef struct {
    sbip_gaussian gaussian;
    double *g, *jacobian, *mean, *covariance;
} linearised;

static sbip_status linearise(sbip_member *member, linearised *made, sbip_arena *arena, sbip_error *err) {
    sbip_target *target = &member->exact.target;
    const sbip_prior *prior = &member->exact.problem->prior;
    const size_t d = target->dimension;
    sbip_tangent tangent;
    SBIP_TAKE(arena, made->g, target->residuals);
    SBIP_TAKE(arena, made->jacobian, target->residuals * d);
    SBIP_TAKE(arena, made->mean, d);
    SBIP_TAKE(arena, made->covariance, 2 * d * d);
    SBIP_TRY(sbip_tangent_at(&tangent, target, NULL, arena, err));
    SBIP_TRY(sbip_gaussian_fit(&made->gaussian, target, &tangent, true, arena, err));
    sbip_gaussian_covariance(&made->gaussian, made->covariance);
    sbip_prior_mix(prior, 1, made->gaussian.mean, made->mean);
    sbip_prior_mix_covariance(prior, made->covariance, made->covariance + d * d);
    for (size_t j = 0; j < d; j++) made->mean[j] *= prior->half_width[j];
    for (size_t i = 0; i < d * d; i++)
        made->covariance[i] *= prior->half_width[i / d] * prior->half_width[i % d];
    return sbip_evaluate_jacobian(member->exact.evaluator, prior->centre, made->g, made->jacobian, err);
}

static double gap_between(size_t count, const double *a, const double *b, double (*join)(double, double)) {
    double gap = 0;
    for (size_t i = 0; i < count; i++) gap = join(gap, fabs(a[i] - b[i]));
    return gap;
}

static sbip_status compare_tangents(limiting *l, size_t k, const linearised *limit, const linearised *own,
                                    sbip_arena *arena, sbip_error *err) {
    const size_t d = l->studio->problem->prior.count, m = l->studio->problem->likelihood.observations;
    l->gap[FORWARD][k] = gap_between(m, own->g, limit->g, fmax);
    l->gap[JACOBIAN][k] = gap_between(m * d, own->jacobian, limit->jacobian, fmax);
    l->gap[MEAN][k] = gap_between(d, own->mean, limit->mean, hypot);
    l->gap[COVARIANCE][k] = gap_between(d * d, own->covariance, limit->covariance, hypot);
    /* Where the forward maps agree to rounding, as on a slab with corrected inflow, no gap has a rate. */
    const double rounding = ROUNDING * fabs(limit->g[cblas_idamax((int)m, limit->g, 1)]);
    for (size_t g = 0; g < GAPS; g++)
        l->counts[g][k] = fmax(l->gap[FORWARD][k], l->gap[JACOBIAN][k]) > rounding;
    l->counts[FORWARD][k] = l->gap[FORWARD][k] > rounding;
    return sbip_gaussian_hellinger(&limit->gaussian, &own->gaussian, &l->gap[NORMAL_HELLINGER][k], arena,
                                   err);
}

static sbip_status compare_linearised(limiting *l, sbip_family *family, sbip_error *err) {
    linearised limit, own;
    SBIP_TRY(sbip_family_open(family, l->studio, l->listed.count + 1, l->variants, false, err));
    SBIP_TRY(linearise(family->members, &limit, &family->arena, err));
    sbip_status status = SBIP_OK;
    for (size_t k = 0; status == SBIP_OK && k < l->listed.count; k++) {
        sbip_arena arena = {0};
        status = linearise(&family->members[k + 1], &own, &arena, err);
        if (status == SBIP_OK) status = compare_tangents(l, k, &limit, &own, &arena, err);
        sbip_arena_free(&arena);
    }
    return status;
}

static sbip_status compare_posteriors(limiting *l, sbip_error *err) {
    sbip_comparison comparison = {.wants_kl = true};
    SBIP_TRY(sbip_compare_posteriors(l->studio, l->listed.count + 1, l->variants, &comparison, err));
    for (size_t k = 0; k < l->listed.count; k++) {
        const sbip_distance found = comparison.distance[k];
        l->gap[HELLINGER][k] = found.hellinger;
        l->gap[KL][k] = found.kl;
        l->error[k] = found.error;
        l->counts[KL][k] = l->counts[HELLINGER][k] &= sbip_tells_a_rate(found.hellinger, found.error);
        l->counts[NORMAL_HELLINGER][k] &= sbip_tells_a_rate(l->gap[NORMAL_HELLINGER][k], 0);
    }
    return SBIP_OK;
}

static void fit_and_draw(const limiting *l) {
    sbip_document *document = l->studio->document;
    sbip_figure *figure = sbip_add_figure(
        document, "diffusion-limit",
        "The gaps between radiative transfer and diffusion. The maps are compared at the prior's mean.");
    for (size_t part = 0; part < 2; part++) {
        sbip_panel *panel = sbip_add_log_panel(figure, part ? "the linearised problem" : "the full problem",
                                               "Knudsen number", "gap to the diffusion limit");
        const char *rates = "";
        for (size_t first = part ? JACOBIAN : 0, g = first; g < (part ? GAPS : JACOBIAN); g++) {
            double clear[SBIP_MAX_LIST];
            for (size_t k = 0; k < l->listed.count; k++) clear[k] = l->counts[g][k] ? l->gap[g][k] : NAN;
            const double rate = sbip_fit_law(l->listed.count, l->listed.value, clear, NULL).slope;
            const char *label =
                sbip_say(document, "%s, rate %s", gaps[g].heading, sbip_say_rate(document, rate));
            sbip_add_value(document, SBIP_NUMBER, sbip_say(document, "rates.%s", gaps[g].key), rate);
            sbip_add_curve(panel, (sbip_curve){SBIP_MARKED_LINE, l->knudsen[part], l->gap[g], NULL, label,
                                               (unsigned)(g - first) + 1});
            rates = sbip_say(document, "%s%s%s", rates, g > first ? "; " : "", label);
        }
        sbip_add_text(document, SBIP_NOTE, part ? "Linearised" : "Rates", rates);
    }
}

/* The largest listed number from which on down every distance fits the tolerance. */
static void give_verdict(const limiting *l, double tolerance) {
    sbip_document *document = l->studio->document;
    double failing = INFINITY, largest = NAN;
    for (size_t k = 0; k < l->listed.count; k++)
        if (!(l->gap[HELLINGER][k] + l->error[k] <= tolerance)) failing = fmin(failing, l->listed.value[k]);
    for (size_t k = 0; k < l->listed.count; k++)
        if (l->listed.value[k] < failing) largest = fmax(largest, l->listed.value[k]);
    sbip_add_value(document, SBIP_NUMBER, "tolerance", tolerance);
    sbip_add_value(document, SBIP_NUMBER, "largest_knudsen", largest);
    if (isnan(l->gap[HELLINGER][0])) return;
    sbip_add_text(
        document, SBIP_NOTE, "Diffusion",
        isnan(largest)
            ? sbip_say(document, "is further than %g from the posterior even at %g", tolerance, failing)
            : sbip_say(document, "gives the posterior within %g for Knudsen numbers up to %g", tolerance,
                       largest));
}

enum { KERNELS = 2 }; /* each takes a solve */

static sbip_status add_kernels(const limiting *l, sbip_error *err) {
    sbip_studio *studio = l->studio;
    const size_t largest = cblas_idamax((int)l->listed.count, l->listed.value, 1);
    const sbip_model *models[] = {&l->variants[largest + 1].problem->model, &l->variants->problem->model};
    const char *labels[] = {sbip_say(studio->document, " at Knudsen number %.3g", l->listed.value[largest]),
                            " in the limit"};
    sbip_scene *scene;
    SBIP_TRY(models[0]->stage(models[0]->state, &scene, err));
    const sbip_status status = sbip_portray_kernels(studio->document, scene, KERNELS, models, labels,
                                                    studio->problem->prior.centre, err);
    scene->model.destroy(scene->model.state);
    studio->job.evaluator.solves += KERNELS;
    return status;
}

static sbip_status run(sbip_studio *studio, sbip_error *err) {
    limiting l = {.studio = studio};
    double tolerance;
    SBIP_TRY(sbip_require_data(studio, err));
    SBIP_TRY(sbip_read_study_tolerance(studio, &tolerance, err));
    SBIP_TRY(vary_knudsen(&l, err));
    SBIP_TRY(add_tables(&l, err));
    studio->charged += KERNELS;
    sbip_family family;
    const sbip_status status = sbip_family_explain(&family, compare_linearised(&l, &family, err), err);
    sbip_family_close(&family);
    SBIP_TRY(status);
    SBIP_TRY(compare_posteriors(&l, err));
    fit_and_draw(&l);
    give_verdict(&l, tolerance);
    return add_kernels(&l, err);
}

const sbip_study_type sbip_diffusion_limit_study = {
    {"diffusion-limit", "Whether diffusion may stand for radiative transfer", NULL},
    (const char *const[]){"knudsen", "tolerance", NULL},
    run};
