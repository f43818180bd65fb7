/* Digits, plain text, and results that are hard to print. */
#include <jansson.h>

#include "report/digits.h"
#include "tests/scratch.h"

static void digits_keep_step_with_the_error(void **state) {
    (void)state;
    assert_string_equal(sbip_show_within(1.23456789, 3.2e-4).text, "1.23457");
    assert_string_equal(sbip_show_within(-1234.5678, 25).text, "-1235");
    assert_string_equal(sbip_show_within(1.23456789e-9, 2e-12).text, "1.2346e-09");
    assert_string_equal(sbip_show_within(123456789, 3e5).text, "1.2346e+08");
    assert_string_equal(sbip_show_within(-1e-17, 1e-6).text, "0");
    assert_string_equal(sbip_show_within(1.0 / 3, 1e-300).text, "0.33333333333333");
    assert_string_equal(sbip_show_within(1.0 / 3, NAN).text, "0.3333333333");
    assert_string_equal(sbip_show_within(NAN, 1).text, "-");
    assert_string_equal(sbip_show_count(1002003).text, "1,002,003");
}

static void the_evidence_is_shown_beyond_the_range_of_doubles(void **state) {
    (void)state;
    /* 5000 / log(10) = 2171.4724095..., and 10^0.5275905 = 3.36969... */
    assert_string_equal(sbip_show_exp(-5000, 1e-3).text, "3.3697e-2172");
    assert_string_equal(sbip_show_exp(-1000 * M_LN10 - 1e-9, 1e-2).text, "1.000e-1000");
    assert_string_equal(sbip_show_exp(log(0.125), 1e-2).text, "0.1250");
    assert_string_equal(sbip_show_exp(-1e18, 1).text, "exp(-1.0000000000000e+18)");
}

static void plain_text_has_no_escapes(void **state) {
    (void)state;
    char text[] = "\x1B[2Jd\xC3\xA9j\xC3\xA0\n\xC2\x9B|\xED\xA0\x80|\xF0\x9F\x99\x82|\xE2\x82";
    sbip_make_plain(text);
    assert_string_equal(text, "?[2Jd\xC3\xA9j\xC3\xA0 ?\?|??\?|\xF0\x9F\x99\x82|??");
}

enum { PARAMETERS = 40, BEST_INFORMED = 33 };

/* Z underflows, the second QoI is unknown, and one late parameter is far better informed than the rest. */
static sbip_result awkward_result(void) {
    static double mean[PARAMETERS], std[PARAMETERS], prior_std[PARAMETERS], qoi[] = {-1e200, NAN};
    static const char *const names[] = {"flux\x1B[0m", "\"heat\""};
    for (size_t j = 0; j < PARAMETERS; j++) {
        mean[j] = 1 / (3 + (double)j);
        std[j] = j == BEST_INFORMED ? 0.01 : 0.5;
        prior_std[j] = 0.5;
    }
    return (sbip_result){.outcome = SBIP_UNCONVERGED,
                         .method = "auto",
                         .advice = "raise max_solves",
                         .tolerance = 1e-3,
                         .error = 0.1,
                         .has_data = true,
                         .log_evidence = -1000,
                         .log_evidence_error = 0.1,
                         .parameters = {.count = PARAMETERS, .mean = mean, .std = std},
                         .qoi = {.count = 2, .names = names, .mean = qoi},
                         .prior_std = prior_std,
                         .misfit = 60,
                         .misfit_expected = 3,
                         .misfit_probability = 6e-13};
}

/* The caller frees the text. */
static char *written(const sbip_result *result, sbip_format format) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    assert_ok(sbip_result_write(result, format, stream, &err));
    fclose(stream);
    return text;
}

static void text_fits_a_screen_and_warns(void **state) {
    (void)state;
    const sbip_result result = awkward_result();
    char *text = written(&result, SBIP_TEXT);
    static const char *const parts[] = {"NOT CONVERGED", "raise max_solves", "e-435", "\ny34 ",
                                        "32 more",       "WARNING",          "flux?"};
    for (size_t i = 0; i < SBIP_COUNT(parts); i++) assert_contains(text, parts[i]);
    size_t lines = 0;
    for (const char *line = text; *line; line += strcspn(line, "\n") + 1, lines++)
        assert_in_range(strcspn(line, "\n"), 0, 80);
    assert_in_range(lines, 20, 30);
    free(text);
}

static void json_keeps_every_digit_and_has_no_nan(void **state) {
    (void)state;
    const sbip_result result = awkward_result();
    char *text = written(&result, SBIP_JSON);
    json_t *json = json_loads(text, 0, NULL);
    double evidence = NAN, mean = NAN, numerator = NAN;
    const char *status = "";
    assert_int_equal(json_unpack(json, "{ss sf s{s[f] sn sn} s{s[fn!]} s{sn}}", "status", &status, "evidence",
                                 &evidence, "parameters", "mean", &mean, "map", "covariance", "qoi",
                                 "numerator", &numerator, "checks", "well_posed"),
                     0);
    assert_string_equal(status, "not-converged");
    assert_near(evidence, 0, 0);
    assert_near(mean, 1.0 / 3, 0);
    assert_near(numerator / (-1e200 * exp(-500) * exp(-500)), 1, 1e-12);
    json_decref(json);
    free(text);
}

static void reports_do_not_depend_on_the_locale(void **state) {
    const sbip_result result = awkward_result();
    char *plain[] = {written(&result, SBIP_TEXT), written(&result, SBIP_JSON)};
    use_decimal_commas(*state);
    char *local[] = {written(&result, SBIP_TEXT), written(&result, SBIP_JSON)};
    setlocale(LC_NUMERIC, "C");
    for (size_t i = 0; i < 2; i++) {
        assert_string_equal(local[i], plain[i]);
        free(local[i]);
        free(plain[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(digits_keep_step_with_the_error),
        cmocka_unit_test(the_evidence_is_shown_beyond_the_range_of_doubles),
        cmocka_unit_test(plain_text_has_no_escapes),
        cmocka_unit_test(text_fits_a_screen_and_warns),
        cmocka_unit_test(json_keeps_every_digit_and_has_no_nan),
        cmocka_unit_test(reports_do_not_depend_on_the_locale),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
