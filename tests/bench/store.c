/* What a store costs for each solve, as it fills and when a run is repeated. */
#include <math.h>
#include <smolyak-bip/smolyak-bip.h>
#include <sys/stat.h>

#include "tests/bench/measure.h"
#include "tests/bench/table.h"

#define STORE "solves.db"

/* Gives the number of solves that were reused. */
static double run_stored(const void *samples, void *reused) {
    char text[256];
    snprintf(text, sizeof text,
             "model: {type: formula, qoi: exp(y1*y2 + y3*y4)}\nparameters: 4\n"
             "method: {type: mc, samples: %.0f, max_solves: 1e7}\n",
             *(const double *)samples);
    sbip_error err;
    sbip_settings *settings;
    sbip_problem *problem;
    sbip_result *result;
    const double start = processor_seconds();
    require(sbip_settings_parse(text, &settings, &err), &err);
    require(sbip_settings_use_store(settings, STORE, &err), &err);
    require(sbip_problem_new(settings, NULL, &problem, &err), &err);
    require(sbip_run(problem, &(sbip_control){.threads = 1}, &result, &err), &err);
    *(double *)reused = (double)result->reused;
    sbip_result_free(result);
    sbip_problem_free(problem);
    sbip_settings_free(settings);
    return processor_seconds() - start;
}

bool bench_store(const bench_setup *setup) {
    (void)setup;
    print_heading(
        "The store",
        "Processor time of a whole Monte Carlo run of a formula in four parameters, on one thread.");
    begin_table("Solves | File | First run | Repeated | Per solve | Reused", NULL);
    const double sizes[] = {1e4, 1e5, 1e6};
    bool passed = true;
    for (const double *samples = sizes; samples < sizes + LENGTH(sizes); samples++) {
        double reused;
        struct stat about;
        const double first = measure_once(run_stored, samples, NO_LIMIT, &reused, sizeof reused).seconds,
                     again = measure_best(run_stored, samples, NO_LIMIT, &reused, sizeof reused).seconds;
        put_count(*samples);
        put_mebibytes(stat(STORE, &about) == 0 ? (double)about.st_size / 0x1p20 : NAN);
        put_seconds(first);
        put_seconds(again);
        put_text("%.1f µs", 1e6 * again / *samples);
        put_count(reused);
        end_row();
        remove(STORE);
        passed &= isfinite(first + again) && reused >= *samples;
    }
    return passed;
}
