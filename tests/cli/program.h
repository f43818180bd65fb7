/* Runs the real program in the scratch folder, and collects what it writes. */
#ifndef SBIP_TESTS_CLI_PROGRAM_H
#define SBIP_TESTS_CLI_PROGRAM_H

#include <fcntl.h>
#include <jansson.h>
#include <limits.h>

#include "tests/scratch.h"

/* The streams of the last run that ended. */
static struct {
    char out[1 << 20], err[1 << 14];
    json_t *json; /* `out` parsed, or NULL */
} last;

static char program[PATH_MAX];

/* The tests start in the build folder. */
static inline bool find_program(void) { return realpath("smolyak-bip", program) != NULL; }

#define ARGUMENTS(...) ((const char *const[]){program, __VA_ARGS__, NULL})

/* Takes over the descriptors; -1 sends that stream to a file, for `finish` to read. */
static inline pid_t start(const char *const *arguments, int out, int err) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "out", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "err", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (out >= 0) posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
    if (err >= 0) posix_spawn_file_actions_adddup2(&actions, err, STDERR_FILENO);
    pid_t child = 0;
    assert_int_equal(posix_spawn(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    if (out >= 0) close(out);
    if (err >= 0) close(err);
    return child;
}

static inline void read_file(const char *path, char *text, size_t size) {
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    text[fread(text, 1, size - 1, file)] = '\0';
    fclose(file);
}

/* The exit status, or minus the signal that killed it. */
static inline int finish(pid_t child) {
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    read_file("out", last.out, sizeof last.out);
    read_file("err", last.err, sizeof last.err);
    json_decref(last.json);
    last.json = json_loads(last.out, JSON_DECODE_INT_AS_REAL, NULL);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

static inline void expect_exit(pid_t child, int want) {
    const int got = finish(child);
    if (got != want) fail_msg("exit status %d, not %d: %s", got, want, last.err);
}

#define assert_exits(status, ...) expect_exit(start(ARGUMENTS(__VA_ARGS__), -1, -1), status)

/* The value at a path such as "qoi.mean.0" in the last output. */
static inline json_t *json_at(const char *path) {
    json_t *value = last.json;
    for (const char *step = path; *step; step += *step == '.') {
        const size_t length = strcspn(step, ".");
        char key[64];
        snprintf(key, sizeof key, "%.*s", (int)length, step);
        value = json_is_array(value) ? json_array_get(value, strtoul(key, NULL, 10))
                                     : json_object_get(value, key);
        step += length;
    }
    if (!value) fail_msg("%s is not in %s", path, last.out);
    return value;
}

static inline double number_at(const char *path) {
    return json_is_number(json_at(path)) ? json_number_value(json_at(path)) : NAN;
}

#endif
