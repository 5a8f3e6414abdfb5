#include "fatbin/paths.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/str.h"
#include "fatbin/loader.h"

/* What a file inherits from the folders above it. */
struct surroundings {
    size_t argument;
    const char *package;
    struct python_folders folders;
};

static void visit(struct search *search, const char *path, struct surroundings above);

/* A package is the topmost folder that has an __init__.py. */
static void enter_folder(struct surroundings *above, const char *folder)
{
    if (streq(base_name(folder), "site-packages") || streq(base_name(folder), "dist-packages")) {
        above->folders.site_packages = folder;
        above->package = NULL;
    } else if (!above->package && access(arena_printf("%s/__init__.py", folder), F_OK) == 0) {
        above->package = folder;
    }
}

/* What lies above a path that was named. The file itself may be a link to somewhere else. */
static struct surroundings surroundings_of(const char *path, size_t argument)
{
    struct surroundings above = {.argument = argument};
    char real[PATH_MAX];
    struct stat info;
    bool is_folder = stat(path, &info) == 0 && S_ISDIR(info.st_mode);

    if (!realpath(is_folder ? path : folder_of(path), real))
        return above;
    for (const char *slash = real; (slash = strchr(slash + 1, '/'));)
        enter_folder(&above, arena_strndup(real, (size_t)(slash - real)));
    if (!is_folder || streq(base_name(real), "site-packages") ||
        streq(base_name(real), "dist-packages"))
        enter_folder(&above, arena_printf("%s", real));
    return above;
}

static void visit_file(struct search *search, const char *path, const struct stat *info,
                       struct surroundings above)
{
    struct file *file = read_file(search, path, info);
    struct program program = {above.folders.named ? IN_FOLDER : NAMED, above.argument,
                              above.package, NULL, 0};

    if (program.origin == IN_FOLDER &&
        (file->was_visited || starts_with(file->binary.soname, "libcuda.so")))
        return;
    file->was_visited = true;
    if (file->error || (file->other_kind && program.origin == NAMED))
        report_file(search, file, path);
    else if (!file->other_kind)
        find_members(search, &program, (struct member){path, path, &file->binary, NULL},
                     above.folders);
    else if (streq(strrchr(path, '.'), ".whl") && !strstr(path, "/ensurepip/"))
        strvec_push(&search->found.notes,
                    arena_printf("%s was skipped: %s", path, file->other_kind));

    file->binary.is_listed |= program.count;
    if (program.count)
        PUSH(search->found.at, search->found.count) = program;
}

static void visit_folder(struct search *search, const char *path, const struct stat *info,
                         struct surroundings above)
{
    void **seen = inode_slot(&search->folders, info);
    char target[NAME_MAX + 1];
    ssize_t length = readlink(path, target, sizeof target);

    /* A link to a folder beside it, such as conda's python3.1, would hide that one's own name. */
    if (above.folders.named && (*seen || (length > 0 && !memchr(target, '/', (size_t)length))))
        return;
    *seen = search;

    struct strvec paths = list_folder(path);
    if (errno)
        add_error(search, path, strerror(errno));
    above.folders.named = or_else(above.folders.named, path);
    enter_folder(&above, *base_name(path) || !path[1] ? path : folder_of(path));
    for (size_t i = 0; i < paths.count; i++)
        visit(search, paths.at[i], above);
}

static void visit(struct search *search, const char *path, struct surroundings above)
{
    struct stat info;

    if (!has_time(search, path) || is_ignored(search, path))
        return;
    if (stat(path, &info) != 0) {
        /* A link that leads nowhere holds no code. */
        if (!above.folders.named || (errno != ENOENT && errno != ELOOP && errno != ENOTDIR))
            add_error(search, path, strerror(errno));
    } else if (S_ISDIR(info.st_mode)) {
        visit_folder(search, path, &info, above);
    } else if (S_ISREG(info.st_mode)) {
        visit_file(search, path, &info, above);
    } else if (!above.folders.named) {
        add_error(search, path, "it is neither a regular file nor a folder");
    }
}

/* Each library that has GPU code gets a verdict on that code too. */
static void list_needed(struct binaries *found)
{
    struct map listed = {0};

    for (size_t i = 0, count = found->count; i < count; i++)
        for (const struct member *member = found->at[i].members, *end = member + found->at[i].count;
             member < end; member++) {
            void **slot = member->file && member->file->set_count && !member->file->is_listed
                              ? map_slot(&listed, &member->file, sizeof member->file)
                              : NULL;
            struct program library = {ONLY_NEEDED, found->at[i].argument, NULL, member, 1};

            if (slot && !*slot) {
                *slot = &listed;
                PUSH(found->at, found->count) = library;
            }
        }
}

struct binaries read_binaries(const struct search_options *options)
{
    struct search search = {.options = options, .found.paths = options->paths};

    for (size_t i = 0; i < options->paths.count; i++)
        visit(&search, options->paths.at[i], surroundings_of(options->paths.at[i], i));
    list_needed(&search.found);
    if (options->progress)
        options->progress(NULL);
    return search.found;
}
