/* A temporary working folder for a group of tests, and helpers to fill it. */
#ifndef SBIP_TESTS_SCRATCH_H
#define SBIP_TESTS_SCRATCH_H

#include <ftw.h>
#include <locale.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support.h"

static inline int enter_scratch(void **state) {
    char *folder = NULL;
    const char *base = getenv("TMPDIR");
    if (asprintf(&folder, "%s/smolyak-bip-XXXXXX", base ? base : "/tmp") < 0) return -1;
    *state = folder;
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static inline int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place) {
    (void)about;
    (void)kind;
    (void)place;
    return remove(path);
}

static inline int leave_scratch(void **state) {
    if (!*state) return 0;
    const int outcome = chdir("/") || nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return outcome;
}

static inline void write_bytes(const char *path, const char *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

static inline void write_file(const char *path, const char *chars) {
    write_bytes(path, chars, strlen(chars));
}

/* Builds a locale with a decimal comma in the folder, and switches to it until the next setlocale. */
static inline void use_decimal_commas(const char *folder) {
    write_file("characters", "<code_set_name> COMMA\nCHARMAP\n<U002C> \\x2c\nEND CHARMAP\n");
    write_file("numbers",
               "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \"\"\ngrouping -1\nEND LC_NUMERIC\n");
    const char *const command[] = {"localedef", "--quiet",   "-c",      "-f", "./characters",
                                   "-i",        "./numbers", "./comma", NULL};
    pid_t child = 0;
    assert_int_equal(posix_spawnp(&child, command[0], NULL, NULL, (char *const *)command, environ), 0);
    assert_int_equal(waitpid(child, NULL, 0), child);
    setenv("LOCPATH", folder, 1);
    assert_non_null(setlocale(LC_NUMERIC, "comma"));
    assert_string_equal(localeconv()->decimal_point, ",");
}

#endif
