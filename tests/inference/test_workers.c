/* A costly model must keep many workers busy, and give the same digits on any number of them. */
#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "core/parallel.h"
#include "tests/inference/solve.h"

enum { THREADS = 4, PARAMETERS = 12 };

static sbip_status meet(void *barrier, size_t task, sbip_error *err) {
    (void)task, (void)err;
    pthread_barrier_wait(barrier);
    return SBIP_OK;
}

static sbip_status meet_in_the_first(void *barrier, size_t task, sbip_error *err) {
    return task ? SBIP_OK : sbip_parallel_with_help(THREADS, THREADS, meet, barrier, err);
}

/* The inner tasks end only if each has a thread of its own. */
static void idle_threads_help_with_an_inner_batch(void **state) {
    (void)state;
    if (omp_get_thread_limit() < THREADS) skip();
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, THREADS);
    alarm(60);
    assert_ok(sbip_parallel(THREADS, 2, meet_in_the_first, &barrier, &err));
    alarm(0);
    pthread_barrier_destroy(&barrier);
}

static double weight(size_t j) { return 0.5 / (double)(j * j + 1); }

/* The observation is y_1, and the QoI is exp(sum of w_j y_j) over the others. */
static sbip_status count_batch(void *batches, size_t count, const double *y, double *f, sbip_error *err) {
    (void)err;
    ++*(atomic_size_t *)batches;
    for (; count--; y += PARAMETERS, f += 2) {
        double sum = 0;
        for (size_t j = 1; j < PARAMETERS; j++) sum += weight(j) * y[j];
        f[0] = y[0];
        f[1] = exp(sum);
    }
    return SBIP_OK;
}

static run run_costly(const char *rest, size_t threads, size_t grain, atomic_size_t *batches) {
    const sbip_model model = {.version = SBIP_MODEL_VERSION,
                              .parameters = PARAMETERS,
                              .observations = 1,
                              .qois = 1,
                              .grain = grain,
                              .state = batches,
                              .solve = count_batch};
    char yaml[256];
    snprintf(yaml, sizeof yaml, "parameters: %d\n%s", PARAMETERS, rest);
    const run r = try_run(yaml, &model, &(sbip_control){.threads = threads});
    assert_int_equal(r.status, SBIP_OK);
    double mean = 1;
    for (size_t j = 1; j < PARAMETERS; j++) mean *= sinh(weight(j)) / weight(j);
    assert_near(r.result->qoi.mean[0], mean, r.result->qoi.error[0]);
    return r;
}

#define DATA "data: [0.2]\nnoise: {std: 0.3}\n"

/* With so large a grain, each batch arrives whole. */
static void batches_are_large(void **state) {
    (void)state;
    const struct {
        const char *rest;
        size_t least_mean;
    } cases[] = {{DATA "method: {tolerance: 1e-4}", 64}, {DATA "method: {type: qmc, samples: 5000}", 1000}};
    for (size_t i = 0; i < SBIP_COUNT(cases); i++) {
        atomic_size_t batches = 0;
        const run r = run_costly(cases[i].rest, 1, 10000, &batches);
        assert_true(r.result->solves >= cases[i].least_mean * batches);
        finish(r);
    }
}

static void the_digits_do_not_depend_on_the_threads(void **state) {
    (void)state;
    const char *const cases[] = {DATA, "method: {tolerance: 1e-5}", DATA "method: {type: mc, samples: 1001}",
                                 DATA "method: {type: smolyak, tolerance: 1e-2}"};
    for (size_t i = 0; i < SBIP_COUNT(cases); i++) {
        atomic_size_t batches = 0;
        const run one = run_costly(cases[i], 1, 1, &batches), many = run_costly(cases[i], 45, 1, &batches);
        assert_int_equal(one.result->solves, many.result->solves);
        assert_memory_equal(one.result->qoi.mean, many.result->qoi.mean, sizeof(double));
        assert_memory_equal(one.result->parameters.std, many.result->parameters.std,
                            PARAMETERS * sizeof(double));
        finish(one);
        finish(many);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(idle_threads_help_with_an_inner_batch),
        cmocka_unit_test(batches_are_large),
        cmocka_unit_test(the_digits_do_not_depend_on_the_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
