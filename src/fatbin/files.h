/* Reads each file once, however many names it has and however many others need it. */
#ifndef FATBIN_FILES_H
#define FATBIN_FILES_H

#include <sys/stat.h>

#include "base/map.h"
#include "fatbin/paths.h"
#include "fatbin/symbols.h"

struct search {
    const struct search_options *options;
    struct binaries found;
    struct argument *argument; /* the one that is being read */
    struct map binaries;       /* from each binary to its file */
    struct map files;          /* by device and inode */
    struct map folders;        /* that were searched, likewise */
    struct map imported;       /* for the name of a package, the last interpreter that has one */
    struct map indexes; /* for a folder, from the name of each library under it to its path */

    size_t member_count;
    int64_t next_progress;
};

struct file {
    struct binary binary;
    const char *error, *other_kind;
    uint64_t size;
    bool was_read, was_reported;
    const struct argument *visited_for;
    size_t program_number; /* of the last that it is the first member of, from 1; or 0 */

    bool has_imports, has_exports; /* they have been read */
    struct imports imports;
    const struct map *exports;
};

/* Also shows the progress. */
bool has_time(struct search *search, const char *path);
bool is_ignored(const struct search *search, const char *path);
void **inode_slot(struct map *map, const struct stat *info);

struct file *read_file(struct search *search, const char *path, const struct stat *info,
                       bool is_only_needed);
struct file *file_of(const struct search *search, const struct binary *binary);

/* The reader has an error if the file cannot be opened. */
struct reader open_reader(const struct search *search, const char *path, struct file *file);
void close_reader(struct search *search, const struct reader *reader);

/* Lists the file as one that cannot be used, once. */
void report_file(struct search *search, struct file *file, const char *path);
void add_error(struct search *search, const char *path, const char *why);

/* The paths of what is in a folder, in order. errno is 0 unless it could not be read. */
struct strvec list_folder(const char *path);

/* The path of a library of that name anywhere under the folder, or NULL. */
const char *find_under(struct search *search, const char *folder, const char *name);

#endif
