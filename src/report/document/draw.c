/* gnuplot does not report a failed write, so it is never given a file: the image comes through a pipe. */
#include "report/document/draw.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "input/file.h"

/* Gives 0 or an error number. */
static int start_gnuplot(const char *folder, const char *script, int output, pid_t *child) {
    const char *const command[] = {"gnuplot", "--default-settings", "-e", "piped=1", script, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addchdir_np(&actions, folder);
    const int fault = posix_spawnp(child, *command, &actions, NULL, (char *const *)command, environ);
    posix_spawn_file_actions_destroy(&actions);
    return fault;
}

static sbip_status cannot_start(int fault, sbip_error *err) {
    return sbip_fail(err, SBIP_FAILED, "cannot start gnuplot: %s", strerror(fault));
}

sbip_status sbip_draw(const char *folder, const char *script, sbip_arena *arena, const char **image,
                      sbip_error *err) {
    *image = NULL;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return cannot_start(errno, err);
    pid_t child = 0;
    const int fault = start_gnuplot(folder, script, ends[1], &child);
    close(ends[1]);
    sbip_file drawn;
    const sbip_status status = sbip_file_read_open(ends[0], "gnuplot's image", arena, &drawn, err);
    close(ends[0]);
    if (fault) return fault == ENOENT ? SBIP_OK : cannot_start(fault, err);
    int outcome = 0;
    const bool has_succeeded = waitpid(child, &outcome, 0) == child && outcome == 0;
    if (status != SBIP_OK) return SBIP_FAILED;
    if (!has_succeeded)
        return sbip_fail(err, SBIP_FAILED, "gnuplot failed; `gnuplot %s` in the output's folder shows why",
                         script);
    *image = drawn.next;
    return SBIP_OK;
}
