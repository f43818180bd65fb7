/* Is `converged` true? Runs seeded problems with known answers, and holds the results to these promises:
 *   no run says converged with an error above its tolerance;
 *   95% of the routine problems converge at 1e-3 or looser, and with at most two parameters down to 1e-5;
 *   the median estimate is within 30 times the true error.
 * Usage: calibrate [-n COUNT] [-f FIRST] [-d DIGITS] [-s KEY=VALUE]... [-o] [-g] [-v] [-p]
 *
 * Tolerances run from 1e-2 to 10^-DIGITS.
 * -s changes the settings, -o runs each model as a user's own, of which nothing is known, and -g restates it
 * under a normal prior; these leave only the first promise. -v prints each run, and -p its problem file. */
#include <ctype.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <smolyak-bip/smolyak-bip.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "problem/problem.h"
#include "tests/calibration/trial.h"

enum { FAMILIES = GENZ_FAMILIES + POSTERIOR_FAMILIES, MOST_RUNS = 20000, MOST_SETTINGS = 8 };

/* The known answers are good to about this, so a smaller error counts as this large. */
#define TRUTH_ERROR 1e-13

typedef struct {
    size_t converged, runs;
} share;

typedef struct {
    const char *name;
    share all, loose, small;
    size_t wrong, understated;
    double ratios[MOST_RUNS]; /* estimate over true error, of the converged runs */
} tally;

typedef struct {
    size_t count, first, digits, setting_count;
    const char *settings[MOST_SETTINGS];
    bool is_own, is_normal, is_verbose, prints;
} options;

static double worse(double error, double other) { return other > error || isnan(other) ? other : error; }

static double true_error(const options *o, const trial *t, const sbip_result *result) {
    double error = fabs(result->log_evidence - t->log_evidence);
    for (size_t j = 0; !o->is_normal && t->noise > 0 && j < t->parameters; j++)
        error = worse(worse(error, fabs(result->parameters.mean[j] - t->mean[j])),
                      fabs(result->parameters.std[j] - t->std[j]) / 3);
    const double unit = hypot(t->qoi_mean, t->qoi_std);
    return worse(worse(error, fabs(result->qoi.mean[0] - t->qoi_mean) / unit),
                 fabs(result->qoi.std[0] - t->qoi_std) / unit / 3);
}

static void count_run(tally *sums, const trial *t, const sbip_result *result, double error) {
    const bool converged = result->outcome == SBIP_CONVERGED;
    share *shares[] = {&sums->all, t->is_routine && result->tolerance > 0.9e-3 ? &sums->loose : NULL,
                       t->is_routine && result->tolerance > 0.9e-5 && t->parameters <= 2 ? &sums->small
                                                                                         : NULL};
    if (converged)
        sums->ratios[sums->all.converged] = fmax(result->error, TRUTH_ERROR) / fmax(error, TRUTH_ERROR);
    sums->wrong += converged && !(error <= result->tolerance);
    sums->understated += converged && error > fmax(result->error, TRUTH_ERROR);
    for (size_t i = 0; i < 3; i++) {
        if (!shares[i]) continue;
        shares[i]->runs++;
        shares[i]->converged += converged;
    }
}

static sbip_status disguise(sbip_settings *settings, const sbip_model *model, sbip_problem **own,
                            sbip_error *err) {
    const sbip_model bare = {.version = SBIP_MODEL_VERSION,
                             .parameters = model->parameters,
                             .observations = model->observations,
                             .qois = model->qois,
                             .state = model->state,
                             .open = model->open,
                             .close = model->close,
                             .solve = model->solve};
    SBIP_TRY(sbip_settings_set(settings, "model=null", err));
    return sbip_problem_new(settings, &bare, own, err);
}

/* Under the standard normal prior, erf(y / sqrt 2) is uniform, so the evidence and the QoI stay as they are.
 */
static void restate(const trial *t, const char *yaml, FILE *restated) {
    fprintf(restated, "parameters: {count: %zu, normal: {}}\n", t->parameters);
    for (const char *next = yaml; *next;) {
        char *end;
        if (!strncmp(next, "parameters:", strlen("parameters:"))) {
            next = strchr(next, '\n') + 1;
        } else if (*next == 'y' && isdigit(next[1])) {
            fprintf(restated, t->noise > 0 ? "erf(y%lu/sqrt(2))" : "(erfc(-y%lu/sqrt(2))/2)",
                    strtoul(next + 1, &end, 10));
            next = end;
        } else {
            fputc(*next++, restated);
        }
    }
}

static sbip_status run_trial(const options *o, size_t seed, tally *family, tally *total, sbip_error *err) {
    char *yaml;
    size_t length;
    trial t = {.random = {.seed = seed}, .yaml = open_memstream(&yaml, &length)};
    if (!t.yaml) return sbip_fail(err, SBIP_FAILED, "no memory for a problem file");
    fprintf(t.yaml, "method: {tolerance: 1e-%zu}\n", 2 + below(&t, o->digits - 1));
    if (seed % FAMILIES < GENZ_FAMILIES)
        draw_genz(&t, seed % FAMILIES);
    else
        draw_posterior(&t, seed % FAMILIES - GENZ_FAMILIES);
    fclose(t.yaml);
    if (o->is_normal) {
        char *plain = yaml;
        FILE *restated = open_memstream(&yaml, &length);
        if (!restated) return sbip_fail(err, SBIP_FAILED, "no memory for a problem file");
        restate(&t, plain, restated);
        fclose(restated);
        free(plain);
    }
    if (o->prints) fputs(yaml, stdout);

    sbip_settings *settings = NULL;
    sbip_problem *problem = NULL, *own = NULL;
    sbip_result *result = NULL;
    sbip_status status = sbip_settings_parse(yaml, &settings, err);
    for (size_t i = 0; status == SBIP_OK && i < o->setting_count; i++)
        status = sbip_settings_set(settings, o->settings[i], err);
    if (status == SBIP_OK) status = sbip_problem_new(settings, NULL, &problem, err);
    if (status == SBIP_OK && o->is_own) status = disguise(settings, &problem->model, &own, err);
    if (status == SBIP_OK) status = sbip_run(own ? own : problem, NULL, &result, err);
    if (result) {
        const double error = true_error(o, &t, result);
        const bool is_wrong = status == SBIP_OK && !(error <= result->tolerance);
        family->name = t.family;
        count_run(family, &t, result, error);
        count_run(total, &t, result, error);
        if (o->is_verbose || is_wrong)
            printf("%5zu %-5s %-18s J %2zu noise %7.1e tolerance %5.0e estimate %7.1e error %7.1e solves "
                   "%8zu %s\n",
                   seed,
                   is_wrong            ? "WRONG"
                   : status == SBIP_OK ? "ok"
                                       : "stop",
                   t.family, t.parameters, t.noise, result->tolerance, result->error, error, result->solves,
                   result->route);
        fflush(stdout);
        status = SBIP_OK;
    }
    sbip_result_free(result);
    sbip_problem_free(own);
    sbip_problem_free(problem);
    sbip_settings_free(settings);
    free(yaml);
    return status;
}

static double median_ratio(tally *sums) { return gsl_stats_median(sums->ratios, 1, sums->all.converged); }

static void print_row(tally *sums) {
    printf("| %-18s | %4zu/%-4zu | %5zu | %4zu/%-4zu | %4zu/%-4zu | %8.2g | %5zu |\n", sums->name,
           sums->all.converged, sums->all.runs, sums->wrong, sums->loose.converged, sums->loose.runs,
           sums->small.converged, sums->small.runs, median_ratio(sums), sums->understated);
}

static bool nearly_all(share s) { return 100 * s.converged >= 95 * s.runs; }

int main(int argc, char **argv) {
    static tally families[FAMILIES], total = {.name = "all"};
    options o = {.count = 576, .digits = 8};
    for (int letter; (letter = getopt(argc, argv, "n:f:d:s:ogvp")) != -1;) {
        if (letter == 'n') o.count = strtoul(optarg, NULL, 10);
        if (letter == 'f') o.first = strtoul(optarg, NULL, 10);
        if (letter == 'd') o.digits = strtoul(optarg, NULL, 10);
        if (letter == 's' && o.setting_count < MOST_SETTINGS) o.settings[o.setting_count++] = optarg;
        o.is_own |= letter == 'o';
        o.is_normal |= letter == 'g';
        o.is_verbose |= letter == 'v';
        o.prints |= letter == 'p';
        if (letter == '?' || o.count > MOST_RUNS || o.digits < 2) return 2;
    }
    for (size_t seed = o.first; seed < o.first + o.count; seed++) {
        sbip_error err;
        if (run_trial(&o, seed, &families[seed % FAMILIES], &total, &err) == SBIP_OK) continue;
        fprintf(stderr, "problem %zu: %s\n", seed, err.message);
        return 1;
    }
    puts("| Family             | Converged | Wrong | Loose     | Small     | Estimate "
         "| Under |\n|---|---|---|---|---|---|---|");
    for (size_t i = 0; i < FAMILIES; i++)
        if (families[i].name) print_row(&families[i]);
    print_row(&total);
    const bool is_useful = nearly_all(total.loose) && nearly_all(total.small) && median_ratio(&total) <= 30;
    return total.wrong == 0 && (is_useful || o.setting_count || o.is_own || o.is_normal) ? 0 : 1;
}
