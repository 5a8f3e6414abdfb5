#include "fatbin/loader.h"

#include <elf.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/arena.h"
#include "base/str.h"
#include "fatbin/ld_cache.h"

enum { MOST_MEMBERS = 2048, MOST_MEMBERS_IN_ALL = 1 << 21 };

struct load {
    struct search *search;
    struct python_folders folders;
    struct member members[MOST_MEMBERS];
    size_t count;
    struct member next; /* the one that is being looked for */
};

/* Whether the search ends here. The loader passes over a file for another CPU. */
static bool try_path(struct load *load, const char *path)
{
    struct stat info;

    if (!has_time(load->search, path))
        return true;
    if (stat(path, &info) != 0 || !S_ISREG(info.st_mode))
        return false;
    if (is_ignored(load->search, path)) {
        load->next.name = NULL;
        return true;
    }

    struct file *file = read_file(load->search, path, &info);
    if (file->was_read && file->error) {
        report_file(load->search, file, path);
        load->next.name = NULL;
        return true;
    }
    if (file->binary.machine != load->members->file->machine)
        return false;
    load->next.file = &file->binary;
    load->next.path = intern_text(path);
    return true;
}

static const char *cpu_name(const struct load *load)
{
    int machine = load->members->file->machine;

    return machine == EM_AARCH64 ? "aarch64" : machine == EM_PPC64 ? "powerpc64le" : "x86_64";
}

static bool skip_variable(const char **at, const char *name)
{
    const char *rest = *at;
    bool braces = skip_prefix(&rest, "${");

    if ((!braces && !skip_prefix(&rest, "$")) || !skip_prefix(&rest, name) ||
        (braces ? !skip_prefix(&rest, "}") : is_alnum(*rest) || *rest == '_'))
        return false;
    *at = rest;
    return true;
}

/* What $LIB means depends on the distribution, so each meaning is tried. */
static bool try_entry(struct load *load, const char *entry, size_t length, const char *origin,
                      const char *name)
{
    char path[PATH_MAX], debian[48];
    const char *const libs[] = {debian, "lib64", "lib"};

    snprintf(debian, sizeof debian, "lib/%s-linux-gnu", cpu_name(load));
    for (size_t lib = 0, used, meanings = 1; lib < meanings; lib++) {
        used = 0;
        for (const char *at = entry; at < entry + length && used < sizeof path;) {
            const char *value = *at != '$'                       ? NULL
                                : skip_variable(&at, "ORIGIN")   ? origin
                                : skip_variable(&at, "PLATFORM") ? cpu_name(load)
                                : skip_variable(&at, "LIB")      ? libs[lib]
                                                                 : NULL;

            meanings = value == libs[lib] ? COUNT(libs) : meanings;
            if (value)
                used += (size_t)snprintf(path + used, sizeof path - used, "%s", value);
            else
                path[used++] = *at++;
        }
        /* An empty entry is the current folder. */
        if (used < sizeof path &&
            (size_t)snprintf(path + used, sizeof path - used, "%s%s",
                             used && *name && path[used - 1] != '/' ? "/" : "",
                             name) < sizeof path - used &&
            try_path(load, path))
            return true;
    }
    return false;
}

/* The folder of the file; for a program, after its links are resolved. */
static const char *origin_of(const struct member *member, bool resolved,
                             char buffer[static PATH_MAX])
{
    if (!resolved || !realpath(member->path, buffer))
        snprintf(buffer, PATH_MAX, "%s", member->path);

    char *slash = strrchr(buffer, '/');
    if (slash)
        *slash = '\0';
    return slash ? buffer : ".";
}

static bool try_list(struct load *load, const char *list, const char *separators,
                     const struct member *owner)
{
    char buffer[PATH_MAX];
    bool is_program = !owner->needed_by && owner->file->is_program;

    /* In a folder, the library may be one that is loaded by its real name and not by this link. */
    for (int resolved = is_program;
         list && *list &&
         resolved <= (is_program || load->folders.named || load->folders.site_packages);
         resolved++) {
        const char *origin = strchr(list, '$') ? origin_of(owner, resolved, buffer) : "";

        for (const char *at = list;; at += strcspn(at, separators) + 1) {
            if (try_entry(load, at, strcspn(at, separators), origin, load->next.name))
                return true;
            if (!at[strcspn(at, separators)])
                break;
        }
    }
    return false;
}

static bool try_system(struct load *load)
{
    size_t size, cursor = 0;
    const char *cache = ld_cache_load(&size);

    for (const char *path; (path = ld_cache_next(cache, size, load->next.name, &cursor));)
        if (try_path(load, path))
            return true;
    return try_entry(load, "/$LIB", strlen("/$LIB"), "", load->next.name) ||
           try_entry(load, "/usr/$LIB", strlen("/usr/$LIB"), "", load->next.name);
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

        void **slot = S_ISDIR(info.st_mode) ? inode_slot(seen, &info)
                      : strstr(name, ".so") ? map_slot(index, name, strlen(name))
                                            : NULL;
        if (!slot || *slot)
            continue;
        *slot = CLONE(paths.at[i]);
        if (S_ISDIR(info.st_mode))
            index_folder(search, paths.at[i], index, seen);
    }
}

static bool try_anywhere_in(struct load *load, const char *folder)
{
    void **slot = folder ? map_slot(&load->search->indexes, folder, strlen(folder)) : NULL;

    if (slot && !*slot)
        index_folder(load->search, folder, *slot = NEW(struct map, 1), &(struct map){0});

    const char **path = slot ? map_get(*slot, load->next.name, strlen(load->next.name)) : NULL;
    return path && try_path(load, *path);
}

static void look_for_next(struct load *load)
{
    const struct member *asker = load->next.needed_by;
    const char *name = load->next.name;
    char buffer[PATH_MAX];

    if (strchr(name, '/')) {
        try_entry(load, name, strlen(name),
                  origin_of(asker, !asker->needed_by && asker->file->is_program, buffer), "");
        return;
    }
    for (const struct member *above = asker; above && !asker->file->runpath;
         above = above->needed_by)
        if (!above->file->runpath && try_list(load, above->file->rpath, ":", above))
            return;
    if (try_list(load, getenv("LD_LIBRARY_PATH"), ":;", load->members) ||
        try_list(load, asker->file->runpath, ":", asker) ||
        (!asker->file->skips_system_folders && try_system(load)))
        return;
    if (!try_anywhere_in(load, load->folders.named))
        try_anywhere_in(load, load->folders.site_packages);
}

static bool is_loaded(const struct load *load, const char *name, const struct binary *file)
{
    for (const struct member *member = load->members; member < load->members + load->count;
         member++)
        if (file ? member->file == file
                 : (member->needed_by && streq(member->name, name)) ||
                       (member->file && streq(member->file->soname, name)))
            return true;
    return false;
}

static bool involves_cuda(const struct member *member)
{
    const struct binary *file = member->file;

    return file ? file->set_count || file->runtime_version || file->compiles
                : is_cuda_library(member->name);
}

/* Breadth first, as the loader goes. False if there are too many. */
static bool load_all(struct load *load)
{
    for (const struct member *asker = load->members; asker < load->members + load->count; asker++)
        for (size_t i = 0;
             asker->file && i < asker->file->needed.count && !load->search->found.timed_out; i++) {
            const char *name = asker->file->needed.at[i];

            /* The driver's library is the host's own, which need not be this machine. */
            if (starts_with(base_name(name), "libcuda.so") || is_loaded(load, name, NULL))
                continue;
            load->next = (struct member){.name = name, .needed_by = asker};
            look_for_next(load);
            if (!load->next.name || (load->next.file ? is_loaded(load, NULL, load->next.file)
                                                     : is_ignored(load->search, name)))
                continue;
            if (load->count == MOST_MEMBERS)
                return false;
            load->members[load->count++] = load->next;
        }
    return true;
}

void find_members(struct search *search, struct program *program, struct member first,
                  struct python_folders folders)
{
    static struct load load;
    bool is_wanted = program->origin == NAMED;

    load.search = search;
    load.folders = folders;
    load.members[0] = first;
    load.count = 1;
    if (!load_all(&load) || search->member_count + load.count > MOST_MEMBERS_IN_ALL) {
        add_error(
            search, first.path,
            arena_printf("it needs more libraries than the limit of %d, or of %d for all files",
                         MOST_MEMBERS, MOST_MEMBERS_IN_ALL));
        return;
    }
    for (size_t i = 0; i < load.count; i++)
        is_wanted |= involves_cuda(&load.members[i]);
    if (!is_wanted || search->found.timed_out)
        return;

    struct member *members =
        memcpy(NEW(struct member, load.count), load.members, load.count * sizeof *members);
    for (size_t i = 1; i < load.count; i++)
        members[i].needed_by = members + (members[i].needed_by - load.members);
    search->member_count += load.count;
    program->members = members;
    program->count = load.count;
}
