/* Each method's error against its solves and its time. A point is a whole run, as a user would make it. */
#include <string.h>
#include <strings.h>

#include "inference/method.h"
#include "studies/convergence/trial.h"

enum { MOST_METHODS = 8, MOST_POINTS = 10, LEAST_SOLVES = 64, LEAST_FITTED = 4, REFERENCE_FACTOR = 8 };

typedef struct {
    size_t count, type[MOST_METHODS];
    size_t max_solves, repeats, points;
    bool spares_time; /* no budget was asked for, so the costly ones are left out */
} plan;

typedef struct {
    double *solves, *seconds, *error[SBIP_ERROR_KINDS];
    const char *label;
} series;

typedef struct {
    const plan *plan;
    sbip_proving_ground ground;
    const char *key, *file, *title; /* prefixes for a case; empty without cases */
    series series[MOST_METHODS];
    double *span[2], *floor; /* the ends of the reference's line: in solves, in seconds, and its height */
} contest;

static sbip_status read_plan(const sbip_studio *studio, plan *p, sbip_error *err) {
    const sbip_node methods = sbip_node_get(studio->options, "methods"),
                    solves = sbip_node_get(studio->options, "max_solves"),
                    repeats = sbip_node_get(studio->options, "repeats");
    *p = (plan){3,
                {SBIP_SMOLYAK, SBIP_QMC, SBIP_MC},
                .max_solves = studio->problem->model.cost > 0 ? 16384 : 1024,
                .repeats = 16,
                .spares_time = studio->problem->model.cost > 0 && !sbip_node_exists(solves)};
    if (sbip_node_exists(methods)) p->count = sbip_list_size(methods);
    if (p->count < 1 || p->count > MOST_METHODS)
        return sbip_node_fail(methods, err, "expected 1 to %d methods", MOST_METHODS);
    for (size_t i = 0; sbip_node_exists(methods) && i < p->count; i++) {
        SBIP_TRY(sbip_node_entry(sbip_list_item(methods, i), sbip_method_entry, &p->type[i], err));
        if (sbip_method_at(p->type[i])->approximates)
            return sbip_node_fail(sbip_list_item(methods, i), err,
                                  "is an approximation, which does not converge");
        for (size_t earlier = 0; earlier < i; earlier++)
            if (p->type[earlier] == p->type[i])
                return sbip_node_fail(sbip_list_item(methods, i), err, "is listed twice");
    }
    if (sbip_node_exists(solves))
        SBIP_TRY(sbip_node_count(solves, 2 * LEAST_SOLVES, (size_t)1 << 32, &p->max_solves, err));
    if (sbip_node_exists(repeats)) SBIP_TRY(sbip_node_count(repeats, 1, 10000, &p->repeats, err));
    while (p->points < MOST_POINTS && p->max_solves >> p->points >= LEAST_SOLVES) p->points++;
    return SBIP_OK;
}

static size_t repeats_of(const plan *p, size_t type) {
    return sbip_method_at(type)->samples ? p->repeats : 1;
}
static size_t budget_at(const plan *p, size_t point) { return p->max_solves >> (p->points - 1 - point); }

/* The points that a method gets. Those of `auto` are no budgets. */
static size_t points_of(const contest *c, size_t type) {
    const plan *p = c->plan;
    size_t points = p->points;
    while (p->spares_time && type != SBIP_AUTO && points > LEAST_FITTED &&
           !sbip_trials_are_quick(&c->ground, type, repeats_of(p, type) * budget_at(p, points - 1)))
        points--;
    return points;
}

/* `auto` plans its solves from the tolerance, so its points are tolerances. Any other method's are budgets.
 */
static sbip_method_settings settings_at(const contest *c, size_t type, size_t point) {
    const sbip_method *method = sbip_method_at(type);
    const sbip_method_settings *own = &c->ground.problem->method;
    sbip_method_settings settings = {.type = type,
                                     .tolerance = SBIP_LEAST_TOLERANCE,
                                     .rule = own->rule,
                                     .seed = own->seed,
                                     .max_solves = budget_at(c->plan, point)};
    if (method == &sbip_auto_method) {
        settings.max_solves = c->plan->max_solves;
        settings.tolerance = 0.1 * pow(fmin(c->ground.reference_error * 100, 0.1),
                                       (double)point / (double)(c->plan->points - 1));
    }
    if (method->samples && !method->lacks_evidence) settings.samples = settings.max_solves;
    return settings;
}

/* The root mean square of the errors over the repeats, and the means of the solves and the times. */
static sbip_status measure_point(contest *c, size_t type, size_t point, const series *s, sbip_error *err) {
    sbip_method_settings settings = settings_at(c, type, point);
    const size_t repeats = repeats_of(c->plan, type);
    sbip_trial total = {0}, trial;
    for (size_t r = 0; r < repeats; r++) {
        settings.seed = c->ground.problem->method.seed + (repeats > 1 ? 2 + point * repeats + r : 0);
        SBIP_TRY(sbip_run_trial(&c->ground, settings, &trial, err));
        total.solves += trial.solves;
        total.seconds += trial.seconds;
        for (size_t k = 0; k < SBIP_ERROR_KINDS; k++) total.error[k] += trial.error[k] * trial.error[k];
    }
    s->solves[point] = round(total.solves / (double)repeats);
    s->seconds[point] = total.seconds / (double)repeats;
    for (size_t k = 0; k < SBIP_ERROR_KINDS; k++) s->error[k][point] = sqrt(total.error[k] / (double)repeats);
    return SBIP_OK;
}

/* The rate of the later points that stand clear of the floor: two thirds of them, where that leaves enough.
 */
static double fit_rate(size_t count, const double *x, const double *error, double floor) {
    double xs[MOST_POINTS], ys[MOST_POINTS];
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        if (!sbip_tells_a_rate(error[i], floor)) continue;
        xs[used] = x[i];
        ys[used++] = error[i];
    }
    const size_t skipped = sbip_min(used / 3, used - sbip_min(used, LEAST_FITTED));
    return -sbip_fit_law(used - skipped, xs + skipped, ys + skipped, NULL).slope;
}

static sbip_status measure_method(contest *c, size_t index, sbip_error *err) {
    static const char *const parts[] = {"evidence_", "numerator_", "mean_", ""};
    sbip_document *document = c->ground.studio->document;
    const size_t type = c->plan->type[index], points = points_of(c, type);
    const char *name = sbip_method_entry(type)->name, *key = sbip_say(document, "%smethods.%s", c->key, name);
    series *s = &c->series[index];
    sbip_column_request columns[3 + SBIP_ERROR_KINDS] = {
        {"solves", &s->solves, sbip_say(document, "%s.solves", key), SBIP_WHOLE},
        {"seconds", &s->seconds, sbip_say(document, "%s.seconds", key), SBIP_ROUGH}};
    for (size_t k = 0; k < SBIP_ERROR_KINDS; k++)
        columns[2 + k] =
            (sbip_column_request){(const char *[]){"Z", "Z'", "means", "largest"}[k], &s->error[k],
                                  sbip_say(document, "%s.%serror", key, parts[k]), SBIP_ROUGH};
    SBIP_TRY(sbip_add_table(document, sbip_say(document, "%s%s", c->file, name),
                            *c->key ? NULL : sbip_say(document, "The relative errors of %s", name), points,
                            columns, NULL, err));
    for (size_t point = 0; point < points; point++) SBIP_TRY(measure_point(c, type, point, s, err));

    const double floor = c->ground.reference_error +
                         (sbip_method_at(type)->samples ? sbip_family_error(&c->ground.family) : 0);
    for (size_t k = 0; k < SBIP_ERROR_KINDS; k++)
        sbip_add_value(document, SBIP_NUMBER, sbip_say(document, "%s.%srate", key, parts[k]),
                       fit_rate(points, s->solves, s->error[k], floor));
    sbip_add_value(document, SBIP_NUMBER, sbip_say(document, "%s.time_rate", key),
                   fit_rate(points, s->seconds, s->error[SBIP_LARGEST_ERROR], floor));
    s->label =
        sbip_say(document, "%s, rate %s", name,
                 sbip_say_rate(document, fit_rate(points, s->solves, s->error[SBIP_LARGEST_ERROR], floor)));
    for (size_t axis = 0; axis < 2; axis++)
        for (size_t point = 0; point < points; point++) {
            c->span[axis][0] = fmin(c->span[axis][0], (axis ? s->seconds : s->solves)[point]);
            c->span[axis][1] = fmax(c->span[axis][1], (axis ? s->seconds : s->solves)[point]);
        }
    return SBIP_OK;
}

static void draw(const contest *c, sbip_figure *figure, const char *title, size_t kind, bool by_time) {
    sbip_panel *panel =
        sbip_add_log_panel(figure, title, by_time ? "seconds" : "model solves", "relative error");
    for (size_t i = 0; i < c->plan->count; i++) {
        const series *s = &c->series[i];
        const char *label =
            kind == SBIP_LARGEST_ERROR && !by_time ? s->label : sbip_method_entry(c->plan->type[i])->name;
        sbip_add_curve(panel, (sbip_curve){SBIP_MARKED_LINE, by_time ? s->seconds : s->solves, s->error[kind],
                                           NULL, label, (unsigned)i + 1});
    }
    sbip_add_curve(panel,
                   (sbip_curve){SBIP_DASHES, c->span[by_time], c->floor, NULL, "reference's error", 0});
}

static sbip_status hold_contest(contest *c, sbip_figure *figure, sbip_error *err) {
    sbip_document *document = c->ground.studio->document;
    const plan *p = c->plan;
    bool has_grid = false;
    double sampled = 0;
    for (size_t i = 0; i < p->count; i++) {
        has_grid |= p->type[i] == SBIP_SMOLYAK;
        if (sbip_method_at(p->type[i])->samples) sampled += 2 * (double)(p->max_solves * p->repeats);
    }
    const size_t grid_solves = budget_at(p, points_of(c, SBIP_SMOLYAK) - 1);
    SBIP_TRY(sbip_find_reference(&c->ground, REFERENCE_FACTOR * grid_solves, has_grid, err));
    if (c->ground.reference_error > c->ground.problem->method.tolerance)
        sbip_fail(&c->ground.studio->shortfall, SBIP_NOT_CONVERGED,
                  "the reference has an error of %.2g, above method.tolerance: raise method.max_solves",
                  c->ground.reference_error);
    if (sampled > 0) SBIP_TRY(sbip_prepare_samplers(&c->ground, sampled, err));
    SBIP_TRY(sbip_add_table(document, sbip_say(document, "%sreference", c->file), NULL, 2,
                            (sbip_column_request[]){{"solves", &c->span[0], NULL, SBIP_WHOLE},
                                                    {"seconds", &c->span[1], NULL, SBIP_ROUGH},
                                                    {"error", &c->floor, NULL, SBIP_ROUGH},
                                                    {0}},
                            NULL, err));
    c->floor[0] = c->floor[1] = c->ground.reference_error;
    const char *rates = "";
    for (size_t i = 0; i < p->count; i++) {
        SBIP_TRY(measure_method(c, i, err));
        rates = sbip_say(document, "%s%s%s", rates, i ? "; " : "", c->series[i].label);
    }
    sbip_add_value(document, SBIP_NUMBER, sbip_say(document, "%sreference.error", c->key),
                   c->ground.reference_error);
    sbip_add_value(document, SBIP_NUMBER, sbip_say(document, "%sreference.log_evidence", c->key),
                   c->ground.reference->log_evidence);
    sbip_add_text(document, SBIP_NOTE, c->title ? "Case" : "Rates",
                  sbip_say(document, "%s%s%s. The reference has an error of %.1e", c->title ? c->title : "",
                           c->title ? ": " : "", rates, c->ground.reference_error));
    if (c->ground.solve_seconds > 0)
        sbip_add_text(
            document, SBIP_NOTE, "Samplers",
            sbip_say(document,
                     "ran on an interpolant with an error of %.1e, and were charged %.2g s for each solve",
                     sbip_family_error(&c->ground.family), c->ground.solve_seconds));
    draw(c, figure, c->title, SBIP_LARGEST_ERROR, false);
    if (c->title) return SBIP_OK;
    draw(c, figure, NULL, SBIP_LARGEST_ERROR, true);
    sbip_figure *parts = sbip_add_figure(
        document, "parts", "The errors of the evidence Z, of the numerators Z', and of the posterior means.");
    for (size_t k = 0; k < SBIP_LARGEST_ERROR; k++)
        draw(c, parts, (const char *[]){"Z", "Z'", "posterior means"}[k], k, false);
    return SBIP_OK;
}

static sbip_status run_contest(contest *c, sbip_figure *figure, sbip_error *err) {
    const sbip_status status = hold_contest(c, figure, err);
    sbip_proving_ground_free(&c->ground);
    return status;
}

/* A case is a name, and the assignments that make its problem. */
static sbip_status run_case(sbip_studio *studio, const plan *p, sbip_node node, size_t index,
                            sbip_figure *figure, sbip_error *err) {
    sbip_document *document = studio->document;
    const size_t count = sbip_list_size(node);
    const char **assignments = sbip_take(&studio->arena, count, sizeof *assignments);
    SBIP_TRY(sbip_arena_check(&studio->arena, "the study", err));
    for (size_t i = 0; i < count; i++) {
        SBIP_TRY(sbip_node_text(sbip_list_item(node, i), &assignments[i], err));
        if (strncasecmp(assignments[i], "study", strlen("study")) == 0)
            return sbip_node_fail(sbip_list_item(node, i), err, "all cases share the settings under study");
    }
    contest c = {p,
                 {.studio = studio},
                 sbip_say(document, "cases.%zu.", index),
                 sbip_say(document, "case-%zu-", index + 1),
                 .title = sbip_say(document, "%s", sbip_node_key(node))};
    SBIP_TRY(sbip_vary_problem(studio, count, assignments, false, &c.ground.problem, err));
    sbip_add_text(document, SBIP_WORDS, sbip_say(document, "%sname", c.key), c.title);
    return run_contest(&c, figure, err);
}

static sbip_status run(sbip_studio *studio, sbip_error *err) {
    const sbip_node cases = sbip_node_get(studio->options, "cases");
    plan p;
    SBIP_TRY(read_plan(studio, &p, err));
    sbip_figure *figure =
        sbip_add_figure(studio->document, "convergence",
                        "The largest of the errors that a tolerance bounds. For a sampler it is the root "
                        "mean square over the repeats. "
                        "Points below twice the reference's own error are left out of the rates.");
    if (!sbip_node_exists(cases))
        return run_contest(
            &(contest){&p, {.studio = studio, .problem = studio->problem}, "", "", .title = NULL}, figure,
            err);
    if (sbip_node_kind_of(cases) != SBIP_MAP || sbip_node_size(cases) < 1 ||
        sbip_node_size(cases) > SBIP_MAX_PANELS)
        return sbip_node_fail(cases, err,
                              "expected a map from 1 to %d names to lists such as [parameters=16]",
                              SBIP_MAX_PANELS);
    for (size_t i = 0; i < sbip_node_size(cases); i++)
        SBIP_TRY(run_case(studio, &p, sbip_node_item(cases, i), i, figure, err));
    return SBIP_OK;
}

const sbip_study_type sbip_convergence_study = {
    {"convergence", "Each method's error against its solves and its time", NULL},
    (const char *const[]){"methods", "max_solves", "repeats", "cases", NULL},
    run};
