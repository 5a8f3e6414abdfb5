#include "fatbin/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/clock.h"
#include "base/str.h"

enum { PROGRESS_MS = 100 };

bool has_time(struct search *search, const char *path)
{
    const struct search_options *options = search->options;
    int64_t now = monotonic_ms();

    if (now >= search->next_progress) {
        if (options->progress)
            options->progress(
                arena_printf("Reading file %zu: %s", search->files.count + 1, base_name(path)));
        if (options->should_stop && options->should_stop())
            search->found.timed_out = true;
        search->next_progress = now + PROGRESS_MS;
    }
    search->found.timed_out |= now_ms() >= options->deadline;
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

struct reader open_reader(const struct search *search, const char *path, struct file *file)
{
    struct reader reader = {.path = path,
                            .fd = open(path, O_RDONLY | O_NOCTTY | O_NONBLOCK),
                            .deadline = search->options->deadline,
                            .wants_versions = search->options->wants_versions,
                            .binary = &file->binary};

    if (reader.fd < 0)
        reader.error = strerror(errno);
    return reader;
}

void close_reader(struct search *search, const struct reader *reader)
{
    if (reader->fd >= 0)
        close(reader->fd);
    search->found.timed_out |= reader->timed_out;
}

struct file *file_of(const struct search *search, const struct binary *binary)
{
    return map_get(&search->binaries, &binary, sizeof binary);
}

struct file *read_file(struct search *search, const char *path, const struct stat *info,
                       bool is_only_needed)
{
    void **slot = inode_slot(&search->files, info);

    if (*slot)
        return *slot;

    struct file *file = *slot = NEW(struct file, 1);
    struct reader reader = open_reader(search, path, file);

    reader.may_skip_pool = is_only_needed && search->options->only_verdicts;
    file->size = (uint64_t)info->st_size;
    file->was_read = !reader.error;
    if (file->was_read)
        file->other_kind = read_binary(&reader, file->size);
    file->error = reader.error;
    file->was_reported = reader.timed_out;
    close_reader(search, &reader);
    if (!file->other_kind)
        *map_slot(&search->binaries, &reader.binary, sizeof reader.binary) = file;
    if (!file->other_kind && is_output(search, info))
        search->found.replaced = arena_printf("%s", path);
    return file;
}

void add_error(struct search *search, const char *path, const char *why)
{
    search->argument->has_bad_files = true;
    strvec_push(&search->found.bad_files, arena_printf("%s: %s", path, why));
}

void report_file(struct search *search, struct file *file, const char *path)
{
    if (!file->was_reported)
        add_error(search, path, or_else(file->error, file->other_kind));
    file->was_reported = true;
    search->argument->has_bad_files = true;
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

static void index_folder(struct search *search, const char *folder, struct map *index,
                         struct map *seen)
{
    struct strvec paths = list_folder(folder);
    struct stat info;

    for (size_t i = 0; i < paths.count && has_time(search, paths.at[i]); i++) {
        const char *name = base_name(paths.at[i]), *extension = strrchr(name, '.');

        /* Most files of Python's are these, and a stat of each would take most of the time. */
        if (streq(extension, ".py") || streq(extension, ".pyc") || streq(extension, ".h") ||
            stat(paths.at[i], &info) != 0)
            continue;

        void **slot = NULL;
        if (S_ISDIR(info.st_mode))
            slot = inode_slot(seen, &info);
        else if (strstr(name, ".so"))
            slot = map_slot(index, name, strlen(name));
        if (!slot || *slot)
            continue;
        *slot = CLONE(paths.at[i]);
        if (S_ISDIR(info.st_mode))
            index_folder(search, paths.at[i], index, seen);
    }
}

const char *find_under(struct search *search, const char *folder, const char *name)
{
    void **index = map_slot(&search->indexes, folder, strlen(folder));

    if (!*index) {
        *index = NEW(struct map, 1);
        index_folder(search, folder, *index, &(struct map){0});
    }

    const char **path = map_get(*index, name, strlen(name));
    return path ? *path : NULL;
}
