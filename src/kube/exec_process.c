#include "exec.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TICK_MS = 20 };

/* Our threads block every signal and ignore SIGPIPE, and libcurl's sockets stay open across exec:
 * the program inherits none of that. Returns 0 or an errno. */
static int spawn(char *const *arguments, char *const *environment, int output, pid_t *child)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    /* Without the first, the program would print its credential on our own output. */
    kf_need_memory(
        posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO) == 0 &&
        posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0) == 0 &&
        posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0) == 0 &&
        posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1) == 0);

    sigset_t none;
    sigset_t all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);

    int cause = posix_spawnp(child, arguments[0], &files, &attributes, arguments, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return cause;
}

/* Reads what is there. At the end of the output it makes poll skip the pipe. */
static kf_err *drain(struct pollfd *pipe, int wait_ms, kf_buf *output)
{
    enum { STEP = 4096 };
    for (; poll(pipe, 1, wait_ms) > 0; wait_ms = 0) {
        ssize_t count = read(pipe->fd, kf_buf_extend(output, STEP), STEP);
        kf_buf_truncate(output, output->len - STEP + (size_t)KF_MAX(count, 0));
        pipe->fd = count > 0 ? pipe->fd : -1;
        if (output->len > KF_EXEC_OUTPUT_LIMIT) {
            return kf_fail(KF_INVALID, "printed more than the limit of %zu KiB",
                           KF_EXEC_OUTPUT_LIMIT / KF_KIB);
        }
    }
    return NULL;
}

/* Leaves it unreaped, so that its id cannot go to another process. */
static bool has_ended(pid_t child)
{
    siginfo_t info = { 0 };
    return waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

/* The program's end counts, not the pipe's, which a daemon that it started may hold open. */
static kf_err *collect(pid_t child, int from, int64_t deadline, const kf_clock *clock,
                       const kf_cancel *cancel, kf_buf *output)
{
    struct pollfd pipe = { .fd = from, .events = POLLIN };
    while (!has_ended(child)) {
        if (kf_cancel_fired(cancel)) {
            return kf_fail(KF_CANCELLED, "cancelled");
        }
        if (clock->now(clock) >= deadline) {
            return kf_fail(KF_UNAVAILABLE, "ran past the limit of %d s",
                           (int)(KF_EXEC_TIMEOUT / KF_SECOND));
        }
        KF_CHECK(drain(&pipe, TICK_MS, output));
    }
    return drain(&pipe, 0, output);
}

static kf_err *judge(int status)
{
    if (WIFSIGNALED(status)) {
        return kf_fail(KF_UNAVAILABLE, "was ended by signal %d", WTERMSIG(status));
    }
    if (WEXITSTATUS(status) != 0) {
        return kf_fail(KF_UNAVAILABLE, "exited with status %d; run it by hand to see its message",
                       WEXITSTATUS(status));
    }
    return NULL;
}

kf_err *kf_exec_run(char *const *arguments, char *const *environment, const kf_clock *clock,
                    kf_cancel *cancel, kf_buf *output)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        return kf_fail(KF_UNAVAILABLE, "cannot make a pipe: %s", strerror(errno));
    }
    int64_t deadline = clock->now(clock) + KF_EXEC_TIMEOUT;
    pid_t child = 0;
    int cause = spawn(arguments, environment, ends[1], &child);
    close(ends[1]);
    if (cause != 0) {
        close(ends[0]);
        return kf_fail(cause == ENOENT ? KF_NOT_FOUND : KF_INVALID, "cannot be run: %s",
                       strerror(cause));
    }
    kf_err *err = collect(child, ends[0], deadline, clock, cancel, output);
    if (err != NULL) {
        kill(-child, SIGKILL);
    }
    close(ends[0]);
    int status = 0;
    waitpid(child, &status, 0);
    return err ? err : judge(status);
}
