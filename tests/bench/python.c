#include "tests/bench/python.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static bool interpret(const char *python, const char *first, const char *second, int output) {
    fflush(stdout);
    const pid_t child = fork();
    if (child == 0) {
        dup2(output, STDOUT_FILENO);
        execlp(python, python, first, second, (char *)NULL);
        _exit(EXIT_FAILURE);
    }
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

bool python_has(const bench_setup *setup, const char *module) {
    char program[128];
    snprintf(program, sizeof program, "try: import %s\nexcept ImportError: raise SystemExit(1)", module);
    const bool found = interpret(setup->python, "-c", program, STDERR_FILENO);
    if (!found) printf("\nThe baseline is left out, since `%s` cannot import %s.\n", setup->python, module);
    return found;
}

void python_run(const bench_setup *setup, const char *script, const char *argument, size_t count,
                double *values) {
    char path[PATH_MAX], word[64];
    snprintf(path, sizeof path, "%s/%s", setup->folder, script);
    FILE *output = tmpfile();
    const bool ran =
        output && interpret(setup->python, path, argument, fileno(output)) && fseek(output, 0, SEEK_SET) == 0;
    for (size_t i = 0; i < count; i++)
        values[i] = ran && fscanf(output, "%63s", word) == 1 ? strtod(word, NULL) : NAN;
    if (output) fclose(output);
}
