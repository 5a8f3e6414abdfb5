/*
 * What to do about a file that does not run. A newer driver is offered only if the files would pass
 * with it. Whoever installed a package is told which build to install, and whoever compiled a file
 * is told the compiler's flags.
 */
#include "base/str.h"
#include "check/binaries/steps.h"
#include "hardware/releases.h"

struct failing {
    const struct judged *all;
    size_t count;
    const struct gpu_kind *kind;
};

/* A library that is missing has a fix of its own, so it is no reason to withhold this one. */
static bool would_run(const struct failing *failing, const struct gpu_kind *kind)
{
    const struct fit_options elsewhere = {.is_this_machine = false};

    for (size_t i = 0; i < failing->count; i++)
        if (program_fit(failing->all[i].program, kind, &elsewhere).runs > RUNS_UNKNOWN)
            return false;
    return true;
}

/* The oldest CUDA whose driver would help, or UNKNOWN. */
static int64_t first_helpful_release(const struct failing *failing)
{
    struct gpu_kind newer = *failing->kind;

    for (;;) {
        newer.cuda_version = next_release(newer.cuda_version);
        if (newer.cuda_version == UNKNOWN || would_run(failing, &newer))
            return newer.cuda_version;
    }
}

/* NULL if no driver that supports the GPU would help. */
static const char *driver_to_install(const struct failing *failing)
{
    struct gpu_kind newest = *failing->kind;
    int64_t last = last_driver_branch(newest.capability);

    if (newest.has_new_driver || newest.cuda_version <= 0)
        return NULL;
    newest.has_new_driver = true;
    if (!would_run(failing, &newest))
        return NULL;

    int64_t release = first_helpful_release(failing);
    if (release == UNKNOWN)
        return "Install a newer driver";

    struct strbuf advice = {0};
    int64_t branch = first_driver_branch(release);
    strbuf_printf(&advice, "Install driver %" PRId64 "%s, for CUDA %s", branch,
                  branch == last ? "" : " or later", release_text(release));
    if (last != UNKNOWN)
        strbuf_printf(&advice, " (%" PRId64 " is the last that supports this GPU)", last);
    return advice.text;
}

/* The newest toolkit that compiles for the GPU and suits its driver, or UNKNOWN if all do. */
static int64_t last_suitable_toolkit(const struct gpu_kind *kind)
{
    int64_t last = last_toolkit(kind->capability), driver = driver_release(kind);
    bool driver_is_old = driver >= first_toolkit(kind->capability) && driver != UNKNOWN &&
                         driver / 1000 < newest_release() / 1000;

    if (!driver_is_old)
        return last;
    return last == UNKNOWN ? driver : MIN(last, driver);
}

/* "CUDA 11.8 to 12.2": the toolkits that compile for the GPU, and that suit its driver. */
static const char *toolkits(const struct gpu_kind *kind)
{
    int64_t first = first_toolkit(kind->capability), last = last_suitable_toolkit(kind);

    if (first == UNKNOWN)
        return "a CUDA that supports this GPU";
    if (last == first)
        return arena_printf("CUDA %s", release_text(first));
    if (last == UNKNOWN)
        return arena_printf("CUDA %s or later", release_text(first));
    return arena_printf("CUDA %s to %s", release_text(first), release_text(last));
}

/* The package, or else the library or the program, of which another build is needed. */
static const char *what_to_replace(struct judged judged)
{
    const char *package = judged.program->package.name;

    if (package && !streq(package, "nvidia"))
        return package;
    if (is_cuda_library(library_name(judged.fit->decider)))
        return product_name(library_name(judged.fit->decider));

    /* The build that is needed may have another number after ".so". */
    const char *name = library_name(judged.fit->decider), *extension = strstr(name, ".so.");
    return extension ? arena_strndup(name, (size_t)(extension - name)) : name;
}

static const char *another_build(struct judged judged)
{
    int sm = capability_number(judged.kind->capability);

    if (judged.program->is_installed || is_nvidias(judged.fit->decider))
        return arena_printf("install a build of %s for %s that supports compute capability %s",
                            what_to_replace(judged), toolkits(judged.kind),
                            capability_text(judged.kind->capability));
    return arena_printf("use a build for sm_%d (-gencode=arch=compute_%d,code=sm_%d), with %s", sm,
                        sm, sm, toolkits(judged.kind));
}

static const char *as_sentence(const char *advice)
{
    return arena_printf("%c%s.", upper(*advice), advice + 1);
}

static const char *fix_code(const struct failing *failing)
{
    const struct gpu_kind *kind = failing->kind;
    struct gpu_kind unset = *kind;

    unset.only_ptx = unset.no_ptx = false;
    if ((kind->only_ptx || kind->no_ptx) && would_run(failing, &unset))
        return kind->only_ptx ? "Unset CUDA_FORCE_PTX_JIT." : "Unset CUDA_DISABLE_PTX_JIT.";

    const char *driver = driver_to_install(failing), *other = another_build(*failing->all);
    if (failing->all->fit->obstacle == NVRTC_TOO_NEW)
        other = arena_printf("install the NVRTC of CUDA %s or earlier (in conda, cuda-version=%s)",
                             release_text(kind->cuda_version), release_text(kind->cuda_version));
    else if (kind->only_ptx)
        other = arena_printf("%s, and unset CUDA_FORCE_PTX_JIT", other);

    if (driver)
        return arena_printf("%s; or %s.", driver, other);
    return as_sentence(other);
}

static const char *fix_missing(const struct member *library)
{
    if (library->path)
        return arena_printf("Install the package that has %s again.", library->name);
    return arena_printf("Install the package that has %s, or add the library's folder to "
                        "LD_LIBRARY_PATH.",
                        library->name);
}

/* Unlike a runtime, a compiler may have to be no newer than the driver's minor. */
static const char *fix_compiler(struct judged judged)
{
    const char *compiler = compiler_name(judged.fit->decider->file);
    int64_t driver = driver_release(judged.kind);

    if (judged.fit->doubt == DOUBT_COMPILER_TOO_NEW)
        return arena_printf("Replace %s with that of CUDA %s (in conda, cuda-version=%s), or "
                            "install a driver for CUDA %s.",
                            compiler, release_text(driver), release_text(driver),
                            release_text(judged.fit->version));
    return arena_printf("Replace %s with that of %s.", compiler, toolkits(judged.kind));
}

static const char *fix_doubt(struct judged judged)
{
    switch (judged.fit->doubt) {
    case DOUBT_GPU:
    case DOUBT_PTX:
    case DOUBT_DRIVER:
        return "Run this on the target machine without --cards, or describe that machine with "
               "--for, as in T4,driver=535.";
    case DOUBT_NVRTC:
        return "Install NVIDIA's own libnvrtc, of a CUDA that is no newer than the driver's.";
    case DOUBT_LIBRARY_NOT_HERE:
    case DOUBT_OPENED_LIBRARY:
        return fix_missing(judged.fit->decider);
    case DOUBT_COMPILER_LACKS_GPU:
    case DOUBT_COMPILER_TOO_NEW:
        return fix_compiler(judged);
    case DOUBT_NO_PROMISE:
    case DOUBT_SIDE_CONTAINER:
        break;
    }
    return as_sentence(another_build(judged));
}

const char *find_fix(const struct judged *all, size_t count)
{
    const struct failing failing = {all, count, all->kind};
    const struct fit *fit = all->fit;

    if (fit->runs == RUNS_UNKNOWN)
        return fix_doubt(*all);
    switch (fit->obstacle) {
    case LIBRARY_MISSING:
        return fix_missing(fit->decider);
    case LIBRARY_TOO_OLD:
        return arena_printf("Install the %s that %s was built with, or a newer one. If "
                            "LD_LIBRARY_PATH leads to the old one, take %s out of it.",
                            base_name(fit->decider->name), library_name(fit->decider->importer),
                            folder_of(fit->decider->path));
    case WRONG_PROCESSOR:
        return arena_printf("Install a build of %s for %s processors.", what_to_replace(*all),
                            processor_name((int)fit->version));
    case CPU_BUILD:
        return arena_printf(
            "Uninstall torch, and install its build for %s (in conda, pytorch-gpu).",
            toolkits(all->kind));
    default:
        return fix_code(&failing);
    }
}
