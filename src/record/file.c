/*
 * The record on disk. A writer makes a new file and renames it into place, so a reader needs no
 * lock, and a kill or a full disk leaves the old one whole. Writers take turns through a lock file
 * that only its owner can open.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "record/record.h"

/* A full record takes less than half of this. */
enum { LARGEST_FILE = 512 << 10 };

static struct fault_record unread(const char *why)
{
    return (struct fault_record){.problem = why, .is_unread = true};
}

static struct fault_record read_open_file(int fd)
{
    struct stat file;

    if (fstat(fd, &file) != 0)
        return unread(strerror(errno));
    if (!S_ISREG(file.st_mode))
        return unread("it is not a regular file");

    size_t size = (size_t)MIN(file.st_size, LARGEST_FILE);
    char *text = NEW(char, size + 1);
    ssize_t got = read(fd, text, size);
    if (got < 0)
        return unread(strerror(errno));

    struct fault_record record = record_parse(text, (size_t)got);
    if (file.st_size > LARGEST_FILE)
        record.problem = "it is larger than any record";
    return record;
}

struct fault_record record_read(const char *path)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);

    if (fd < 0 && (errno == ENOENT || errno == ENOTDIR))
        return (struct fault_record){0};
    if (fd < 0)
        return unread(strerror(errno));

    struct fault_record record = read_open_file(fd);
    close(fd);
    return record;
}

/* These return 0, or an errno. */

static int make_folder(const char *folder)
{
    if (mkdir(folder, 0755) == 0 || errno == EEXIST)
        return 0;
    if (errno != ENOENT || strlen(folder_of(folder)) >= strlen(folder))
        return errno;

    int error = make_folder(folder_of(folder));
    if (error)
        return error;
    if (mkdir(folder, 0755) != 0 && errno != EEXIST)
        return errno;
    return 0;
}

static int write_and_sync(int fd, const char *text)
{
    /* A folder's default ACL may have narrowed the mode. */
    if (fchmod(fd, 0644) != 0 && errno != EPERM)
        return errno;
    while (*text) {
        ssize_t written = write(fd, text, strlen(text));

        if (written < 0)
            return errno;
        text += written;
    }
    return fsync(fd) == 0 ? 0 : errno;
}

/* A fault is often followed by a power cycle, which the new name must outlast. */
static void sync_folder(const char *folder)
{
    int fd = open(folder, O_RDONLY | O_DIRECTORY);

    if (fd < 0)
        return;
    fsync(fd);
    close(fd);
}

static int replace_file(const char *path, const char *text)
{
    const char *new_path = arena_printf("%s.new", path);

    unlink(new_path);

    int fd = open(new_path, O_WRONLY | O_CREAT | O_EXCL, 0644);
    if (fd < 0)
        return errno;

    int error = write_and_sync(fd, text);
    if (close(fd) != 0 && !error)
        error = errno;
    if (!error && rename(new_path, path) != 0)
        error = errno;
    if (error)
        unlink(new_path);
    else
        sync_folder(folder_of(path));
    return error;
}

/* The damaged lines may still tell a person what was found, so the file stays under
 * another name. */
static int keep_damaged_file(const char *path)
{
    const char *kept = arena_printf("%s.damaged", path);

    unlink(kept);
    return link(path, kept) == 0 ? 0 : errno;
}

static int update_locked(const char *path, void (*change)(struct fault_record *, const void *),
                         const void *argument)
{
    struct fault_record record = record_read(path);

    if (record.is_unread)
        return EBADMSG;
    /* Failing to keep it is no reason to forget a new fault. */
    if (record.problem)
        (void)keep_damaged_file(path);
    change(&record, argument);
    return replace_file(path, record_text(&record));
}

int record_update(const char *path, void (*change)(struct fault_record *, const void *argument),
                  const void *argument)
{
    /* Everyone may read the record, whatever the umask of the program that started cuprobe. */
    umask(022);

    int error = make_folder(folder_of(path));
    if (error)
        return error;

    int lock = open(arena_printf("%s.lock", path), O_RDWR | O_CREAT | O_NOFOLLOW, 0600);
    if (lock < 0)
        return errno;
    if (flock(lock, LOCK_EX) == 0)
        error = update_locked(path, change, argument);
    else
        error = errno;
    close(lock);
    return error;
}

int record_access(const char *path)
{
    const char *folder = folder_of(path);

    if (access(folder, W_OK | X_OK) == 0)
        return 0;
    if (errno != ENOENT || strlen(folder) >= strlen(path))
        return errno;
    return record_access(folder);
}
