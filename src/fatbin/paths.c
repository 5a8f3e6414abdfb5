/*
 * Walks each path of --can-run. A file is read once, but it is visited once for each path that
 * leads to it, since nothing under one path may excuse what is under another.
 */
#include "fatbin/paths.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/str.h"
#include "fatbin/loader.h"
#include "fatbin/python.h"

/* What a file inherits from the folders above it. */
struct surroundings {
    struct package package;
    bool is_installed;
    struct python_folders folders;
};

static void visit(struct search *search, const char *path, struct surroundings above);

static bool is_folder(const char *path)
{
    struct stat info;

    return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

/* "." and ".." are no names. */
static const char *name_of_folder(const char *folder)
{
    char real[PATH_MAX];

    if (*base_name(folder) == '.' && realpath(folder, real))
        return arena_printf("%s", base_name(real));
    return base_name(folder);
}

static void enter_folder(struct surroundings *above, const char *folder)
{
    if (is_site_packages(folder)) {
        above->folders.site_packages = folder;
        above->package = (struct package){0};
        above->is_installed = true;
    } else if (!above->package.name && access(arena_printf("%s/__init__.py", folder), F_OK) == 0) {
        above->package = (struct package){name_of_folder(folder), folder};
        above->is_installed = true;
    } else if (!above->is_installed) {
        above->is_installed = is_environment(folder);
    }
}

/* What lies above a path that was named. The file itself may be a link to somewhere else. */
static struct surroundings surroundings_of(const char *path)
{
    struct surroundings above = {0};
    char real[PATH_MAX];

    if (!realpath(is_folder(path) ? path : folder_of(path), real))
        return above;
    for (const char *slash = real; (slash = strchr(slash + 1, '/'));)
        enter_folder(&above, arena_strndup(real, (size_t)(slash - real)));
    if (!is_folder(path) || is_site_packages(real))
        enter_folder(&above, arena_printf("%s", real));
    return above;
}

static struct program new_program(const struct search *search, const struct surroundings *above)
{
    return (struct program){.origin = above->folders.named ? IN_FOLDER : NAMED,
                            .argument = search->argument,
                            .package = above->package,
                            .is_installed = above->is_installed};
}

static void add_program(struct search *search, const char *path, struct file *file,
                        const struct surroundings *above)
{
    struct program program = new_program(search, above);

    find_members(search, &program,
                 (struct member){.name = path, .path = path, .file = &file->binary},
                 above->folders);
    if (!program.count)
        return;
    PUSH(search->found.at, search->found.count) = program;
    file->program_number = search->found.count;
}

/* conda keeps PyTorch's libraries in lib, and links to them from the package. */
static void adopt_file(struct search *search, const struct file *file, struct package package)
{
    if (!file->program_number)
        return;

    struct program *program = &search->found.at[file->program_number - 1];
    if (program->argument == search->argument && !program->package.name)
        program->package = package;
}

static void visit_file(struct search *search, const char *path, const struct stat *info,
                       const struct surroundings *above)
{
    struct file *file = read_file(search, path, info, false);
    bool is_named = !above->folders.named;

    if (file->visited_for == search->argument) {
        adopt_file(search, file, above->package);
        return;
    }
    file->visited_for = search->argument;
    /* A copy of the driver's library is not the one that programs get. */
    if (!is_named && starts_with(file->binary.soname, "libcuda.so"))
        return;

    if (file->error || (file->other_kind && is_named))
        report_file(search, file, path);
    else if (!file->other_kind)
        add_program(search, path, file, above);
    else if (streq(strrchr(path, '.'), ".whl") && !strstr(path, "/ensurepip/"))
        strvec_push(&search->found.notes,
                    arena_printf("%s was skipped: %s", path, file->other_kind));
}

static void add_cpu_build(struct search *search, const struct surroundings *above)
{
    static const struct binary without_code;
    const char *path = find_cpu_build(search, above->package);

    /* After the deadline, libtorch_cuda.so may merely not have been reached. */
    if (!path || is_ignored(search, path) || search->found.timed_out)
        return;

    struct program program = new_program(search, above);
    struct member library = {.name = path, .path = path, .file = &without_code};
    program.is_cpu_build = true;
    program.members = CLONE(library);
    program.count = 1;
    PUSH(search->found.at, search->found.count) = program;
}

/* A link to a folder beside it, such as conda's python3.1, would hide that one's own name. */
static bool links_to_a_neighbour(const char *path)
{
    char target[NAME_MAX + 1];
    ssize_t length = readlink(path, target, sizeof target);

    return length > 0 && !memchr(target, '/', (size_t)length);
}

static bool is_skipped(const struct search *search, const char *folder)
{
    if (search->argument->kind == PATH_OF_INTERPRETER && holds_other_environments(folder))
        return true;
    /* pip renames torch to ~orch while it replaces it, and may leave that behind. */
    if (*base_name(folder) == '~' && is_site_packages(folder_of(folder)))
        return true;
    return links_to_a_neighbour(folder);
}

/* Of the packages with one name, an interpreter imports only the first that it finds. */
static bool is_shadowed(struct search *search, struct package package, bool is_named)
{
    if (search->argument->kind != PATH_OF_INTERPRETER)
        return false;
    if (!is_named && !is_site_packages(folder_of(package.folder)))
        return false;

    void **imported_by = map_slot(&search->imported, package.name, strlen(package.name));
    bool was_found = *imported_by == search->argument;
    *imported_by = search->argument;
    return was_found;
}

static void visit_folder(struct search *search, const char *path, const struct stat *info,
                         struct surroundings above)
{
    void **visited_for = inode_slot(&search->folders, info);
    bool is_named = !above.folders.named, was_in_package = above.package.name;

    if (*visited_for == search->argument || (!is_named && is_skipped(search, path)))
        return;
    *visited_for = search->argument;

    struct strvec paths = list_folder(path);
    if (errno)
        add_error(search, path, strerror(errno));
    if (is_named)
        above.folders.named = path;

    bool has_last_slash = !*base_name(path) && path[1];
    enter_folder(&above, has_last_slash ? folder_of(path) : path);
    if (above.package.name && (is_named || !was_in_package)) {
        if (is_shadowed(search, above.package, is_named))
            return;
        add_cpu_build(search, &above);
    }
    for (size_t i = 0; i < paths.count; i++)
        visit(search, paths.at[i], above);
}

static void visit(struct search *search, const char *path, struct surroundings above)
{
    bool is_named = !above.folders.named;
    struct stat info;

    if (!has_time(search, path) || is_ignored(search, path))
        return;
    if (stat(path, &info) != 0) {
        bool leads_nowhere = errno == ENOENT || errno == ELOOP || errno == ENOTDIR;

        if (is_named && errno == ENOENT && !strchr(path, '/') && has_pythons_name(path))
            add_error(search, path,
                      arena_printf("there is no such file here; name \"$(which %s)\"", path));
        else if (is_named || !leads_nowhere)
            add_error(search, path, strerror(errno));
    } else if (S_ISDIR(info.st_mode)) {
        visit_folder(search, path, &info, above);
    } else if (S_ISREG(info.st_mode)) {
        visit_file(search, path, &info, &above);
    } else if (is_named) {
        add_error(search, path, "it is neither a regular file nor a folder");
    }
}

/* Where a program such as bin/ollama keeps the libraries that it opens, or NULL. */
static const char *find_own_libraries(const char *path)
{
    static const char *const libs[] = {"lib", "lib64", "libexec"};
    char real[PATH_MAX];

    if (!realpath(path, real))
        return NULL;
    for (size_t i = 0; i < COUNT(libs); i++) {
        const char *folder =
            arena_printf("%s/%s/%s", folder_of(folder_of(real)), libs[i], base_name(real));

        if (is_folder(folder))
            return folder;
    }
    return NULL;
}

static void visit_argument(struct search *search, struct argument *argument)
{
    struct strvec environment = python_environment(argument->path);

    search->argument = argument;
    argument->is_ignored = is_ignored(search, argument->path);
    if (argument->is_ignored)
        return;
    if (environment.count) {
        argument->kind = PATH_OF_INTERPRETER;
    } else if (is_folder(argument->path)) {
        argument->kind = PATH_OF_FOLDER;
    } else {
        argument->kind = PATH_OF_FILE;
        argument->own_libraries = find_own_libraries(argument->path);
    }

    if (!environment.count)
        visit(search, argument->path, surroundings_of(argument->path));
    for (size_t i = 0; i < environment.count; i++) {
        struct surroundings above = surroundings_of(environment.at[i]);

        above.folders.environment = environment;
        above.is_installed = true;
        visit(search, environment.at[i], above);
    }
}

/* Each library that has GPU code gets a verdict on that code too. */
static void list_needed(struct search *search)
{
    struct binaries *found = &search->found;

    for (size_t i = 0, count = found->count; i < count; i++) {
        const struct program user = found->at[i];

        FOR_EACH_MEMBER (member, &user) {
            if (!member->file || !member->file->set_count)
                continue;

            struct file *file = file_of(search, member->file);
            if (file->program_number)
                continue;
            PUSH(found->at, found->count) = (struct program){.origin = ONLY_NEEDED,
                                                             .argument = user.argument,
                                                             .is_installed = user.is_installed,
                                                             .members = member,
                                                             .count = 1};
            file->program_number = found->count;
        }
    }
}

struct binaries read_binaries(const struct search_options *options)
{
    struct search search = {.options = options,
                            .found = {.arguments = NEW(struct argument, options->paths.count),
                                      .argument_count = options->paths.count,
                                      .deadline = options->deadline}};

    for (size_t i = 0; i < options->paths.count; i++) {
        search.found.arguments[i].path = options->paths.at[i];
        visit_argument(&search, &search.found.arguments[i]);
    }
    list_needed(&search);
    if (options->progress)
        options->progress(NULL);
    return search.found;
}
