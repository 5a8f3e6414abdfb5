#include "output/outfile.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/die.h"
#include "base/str.h"
#include "base/strbuf.h"
#include "base/unicode.h"

enum {
    MOST_LINKS = 40,
    LEAST_TIME_MS = 500, /* to write of a hang, which has used up the deadline */
};

static const char *cannot_write(const char *path, int error)
{
    return arena_printf("cannot write to %s: %s", or_else(path, "stdout"), strerror(error));
}

/* The file to replace, which for a link is its target; or NULL if it must be written in place. */
static const char *file_to_replace(const char *path)
{
    char target[PATH_MAX];
    struct stat file;

    for (int links = 0; links < MOST_LINKS; links++) {
        /* These name a descriptor, even when a regular file is behind it. */
        if (starts_with(path, "/proc/") || starts_with(path, "/dev/fd/") ||
            starts_with(path, "/dev/std"))
            return NULL;

        ssize_t length = readlink(path, target, sizeof target);
        if (length <= 0)
            return stat(path, &file) != 0 || S_ISREG(file.st_mode) ? path : NULL;
        path = arena_printf("%s%.*s", *target == '/' ? "" : arena_printf("%s/", folder_of(path)),
                            (int)length, target);
    }
    return NULL;
}

const char *outfile_check(const char *path)
{
    const char *file = path ? file_to_replace(path) : NULL;
    struct stat info;

    if (path && stat(path, &info) == 0 && S_ISDIR(info.st_mode))
        return cannot_write(path, EISDIR);
    return file && access(arena_printf("%s/.", folder_of(file)), W_OK) != 0
               ? cannot_write(path, errno)
               : NULL;
}

bool outfile_would_replace(const char *path, const char *input)
{
    struct stat a, b;

    return stat(path, &a) == 0 && S_ISREG(a.st_mode) &&
           (streq(input, "-") ? fstat(STDIN_FILENO, &b) : stat(input, &b)) == 0 &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* Those of the file that is being replaced, or those that a redirection would give. */
static bool set_owner_and_mode(int fd, const char *path)
{
    mode_t mask = umask(0);
    struct stat old, new;

    umask(mask);
    if (stat(path, &old) != 0) {
        fchmod(fd, 0666 & ~mask);
        return true;
    }
    if (fstat(fd, &new) != 0 || ((new.st_uid != old.st_uid || new.st_gid != old.st_gid) &&
                                 fchown(fd, old.st_uid, old.st_gid) != 0))
        return false;
    fchmod(fd, old.st_mode & 0777);
    return true;
}

/* For the handler of SIGALRM. */
static const struct outfile *volatile open_file;
static const char *volatile timeout_message;

static void on_deadline(int number)
{
    (void)number;
    if (open_file->temporary)
        unlink(open_file->temporary);
    while (write(STDERR_FILENO, timeout_message, strlen(timeout_message)) < 0 && errno == EINTR)
        continue;
    _exit(exit_code(STATUS_HUNG));
}

/* Opening a FIFO and writing to it block, and only a signal ends that. */
static void set_alarm(const struct outfile *outfile, int64_t deadline)
{
    int64_t ms = MAX(deadline - now_ms(), LEAST_TIME_MS);
    sigset_t alarm;

    open_file = outfile;
    timeout_message =
        arena_printf("cuprobe: timeout: %s did not accept the output by the deadline\n",
                     printable(outfile->path));
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    sigprocmask(SIG_UNBLOCK, &alarm, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_deadline}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {ms / 1000, ms % 1000 * 1000}}, NULL);
}

static FILE *open_temporary(struct outfile *outfile)
{
    sigset_t all;

    /* A signal waits for the rename, so that it cannot leave the temporary file behind. */
    sigfillset(&all);
    sigdelset(&all, SIGALRM);
    sigprocmask(SIG_BLOCK, &all, &outfile->mask);
    outfile->temporary = arena_printf("%s/.cuprobe-XXXXXX", folder_of(outfile->path));

    int fd = mkstemp(outfile->temporary);
    if (fd < 0)
        return NULL;
    if (set_owner_and_mode(fd, outfile->path))
        return fdopen(fd, "w");

    /* Only root can give a file away. Writing in place keeps the owner. */
    close(fd);
    unlink(outfile->temporary);
    outfile->temporary = NULL;
    sigprocmask(SIG_SETMASK, &outfile->mask, NULL);
    return fopen(outfile->path, "w");
}

const char *outfile_open(struct outfile *outfile, const char *path, int64_t deadline)
{
    const char *file = path ? file_to_replace(path) : NULL;

    *outfile = (struct outfile){.path = or_else(file, path)};
    if (path && deadline != NEVER)
        set_alarm(outfile, deadline);
    outfile->out = file ? open_temporary(outfile) : path ? fopen(path, "a") : stdout;
    if (outfile->out)
        return NULL;

    const char *error = cannot_write(path, errno);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    return error;
}

const char *outfile_close(struct outfile *outfile)
{
    /* An earlier write may have failed and left nothing to flush, but errno still says why. */
    int error = fflush(outfile->out) != 0 || ferror(outfile->out) ? (errno ? errno : EIO) : 0;

    if (fclose(outfile->out) != 0 && !error)
        error = errno;
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    if (outfile->temporary) {
        if (!error && rename(outfile->temporary, outfile->path) != 0)
            error = errno;
        if (error)
            unlink(outfile->temporary);
        sigprocmask(SIG_SETMASK, &outfile->mask, NULL);
    }
    return error ? cannot_write(outfile->path, error) : NULL;
}

void outfile_remove(const char *path)
{
    const char *file = file_to_replace(path);

    if (file)
        unlink(file);
}

static const char *failure_file, *failure_text;

void outfile_prepare_failure(const char *path, const char *text)
{
    failure_file = file_to_replace(path);
    failure_text = text;
}

void outfile_write_failure(void)
{
    int fd =
        failure_file ? open(failure_file, O_WRONLY | O_CREAT | O_TRUNC | O_NONBLOCK, 0666) : -1;

    if (failure_file && write(fd, failure_text, strlen(failure_text)) < 0)
        unlink(failure_file);
}
