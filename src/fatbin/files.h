/* Reads each file once, however many names it has and however many others need it. */
#ifndef FATBIN_FILES_H
#define FATBIN_FILES_H

#include <sys/stat.h>

#include "base/map.h"
#include "fatbin/paths.h"

struct search {
    const struct search_options *options;
    struct binaries found;
    struct map files;   /* by device and inode */
    struct map folders; /* that were searched, likewise */
    struct map indexes; /* for a folder, from the name of each library under it to its path */

    size_t member_count;
    int64_t next_progress;
};

struct file {
    struct binary binary;
    const char *error, *other_kind;
    bool was_read, was_reported, was_visited;
};

/* Also shows the progress. */
bool has_time(struct search *search, const char *path);
bool is_ignored(const struct search *search, const char *path);
void **inode_slot(struct map *map, const struct stat *info);

struct file *read_file(struct search *search, const char *path, const struct stat *info);

/* Lists the file as one that cannot be used, once. */
void report_file(struct search *search, struct file *file, const char *path);
void add_error(struct search *search, const char *path, const char *why);

/* The paths of what is in a folder, in order. errno is 0 unless it could not be read. */
struct strvec list_folder(const char *path);

#endif
