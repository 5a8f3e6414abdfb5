/*
 * A static program cannot load libcuda. So the static build carries the worker as a small dynamic
 * program and runs it from memory, and the host's own loader finds libcuda as usual.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "supervisor/live.h"
#include "worker/worker.h"

/* These are from linux/memfd.h and linux/fcntl.h, which may be older than these or absent. */
enum { MEMFD_ALLOW_SEALING = 0x2, MEMFD_EXEC = 0x10, ADD_SEALS = 1033, EVERY_SEAL = 0xf };

EMBED_FILE(worker_image, WORKER_IMAGE);

static char worker_name[] = "cuprobe-worker";

static bool write_image(int fd)
{
    for (size_t done = 0; done < worker_image_size;) {
        ssize_t size = write(fd, worker_image + done, worker_image_size - done);

        if (size <= 0)
            return false;
        done += (size_t)size;
    }
    return true;
}

static int stage_in_memory(void)
{
    int fd = (int)syscall(SYS_memfd_create, worker_name, MEMFD_ALLOW_SEALING | MEMFD_EXEC);

    /* Kernels before 6.3 know no such flag, and need none. */
    if (fd < 0 && errno == EINVAL)
        fd = (int)syscall(SYS_memfd_create, worker_name, MEMFD_ALLOW_SEALING);
    if (fd < 0 || !write_image(fd))
        return -1;
    fcntl(fd, ADD_SEALS, EVERY_SEAL);
    return fd;
}

/* The file loses its name before it gets any content, so nothing is ever left behind. */
static int stage_in_folder(const char *folder)
{
    char path[PATH_MAX];

    if (!folder || snprintf(path, sizeof path, "%s/cuprobe-XXXXXX", folder) >= (int)sizeof path)
        return -1;

    int writer = mkstemp(path);
    if (writer < 0)
        return -1;

    /* The kernel runs no file that is open for writing. */
    int reader = open(path, O_RDONLY);
    unlink(path);
    bool staged = write_image(writer) && fchmod(writer, S_IRUSR | S_IXUSR) == 0;
    close(writer);
    return staged ? reader : -1;
}

static _Noreturn void give_up(const char *reason, int error)
{
    dprintf(STDERR_FILENO, "%s (%s)", reason, strerror(error));
    _exit(127);
}

/* The descriptor stays open across the exec, because qemu's binfmt handler reopens it. */
static void try_exec(int fd, const struct launch *launch)
{
    if (fd < 0 || dup2(fd, WORKER_IMAGE_FD) < 0)
        return;
    if (fd != WORKER_IMAGE_FD)
        close(fd);
    fexecve(WORKER_IMAGE_FD, (char *[]){worker_name, launch->libcuda, NULL}, environ);
    if (errno == ENOENT)
        give_up("this system has no glibc loader", errno);
}

void launch_worker(const void *argument)
{
    const struct launch *launch = argument;
    const char *const folders[] = {getenv("TMPDIR"), getenv("XDG_RUNTIME_DIR"), "/tmp", "/var/tmp",
                                   "/dev/shm"};
    int query[2];

    _Static_assert(sizeof launch->query <= PIPE_BUF, "the write below must not block");
    if (pipe2(query, O_CLOEXEC) != 0 || write(query[1], &launch->query, sizeof launch->query) < 0 ||
        dup2(query[0], WORKER_QUERY_FD) < 0)
        give_up("there is no pipe for its query", errno);

    if (!launch->avoid_memfd)
        try_exec(stage_in_memory(), launch);
    for (size_t i = 0; i < COUNT(folders); i++)
        try_exec(stage_in_folder(folders[i]), launch);
    give_up("this system does not allow it to run from memory or from a temporary file", errno);
}
