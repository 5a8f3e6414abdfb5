/* A file runs only if all that it needs does. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/str.h"
#include "check/binaries/fit.h"
#include "hardware/releases.h"

/* The file's real name has the minor, as in libnvrtc.so.12.9.86, unless it is pip's copy. */
static int64_t nvrtc_version(const struct program *program)
{
    for (const struct member *member = program->members; member < program->members + program->count;
         member++) {
        char real[PATH_MAX];
        int64_t major, minor;

        if (!member->file || !starts_with(base_name(member->name), "libnvrtc") ||
            strstr(member->name, "builtins"))
            continue;

        const char *at = realpath(member->path, real) ? strstr(base_name(real), ".so.") : NULL;
        if (!member->file->nvrtc_version && at && skip_prefix(&at, ".so.") &&
            parse_digits(&at, 10, &major) && skip_prefix(&at, ".") &&
            parse_digits(&at, 10, &minor) && major < 100 && minor < 100)
            return 1000 * major + 10 * minor;
        return member->file->nvrtc_version;
    }
    return 0;
}

/* PTX from NVRTC has the version of that NVRTC, so here the driver's minor counts too. */
static void judge_nvrtc(const struct program *program, const struct gpu_kind *kind, struct fit *fit)
{
    int64_t nvrtc = nvrtc_version(program), driver = driver_release(kind);

    if ((nvrtc && driver >= nvrtc) || kind->has_new_driver)
        return;
    if (!nvrtc || newest_ptx(driver) == UNKNOWN) {
        fit->runs = RUNS_UNKNOWN;
        fit->why_unknown = nvrtc ? "it compiles its kernels with NVRTC, and the driver is unknown"
                                 : "it compiles its kernels with an NVRTC whose version is unknown";
    } else if (newest_ptx(nvrtc) == UNKNOWN || newest_ptx(nvrtc) > newest_ptx(driver)) {
        fit->runs = RUNS_NOT;
        fit->obstacle = NVRTC_TOO_NEW;
        fit->version = nvrtc;
    }
}

/* They serve features that few programs use, and yet PyTorch needs both. */
static bool is_seldom_used(const struct program *program, const struct member *member)
{
    const char *name = or_else(member->file->soname, base_name(member->path));

    return (starts_with(name, "libcufile") || starts_with(name, "libcupti")) &&
           !(program->origin == NAMED && member == program->members);
}

static void add_note(struct result **notes, const char *text)
{
    for (const struct result *note = notes ? *notes : NULL; note; note = note->next)
        if (streq(note->message, text))
            return;
    if (notes)
        results_add(notes, result_new(OUTCOME_NOTE, "%s", text));
}

static struct fit member_fit(const struct program *program, const struct member *member,
                             const struct gpu_kind *kind, const struct fit_options *options,
                             struct result **notes)
{
    if (!member->file && options->is_this_machine && is_cuda_library(member->name))
        return (struct fit){.runs = RUNS_NOT, .obstacle = LIBRARY_MISSING};
    if (!member->file) {
        add_note(notes, arena_printf("%s was not found on this machine, so it was not checked",
                                     member->name));
        return (struct fit){0};
    }

    struct fit fit = find_fit(member->file, kind);
    if (member->file->compiles == COMPILES_PTX && fit.runs != RUNS_NOT &&
        program->origin != ONLY_NEEDED)
        judge_nvrtc(program, kind, &fit);
    if (fit.obstacle == NO_KERNEL && is_seldom_used(program, member)) {
        add_note(notes, arena_printf("%s lacks code for sm_%d, but few programs use it",
                                     base_name(member->path), capability_number(kind->capability)));
        fit.runs = RUNS_NO_CODE;
    }
    return fit;
}

struct fit program_fit(const struct program *program, const struct gpu_kind *kind,
                       const struct fit_options *options, struct result **notes)
{
    struct fit own = member_fit(program, program->members, kind, options, notes), worst = own;

    worst.decider = program->members;
    for (const struct member *member = program->members + 1;
         member < program->members + program->count; member++) {
        struct fit fit = member_fit(program, member, kind, options, notes);

        if (fit.runs > worst.runs) {
            worst = fit;
            worst.decider = member;
        }
    }
    worst.containers = own.containers;
    worst.running = own.running;
    worst.main_containers = own.main_containers;
    worst.main_running = own.main_running;
    return worst;
}
