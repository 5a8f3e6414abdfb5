#include "fatbin/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/clock.h"
#include "base/str.h"
#include "fatbin/reader.h"

enum { PROGRESS_MS = 100 };

bool has_time(struct search *search, const char *path)
{
    int64_t now = now_ms();

    if (search->options->progress && now >= search->next_progress) {
        search->options->progress(
            arena_printf("Reading file %zu: %s", search->files.count + 1, base_name(path)));
        search->next_progress = now + PROGRESS_MS;
    }
    search->found.timed_out |= now >= search->options->deadline;
    return !search->found.timed_out;
}

bool is_ignored(const struct search *search, const char *path)
{
    for (size_t i = 0; i < search->options->ignored.count; i++)
        if (fnmatch(search->options->ignored.at[i], path, 0) == 0)
            return true;
    return false;
}

void **inode_slot(struct map *map, const struct stat *info)
{
    return map_slot(map, (uint64_t[]){info->st_dev, info->st_ino}, 2 * sizeof(uint64_t));
}

static bool is_output(const struct search *search, const struct stat *info)
{
    struct stat output;

    return search->options->output && stat(search->options->output, &output) == 0 &&
           output.st_dev == info->st_dev && output.st_ino == info->st_ino;
}

struct file *read_file(struct search *search, const char *path, const struct stat *info)
{
    void **slot = inode_slot(&search->files, info);

    if (*slot)
        return *slot;

    struct file *file = *slot = NEW(struct file, 1);
    struct reader reader = {.fd = open(path, O_RDONLY | O_NOCTTY | O_NONBLOCK),
                            .deadline = search->options->deadline,
                            .wants_static_runtime = search->options->wants_static_runtime,
                            .binary = &file->binary};
    if (reader.fd < 0) {
        file->error = strerror(errno);
        return file;
    }
    file->other_kind = read_binary(&reader, (uint64_t)info->st_size);
    file->error = reader.error;
    file->was_read = true;
    file->was_reported = reader.timed_out;
    close(reader.fd);
    search->found.timed_out |= reader.timed_out;
    if (!file->other_kind && is_output(search, info))
        search->found.replaced = arena_printf("%s", path);
    return file;
}

void add_error(struct search *search, const char *path, const char *why)
{
    strvec_push(&search->found.bad_files, arena_printf("%s: %s", path, why));
}

void report_file(struct search *search, struct file *file, const char *path)
{
    if (!file->was_reported)
        add_error(search, path, or_else(file->error, file->other_kind));
    file->was_reported = true;
}

struct strvec list_folder(const char *path)
{
    DIR *folder = opendir(path);
    struct strvec paths = {0};
    const struct dirent *entry;

    while (folder && (errno = 0, entry = readdir(folder)))
        if (!streq(entry->d_name, ".") && !streq(entry->d_name, ".."))
            strvec_push(&paths,
                        arena_printf("%s%s%s", path, *base_name(path) ? "/" : "", entry->d_name));

    int error = errno;
    if (folder)
        closedir(folder);
    strvec_sort(paths);
    errno = error;
    return paths;
}
