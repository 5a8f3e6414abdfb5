/* Words the failures of --can-run. A fix is offered only if the files would pass after it. */
#include "base/str.h"
#include "check/binaries/fit.h"
#include "check/causes.h"
#include "hardware/releases.h"

struct failing {
    const struct program *program;
    const struct gpu_kind *kind;
    const struct fit *fit;
    const struct fit_options *options;
};

static bool would_run(const struct failing *failing, struct gpu_kind kind)
{
    struct fit_options options = {0};
    enum runs runs = program_fit(failing->program, &kind, &options, NULL).runs;

    return runs < RUNS_PARTLY || (runs != RUNS_NOT && !failing->options->is_strict);
}

/* NULL if no driver that supports the GPU would help. */
static const char *driver_to_install(const struct failing *failing)
{
    struct gpu_kind newer = *failing->kind;
    int64_t last = last_driver_release(newer.capability), branch;

    if (newer.has_new_driver || newer.cuda_version <= 0)
        return NULL;
    do
        newer.cuda_version = next_release(newer.cuda_version);
    while (newer.cuda_version != UNKNOWN && !would_run(failing, newer));

    if (last != UNKNOWN && (newer.cuda_version == UNKNOWN || newer.cuda_version > last))
        return NULL;
    if (newer.cuda_version == UNKNOWN) {
        newer.has_new_driver = true;
        return would_run(failing, newer) ? "Install a newer driver" : NULL;
    }

    const char *limit = last == UNKNOWN
                            ? ""
                            : arena_printf(" (%" PRId64 " is the last that supports this GPU)",
                                           last_driver_branch(newer.capability));
    if ((branch = first_driver_branch(newer.cuda_version)) == UNKNOWN)
        return arena_printf("Install a driver for CUDA %s or later%s",
                            release_text(newer.cuda_version), limit);
    return arena_printf(branch == last_driver_branch(newer.capability)
                            ? "Install driver %" PRId64 ", for CUDA %s%s"
                            : "Install driver %" PRId64 " or later, for CUDA %s%s",
                        branch, release_text(newer.cuda_version), limit);
}

/* The toolkits that compile for the GPU, and whose runtime the driver takes. */
static const char *toolkits(const struct gpu_kind *kind)
{
    int64_t first = first_toolkit(kind->capability), last = last_toolkit(kind->capability),
            driver = driver_release(kind);

    if (first == UNKNOWN)
        return "";
    if (driver >= first && driver / 1000 < newest_release() / 1000 &&
        (last == UNKNOWN || driver < last))
        last = driver;
    if (last == first)
        return arena_printf(", with CUDA %s", release_text(first));
    return last == UNKNOWN
               ? arena_printf(", with CUDA %s or later", release_text(first))
               : arena_printf(", with CUDA %s to %s", release_text(first), release_text(last));
}

static const char *find_fix(const struct failing *failing)
{
    const struct gpu_kind *kind = failing->kind;
    const char *driver = driver_to_install(failing),
               *variable = kind->only_ptx ? "CUDA_FORCE_PTX_JIT" : "CUDA_DISABLE_PTX_JIT";
    int sm = capability_number(kind->capability);
    struct gpu_kind unset = *kind;

    unset.only_ptx = unset.no_ptx = false;
    if ((kind->only_ptx || kind->no_ptx) && would_run(failing, unset))
        return arena_printf("Unset %s.", variable);

    const char *build =
        arena_printf("for sm_%d (-gencode=arch=compute_%d,code=sm_%d)%s%s", sm, sm, sm,
                     toolkits(kind), kind->only_ptx ? ", and unset CUDA_FORCE_PTX_JIT" : "");
    if (failing->fit->obstacle == NVRTC_TOO_NEW)
        return arena_printf("%s%s the NVRTC of CUDA %s or earlier (in conda, cuda-version=%s).",
                            or_else(driver, ""), driver ? "; or install" : "Install",
                            release_text(kind->cuda_version), release_text(kind->cuda_version));
    return driver ? arena_printf("%s; or use a build %s.", driver, build)
                  : arena_printf("Use a build %s.", build);
}

static struct result *find_failure(const struct failing *failing)
{
    const struct gpu_kind *kind = failing->kind;
    const struct fit *fit = failing->fit;
    const struct member *needed_by = fit->decider->needed_by;
    const char *file = needed_by ? base_name(fit->decider->name) : fit->decider->path;
    const char *gpu = kind->name ? arena_printf("the %s", kind->name)
                                 : arena_printf("a GPU of compute capability %s",
                                                or_else(capability_text(kind->capability), "?"));
    const char *driver = release_text(driver_release(kind)), *version = release_text(fit->version);

    if (fit->runs == RUNS_UNKNOWN)
        return failure_new(CAUSE_not_proved,
                           arena_printf("%s may not run on %s: %s", file, gpu, fit->why_unknown));
    switch (fit->obstacle) {
    case LIBRARY_MISSING:
        return failure_new(CAUSE_library_missing,
                           arena_printf("%s was not found, and %s needs it", fit->decider->name,
                                        (needed_by ? needed_by : fit->decider)->path));
    case RUNTIME_TOO_NEW:
        return failure_new(
            CAUSE_runtime_too_new,
            driver && driver_release(kind) < fit->version && !kind->has_new_driver
                ? arena_printf(
                      "%s links to the libraries of CUDA %s, and the driver is for CUDA %s", file,
                      version, driver)
                : arena_printf("%s links to the libraries of CUDA %s, which no longer support %s",
                               file, version, gpu));
    case ZSTD:
        return failure_new(CAUSE_compression_too_new,
                           arena_printf("%s is compressed with zstd, which needs a driver for CUDA "
                                        "%s, and the driver is for CUDA %s",
                                        file, version, driver));
    case NVRTC_TOO_NEW:
        return failure_new(CAUSE_ptx_too_new,
                           arena_printf("%s compiles its kernels with NVRTC %s, whose PTX is too "
                                        "new for the driver (CUDA %s)",
                                        file, version, driver));
    case PTX_TOO_NEW:
        return failure_new(
            CAUSE_ptx_too_new,
            arena_printf("%s has only PTX %s for %s, and the driver (CUDA %s) compiles up to %s",
                         file, ptx_text(fit->version), gpu, driver,
                         ptx_text(newest_ptx(driver_release(kind)))));
    default:
        break;
    }

    struct fit own = find_fit(fit->decider->file, kind);
    const char *targets = strvec_join(target_names(fit->decider->file), " ");
    if (own.running && own.main_containers == 1)
        return failure_new(CAUSE_no_kernel_image,
                           arena_printf("the main container of %s has no code for %s (sm_%d)", file,
                                        gpu, capability_number(kind->capability)));
    if (own.running)
        return failure_new(CAUSE_no_kernel_image,
                           arena_printf("%" PRId64 " of the %" PRId64
                                        " main containers of %s lack code for %s (sm_%d)",
                                        own.main_containers - own.main_running, own.main_containers,
                                        file, gpu, capability_number(kind->capability)));
    return failure_new(CAUSE_no_kernel_image,
                       arena_printf("%s has %s, and %s needs %s_%d", file, targets, gpu,
                                    kind->only_ptx ? "compute" : "sm",
                                    capability_number(kind->capability)));
}

struct result *explain_fit(const struct program *program, const struct gpu_kind *kind,
                           const struct fit *fit, const struct fit_options *options)
{
    struct failing failing = {program, kind, fit, options};

    if (fit->runs < (options->is_strict ? RUNS_PARTLY : RUNS_NOT))
        return NULL;

    struct result *failure = find_failure(&failing);
    if (!failure->fix)
        failure->fix = find_fix(&failing);
    if (fit->decider->needed_by)
        strvec_push(&failure->evidence,
                    arena_printf("chain: %s", strvec_join(member_chain(fit->decider), " -> ")));
    return failure;
}
