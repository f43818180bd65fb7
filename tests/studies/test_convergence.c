/* The convergence study: the known rates, and what it spends. */
#include <smolyak-bip/study.h>
#include <stdatomic.h>

#include "document/document.h"
#include "tests/studies/studies.h"

static void convergence_finds_the_known_rates(void **state) {
    (void)state;
    write_file("p.yaml", "model: {type: formula, observe: [exp(y1+y2/4+y3/9)], qoi: [y1^2]}\nparameters: "
                         "3\ndata: [1]\nnoise: {std: 1}\n"
                         "study: {methods: [mc, qmc, smolyak, mcmc], max_solves: 16384, repeats: 12}");
    assert_exits(0, "study", "convergence", "p.yaml", "--json");
    assert_near(number_at("methods.mc.rate"), 0.5, 0.12);
    assert_near(number_at("methods.mcmc.rate"), 0.5, 0.2);
    assert_true(number_at("methods.qmc.rate") > 0.85 && number_at("methods.smolyak.rate") > 2);
    assert_true(number_at("reference.error") < 1e-8);
    assert_near(item_at("methods.mc.solves", 8), 16384, 0);
    assert_true(json_is_null(json_at("methods.mcmc.evidence_rate")));
}

/* The trials take twice the budget, and so does the first grid. The second would take eight times. */
static void convergence_gives_up_a_reference_grid_that_sees_no_posterior(void **state) {
    (void)state;
    write_file("p.yaml", ROD "study: {methods: [smolyak], max_solves: 2048}");
    assert_exits(0, "study", "convergence", "p.yaml", "--json", "--set", "noise.std=0.002");
    assert_true(number_at("reference.error") <= 1e-3);
    assert_in_range((size_t)number_at("work.solves"), 2048, 8 * 2048);
}

static sbip_status count_solves(void *solves, size_t count, const double *y, double *f, sbip_error *error) {
    (void)error;
    *(atomic_size_t *)solves += count;
    for (size_t i = 0; i < count; i++, y += 4) f[i] = 1 / (4.5 + y[0] + y[1] + y[2] + y[3] / 2);
    return SBIP_OK;
}

/* The trials up to 512 solves take twice that, and the reference grids ten times. */
static void convergence_spares_a_costly_model_its_largest_budgets(void **state) {
    (void)state;
    atomic_size_t solves = 0;
    const sbip_model model = {.version = SBIP_MODEL_VERSION,
                              .parameters = 4,
                              .qois = 1,
                              .cost = 1e8,
                              .is_analytic = true,
                              .state = &solves,
                              .solve = count_solves};
    sbip_settings *settings;
    sbip_document *document;
    assert_ok(sbip_settings_parse("parameters: 4\nstudy: {methods: [smolyak]}", &settings, &err));
    assert_ok(sbip_study("convergence", settings, &model, NULL, &document, &err));
    assert_in_range(solves, 1024, 16 * 512);
    sbip_document_free(document);
    sbip_settings_free(settings);
}

enum { FIELD = 40 };

static sbip_status solve_field(void *solves, size_t count, const double *y, double *f, sbip_error *error) {
    (void)error;
    *(atomic_size_t *)solves += count;
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < FIELD; k++) *f++ = exp(y[i] * (double)k / FIELD);
    return SBIP_OK;
}

/* The last entry is nearly e^y, whose deviation is half its root mean square. That over sqrt(4096) is the
 * error. */
static void convergence_samples_an_interpolated_field(void **state) {
    (void)state;
    atomic_size_t solves = 0;
    const sbip_model model = {.version = SBIP_MODEL_VERSION,
                              .parameters = 1,
                              .qois = FIELD,
                              .qoi_is_field = true,
                              .cost = 1e8,
                              .is_analytic = true,
                              .state = &solves,
                              .solve = solve_field};
    sbip_settings *settings;
    sbip_document *document;
    assert_ok(sbip_settings_parse("parameters: 1\nstudy: {methods: [mc], max_solves: 4096, repeats: 32}",
                                  &settings, &err));
    assert_ok(sbip_study("convergence", settings, &model, NULL, &document, &err));
    assert_true(solves < 1000);
    const sbip_table *errors = document->tables->next;
    assert_string_equal(errors->name, "mc");
    assert_near(errors->column[errors->columns - 1].values[errors->rows - 1] * 64, 0.48, 0.2);
    sbip_document_free(document);
    sbip_settings_free(settings);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(convergence_finds_the_known_rates),
        cmocka_unit_test(convergence_gives_up_a_reference_grid_that_sees_no_posterior),
        cmocka_unit_test(convergence_spares_a_costly_model_its_largest_budgets),
        cmocka_unit_test(convergence_samples_an_interpolated_field),
    };
    return find_program() ? cmocka_run_group_tests(tests, enter_scratch, leave_scratch) : 1;
}
