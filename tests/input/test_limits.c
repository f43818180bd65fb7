/* Sizes past a limit or past the memory are refused, with the size that was asked for. */
#include <sys/resource.h>
#include <sys/stat.h>

#include "core/arena.h"
#include "core/cgroup.h"
#include "tests/input/limited.h"

/* AddressSanitizer maps terabytes, so it cannot start under ulimit -v or -d. */
#if defined __SANITIZE_ADDRESS__
#define MAPS_TERABYTES
#elif defined __has_feature
#if __has_feature(address_sanitizer)
#define MAPS_TERABYTES
#endif
#endif

/* Linux does not enforce ulimit -m, so only the program's own count keeps to it, as it must to a cgroup's
 * limit. */
#define CAPPED(...) LIMITED("-m 204800", __VA_ARGS__)

enum { MEBIBYTE = 1 << 20 };

static int set_up(void **state) {
    if (!find_program() || enter_scratch(state) != 0) return -1;
    write_file("rod.yaml",
               "model: {type: diffusion, domain: interval, cells: 8, source: 1, observe: {integrals: [1]},\n"
               "        coefficient: {mean: 1, modes: 0.5*sin(j*x1)/j^2}}\n"
               "parameters: 4\ndata: [0.08]\nnoise: {std: 0.01}\n");
    write_file("rte.yaml", "model: {type: rte, domain: square, cells: 4, knudsen: 1, scattering: 1, sources: "
                           "[1], detectors: [1]}\n"
                           "parameters: 1\n");
    write_file("vast.mtx", "%%MatrixMarket matrix coordinate real general\n100000000 100000000 0\n");
    write_file("long.csv", "");
    write_file("longer.csv", "");
    return truncate("long.csv", 300 * MEBIBYTE) || truncate("longer.csv", (off_t)5000 * MEBIBYTE);
}

#define ROD(setting) CAPPED("rod.yaml", "--set", setting)

static void what_is_too_large_is_refused_with_its_size(void **state) {
    (void)state;
    const struct {
        const char *const *arguments;
        int status;
        const char *part;
    } cases[] = {
        {CAPPED("long.csv"), 2, "314572800 bytes, and the limit is 64 MiB"},
        {ROD("data=longer.csv"), 2, "5242880000 bytes, and the limit is 4 GiB"},
        {ROD("data=long.csv"), 1, "another 300 MiB were asked for, and ulimit -m allows 200 MiB"},
        {ROD("data=vast.mtx"), 2, "this is 100000000 x 100000000"},
        {ROD("model={type: linear-system, mean: vast.mtx, modes: [1], rhs: 1}"), 1, "another 763 MiB"},
        {ROD("parameters=10001"), 2, "1 to 10000, not '10001'"},
        {ROD("model.cells=1e12"), 2, "1e+12 cells need at least 218 TiB"},
        {ROD("model.cells=1e6"), 2,
         "1e+06 cells need at least 229 MiB of memory, and ulimit -m allows 200 MiB"},
        {ROD("model.gauss_points=21"), 2, "1 to 20, not '21'"},
        {ROD("model.time={initial: 0, steps: 1e8, at: [1]}"), 2, "1 to 10000000, not '1e8'"},
        {ROD("method.level=18"), 2, "level 18 is past the limit of 17"},
        {ROD("method={type: mc, samples: 1e11}"), 2, "17179869184, not '1e11'"},
        {CAPPED("rte.yaml", "--set", "model.angles=513"), 2, "2 to 512, not '513'"},
        {CAPPED("rte.yaml", "--set", "model.cells=100000"), 2, "100000 cells a side need at least"},
        {CAPPED("grid", "--dimension", "20", "--level", "8"), 2, "level 8 in 20 dimensions"},
        {CAPPED("rod.yaml", "--threads", "4097"), 2, "1 to 4096, not '4097'"},
    };
    for (size_t i = 0; i < SBIP_COUNT(cases); i++) {
        expect_exit(start(cases[i].arguments, -1, -1), cases[i].status);
        assert_contains(last.err, cases[i].part);
    }
    expect_exit(start(CAPPED("rod.yaml"), -1, -1), 0);
}

static void requests_that_fit_alone_are_refused_together(void **state) {
    (void)state;
    struct rlimit earlier;
    assert_int_equal(getrlimit(RLIMIT_RSS, &earlier), 0);
    assert_int_equal(setrlimit(RLIMIT_RSS, &(struct rlimit){400 * MEBIBYTE, earlier.rlim_max}), 0);
    sbip_arena first = {0}, second = {0};
    sbip_book(&first, 250 * MEBIBYTE);
    assert_ok(sbip_arena_check(&first, "the first", &err));
    assert_null(sbip_take(&second, 150, MEBIBYTE));
    assert_fails(sbip_arena_check(&second, "the second", &err), SBIP_FAILED, "the second: another 150 MiB");
    sbip_arena_free(&second);

    char *array = NULL;
    size_t size = 0;
    while (sbip_arena_check(&second, "", NULL) == SBIP_OK) SBIP_RESERVE(&second, array, size += MEBIBYTE);
    assert_in_range(size, 64 * MEBIBYTE, 150 * MEBIBYTE);
    sbip_arena_free(&first);
    sbip_arena_free(&second);
    assert_null(sbip_take(&first, SIZE_MAX / 2 + 2, 2));
    sbip_book(&second, 150 * MEBIBYTE);
    assert_ok(sbip_arena_check(&second, "what is free again", &err));
    sbip_arena_free(&second);
    assert_int_equal(setrlimit(RLIMIT_RSS, &earlier), 0);
}

/* All else fits in half of the limit, and the factor alone would pass it. */
static void a_sparse_factor_keeps_to_the_limit(void **state) {
    (void)state;
    assert_exits_under("-m 120000", 1, "forward", "rod.yaml", "--set", "model.domain=cube", "--set",
                       "model.cells=26", "--set", "model.reaction=-200", "--set", "model.coefficient=1");
#ifndef MAPS_TERABYTES
    assert_contains(last.err, "no memory for a sparse");
#endif
    assert_contains(last.err, "no memory");
}

static void the_tightest_cgroup_binds(void **state) {
    (void)state;
    static const char *const folders[] = {"fs", "fs/job", "fs/job/step", "fs/memory"};
    for (size_t i = 0; i < SBIP_COUNT(folders); i++) assert_int_equal(mkdir(folders[i], 0700), 0);
    write_file("fs/job/memory.max", "3000\n");
    write_file("fs/job/step/memory.max", "max\n");
    write_file("fs/memory/memory.limit_in_bytes", "2000\n");
    write_file("version-2", "0::/job/step\n");
    write_file("version-1", "5:cpu,cpuacct:/job\n4:memory:/docker/unseen\n0::/\n");
    write_file("free", "0::/\n");
    assert_near(sbip_cgroup_limit("version-2", "fs"), 3000, 0);
    assert_near(sbip_cgroup_limit("version-1", "fs"), 2000, 0);
    assert_true(isinf(sbip_cgroup_limit("free", "fs")) && isinf(sbip_cgroup_limit("absent", "fs")));
}

#ifndef MAPS_TERABYTES
static void a_limit_on_addresses_never_hangs_and_keeps_the_digits(void **state) {
    (void)state;
    assert_exits(0, "rod.yaml", "--json");
    char *unlimited = strdup(last.out);
    const char *const *const enough[] = {LIMITED("-v 400000", "rod.yaml", "--json", "--threads", "64"),
                                         LIMITED("-v 4000000", "rod.yaml", "--json", "--threads", "64"),
                                         LIMITED("-d 200000", "rod.yaml", "--json")};
    for (size_t i = 0; i < SBIP_COUNT(enough); i++) {
        expect_exit(start(enough[i], -1, -1), 0);
        assert_string_equal(last.out, unlimited);
    }
    free(unlimited);
    assert_exits_under("-d 100000", 0, "--version");
    assert_exits_under("-d 100000", 1, "rod.yaml");
    assert_contains(last.err, "OpenBLAS: another 128 MiB were asked for, and ulimit -d allows 97.7 MiB");
    assert_exits_under("-v 400000", 1, "rod.yaml", "--set", "model.cells=1.5e6");
    assert_contains(last.err, "were asked for, and ulimit -v allows 391 MiB");
}

static void a_users_model_gets_the_users_environment(void **state) {
    (void)state;
    write_file("own.yaml", "model:\n  type: command\n  run: [sh, -c, 'while read -r y; do echo "
                           "${OPENBLAS_NUM_THREADS-5}; done']\n"
                           "parameters: 1\n");
    unsetenv("OPENBLAS_NUM_THREADS");
    assert_exits_under("-v 400000", 0, "forward", "own.yaml", "--json");
    assert_near(number_at("qoi.0"), 5, 0);
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_too_large_is_refused_with_its_size),
        cmocka_unit_test(requests_that_fit_alone_are_refused_together),
        cmocka_unit_test(a_sparse_factor_keeps_to_the_limit),
        cmocka_unit_test(the_tightest_cgroup_binds),
#ifndef MAPS_TERABYTES
        cmocka_unit_test(a_limit_on_addresses_never_hangs_and_keeps_the_digits),
        cmocka_unit_test(a_users_model_gets_the_users_environment),
#endif
    };
    return cmocka_run_group_tests(tests, set_up, leave_scratch);
}
