#include "fatbin/python.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/str.h"

static const char *joined(const char *folder, const char *name)
{
    return streq(folder, ".") ? name : arena_printf("%s/%s", folder, name);
}

static bool has_entry(const char *folder, const char *name)
{
    return access(joined(folder, name), F_OK) == 0;
}

static const char *resolved(const char *path)
{
    char real[PATH_MAX];

    return realpath(path, real) ? arena_printf("%s", real) : NULL;
}

/* The folder above the one that the file is in, spelled as the user would. */
static const char *prefix_of(const char *path)
{
    const char *folder = folder_of(path);

    return streq(base_name(folder), "bin") ? folder_of(folder) : joined(folder, "..");
}

bool has_pythons_name(const char *path)
{
    const char *name = base_name(path);

    if (!skip_prefix(&name, "python") && !skip_prefix(&name, "pypy"))
        return false;
    name += strspn(name, "0123456789.");
    return !name[strspn(name, "dmt")];
}

/* Adds prefix/lib/python3.N/site-packages and its like, for the N in the interpreter's name. */
static void add_packages(struct strvec *folders, const char *prefix, const char *interpreter)
{
    static const char *const libs[] = {"lib", "lib64"}, *const sites[] = {"site-packages",
                                                                          "dist-packages"};
    const char *version = base_name(interpreter);

    for (size_t lib = 0; lib < COUNT(libs); lib++) {
        struct strvec pythons = list_folder(joined(prefix, libs[lib]));

        for (size_t i = 0; i < pythons.count; i++) {
            const char *name = base_name(pythons.at[i]);
            bool is_own = streq(name, version) || streq(name, "python3") || !strchr(version, '.');

            for (size_t site = 0; site < COUNT(sites); site++)
                if (is_own && has_pythons_name(name) && has_entry(pythons.at[i], sites[site]))
                    strvec_push(folders, joined(pythons.at[i], sites[site]));
        }
    }
}

/* pip install --user puts packages there, and Python looks there before its own. */
static void add_users_packages(struct strvec *folders, const char *interpreter)
{
    const char *home = getenv("HOME");

    if (home && !*or_else(getenv("PYTHONNOUSERSITE"), ""))
        add_packages(folders, joined(home, ".local"), interpreter);
}

static void add_installation(struct strvec *folders, const char *path, const char *interpreter)
{
    const char *prefix = prefix_of(interpreter);
    struct strvec packages = {0};

    /* The rest of /usr holds much that the system's Python never loads. */
    if (streq(prefix, "/") || streq(prefix, "/usr") || streq(prefix, "/usr/local")) {
        add_users_packages(folders, interpreter);
        if (streq(prefix, "/usr"))
            add_packages(folders, "/usr/local", interpreter);
        add_packages(folders, prefix, interpreter);
        return;
    }
    add_packages(&packages, prefix, "python");
    if (!packages.count)
        return;
    add_users_packages(folders, interpreter);
    strvec_push(folders, streq(resolved(prefix_of(path)), prefix) ? prefix_of(path) : prefix);
}

/* Only the packages count, since such a folder is often a whole checkout with old builds in it. */
static struct strvec packages_in_pythonpath(void)
{
    struct strvec packages = {0};

    for (char **folder = split(or_else(getenv("PYTHONPATH"), ""), ':'); *folder; folder++) {
        struct strvec paths = list_folder(*folder);

        for (size_t i = 0; i < paths.count; i++)
            if (has_entry(paths.at[i], "__init__.py"))
                strvec_push(&packages, paths.at[i]);
    }
    return packages;
}

/* As python -m venv --system-site-packages writes it. */
static bool sees_system_packages(const char *venv)
{
    FILE *file = fopen(joined(venv, "pyvenv.cfg"), "r");
    char line[PATH_MAX];
    bool sees = false;

    if (!file)
        return false;
    while (fgets(line, sizeof line, file))
        sees |= starts_with(line, "include-system-site-packages") && find_nocase(line, "true");
    fclose(file);
    return sees;
}

static bool is_venv(const char *folder)
{
    struct stat info;

    return stat(joined(folder, "pyvenv.cfg"), &info) == 0 && S_ISREG(info.st_mode);
}

struct strvec python_environment(const char *path)
{
    const char *interpreter = resolved(path);
    struct strvec folders = {0};
    struct stat info;

    if (!interpreter || stat(path, &info) != 0 || !S_ISREG(info.st_mode))
        return folders;
    if (!has_pythons_name(path) && !has_pythons_name(interpreter))
        return folders;

    /* A virtual environment's interpreter is a link to another's, so the link is not followed. */
    const char *venv = is_venv(folder_of(path)) ? folder_of(path) : prefix_of(path);
    if (is_venv(venv))
        strvec_push(&folders, venv);
    if (!folders.count || sees_system_packages(venv))
        add_installation(&folders, path, interpreter);
    if (!folders.count)
        return folders;

    struct strvec all = packages_in_pythonpath();
    for (size_t i = 0; i < folders.count; i++)
        strvec_push(&all, folders.at[i]);
    return all;
}

bool holds_other_environments(const char *folder)
{
    return (streq(base_name(folder), "envs") || streq(base_name(folder), "pkgs")) &&
           has_entry(folder_of(folder), "conda-meta");
}

bool is_environment(const char *folder)
{
    return has_entry(folder, "conda-meta") || is_venv(folder);
}

bool is_site_packages(const char *folder)
{
    return streq(base_name(folder), "site-packages") || streq(base_name(folder), "dist-packages");
}

const char *find_cpu_build(struct search *search, struct package package)
{
    if (!streq(package.name, "torch") || find_under(search, package.folder, "libtorch_cuda.so"))
        return NULL;
    return find_under(search, package.folder, "libtorch_cpu.so");
}
