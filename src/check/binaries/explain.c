/* Says what is wrong with a file. fixes.c says what to do about it. */
#include "base/str.h"
#include "check/binaries/steps.h"
#include "check/causes.h"
#include "hardware/releases.h"

enum { MOST_TARGETS_LISTED = 7, MOST_NAMES_LISTED = 5 };

const char *first_few(struct strvec names)
{
    if (names.count <= MOST_NAMES_LISTED)
        return strvec_join(names, ", ");
    return arena_printf("%s and %zu more",
                        strvec_join((struct strvec){names.at, MOST_NAMES_LISTED}, ", "),
                        names.count - MOST_NAMES_LISTED);
}

const char *gpu_name(const struct gpu_kind *kind)
{
    if (kind->name)
        return arena_printf("the %s", kind->name);
    return arena_printf("a GPU of compute capability %s",
                        or_else(capability_text(kind->capability), "?"));
}

/* The evidence has the whole path, where this has only the name. */
static const char *file_name(const struct program *program, const struct member *member)
{
    if (member->needed_by || program->package.name)
        return base_name(member->name);
    return member->path;
}

const char *compiler_name(const struct binary *file)
{
    static const char *const names[] = {
        [COMPILER_NVRTC] = "NVRTC", [COMPILER_NVVM] = "NVVM", [COMPILER_PTXAS] = "ptxas"};

    return arena_printf("%s %s", names[file->compiler], release_text(file->compiler_version));
}

const char *why_unknown(struct judged judged)
{
    const struct member *decider = judged.fit->decider;

    switch (judged.fit->doubt) {
    case DOUBT_NO_PROMISE:
        break;
    case DOUBT_GPU:
        return "the compute capability is unknown";
    case DOUBT_PTX:
        return "it is not known which versions of PTX the driver compiles";
    case DOUBT_DRIVER:
        return arena_printf("it needs a driver for CUDA %s, and the driver is unknown",
                            release_text(judged.fit->version));
    case DOUBT_NVRTC:
        return "it compiles its kernels with an NVRTC whose version is unknown";
    case DOUBT_SIDE_CONTAINER:
        return "some kernels have no code for this GPU, and they may be the program's own";
    case DOUBT_LIBRARY_NOT_HERE:
        return arena_printf("%s was not found on this machine", decider->name);
    case DOUBT_OPENED_LIBRARY:
        return arena_printf("it may open %s, which was not found", decider->name);
    case DOUBT_COMPILER_LACKS_GPU:
        return arena_printf("%s cannot compile for sm_%d", compiler_name(decider->file),
                            capability_number(judged.kind->capability));
    case DOUBT_COMPILER_TOO_NEW:
        return arena_printf("%s makes code that is too new for the driver, which is for CUDA %s",
                            compiler_name(decider->file),
                            release_text(driver_release(judged.kind)));
    }
    return "NVIDIA does not say whether this code runs on this GPU";
}

static const char *say_unknown(struct judged judged)
{
    const struct member *member = judged.fit->decider;

    /* The reason names a missing library, so the sentence is about the file that wants it. */
    if (!member->file)
        member = member->needed_by;
    return arena_printf("%s may not work on %s: %s", file_name(judged.program, member),
                        gpu_name(judged.kind), judged.fit->why_unknown);
}

static const char *say_no_kernel(struct judged judged)
{
    const struct binary *binary = judged.fit->decider->file;
    const char *file = file_name(judged.program, judged.fit->decider), *gpu = gpu_name(judged.kind);
    struct fit own = code_fit(binary, judged.kind);
    int sm = capability_number(judged.kind->capability);

    if (own.runs == RUNS_PARTLY)
        return arena_printf("%s: %s (sm_%d)", file, lacking_kernels(own.main, gpu), sm);
    if (own.all.running)
        return arena_printf("the main kernels of %s have no code for %s (sm_%d)", file, gpu, sm);

    struct strvec targets = target_names(binary);
    const char *needed = arena_printf("%s_%d", judged.kind->only_ptx ? "compute" : "sm", sm);
    /* A long list would push the rest out of the first line. */
    if (targets.count > MOST_TARGETS_LISTED)
        return arena_printf("%s has no code for %s (%s): its %zu targets go from %s to %s", file,
                            gpu, needed, targets.count, targets.at[0],
                            targets.at[targets.count - 1]);
    return arena_printf("%s has %s, and %s needs %s", file, strvec_join(targets, " "), gpu, needed);
}

static const char *say_missing(struct judged judged)
{
    const struct member *library = judged.fit->decider;
    const char *user = file_name(judged.program, library->needed_by);

    if (library->path)
        return arena_printf("%s is empty or is not a library, and %s needs it", library->path,
                            user);
    return arena_printf("%s was not found, and %s %s it", library->name, user,
                        library->is_opened ? "opens" : "needs");
}

static struct result *say(enum cause_id cause, const char *pattern, ...) PRINTF_LIKE(2);

static struct result *say(enum cause_id cause, const char *pattern, ...)
{
    struct strbuf message = {0};
    va_list arguments;

    va_start(arguments, pattern);
    strbuf_vprintf(&message, pattern, arguments);
    va_end(arguments);
    return failure_new(cause, message.text);
}

static struct result *say_obstacle(struct judged judged)
{
    const struct fit *fit = judged.fit;
    const struct member *decider = fit->decider;
    const char *file = file_name(judged.program, decider), *gpu = gpu_name(judged.kind);
    const char *driver = release_text(driver_release(judged.kind));
    const char *version = release_text(fit->version);

    switch (fit->obstacle) {
    case NO_OBSTACLE:
    case NO_KERNEL:
        break;
    case PTX_TOO_NEW:
        return say(CAUSE_ptx_too_new,
                   "%s has only PTX %s for %s, and the driver (CUDA %s) compiles up to %s", file,
                   ptx_text(fit->version), gpu, driver,
                   ptx_text(newest_ptx(driver_release(judged.kind))));
    case NVRTC_TOO_NEW:
        return say(CAUSE_ptx_too_new,
                   "%s compiles its kernels with NVRTC %s, whose PTX is too new for the driver "
                   "(CUDA %s)",
                   file, version, driver);
    case ZSTD_TOO_NEW:
        return say(CAUSE_compression_too_new,
                   "%s is compressed with zstd, which needs a driver for CUDA %s, and the driver "
                   "is for CUDA %s",
                   file, version, driver);
    case CUBIN_TOO_NEW:
        return say(CAUSE_runtime_too_new,
                   "%s was compiled with CUDA %" PRId64 ", and the driver is for CUDA %s", file,
                   fit->version / 1000, driver);
    case RUNTIME_TOO_NEW:
        return say(CAUSE_runtime_too_new,
                   "%s uses the libraries of CUDA %s, and the driver is for CUDA %s", file, version,
                   driver);
    case GPU_DROPPED:
        return say(CAUSE_runtime_too_new,
                   "%s uses the libraries of CUDA %s, which no longer support %s", file, version,
                   gpu);
    case LIBRARY_TOO_OLD:
        return say(CAUSE_library_too_old, "%s lacks %s, which %s needs", file,
                   decider->lacking_symbol, file_name(judged.program, decider->importer));
    case LIBRARY_MISSING:
        return failure_new(CAUSE_library_missing, say_missing(judged));
    case WRONG_PROCESSOR:
        return say(CAUSE_wrong_processor, "%s is for %s processors, and this machine's are %s",
                   file, processor_name(decider->file->machine), processor_name((int)fit->version));
    case CPU_BUILD:
        return say(CAUSE_cpu_only_build,
                   "this PyTorch was built without CUDA: it has %s, and no libtorch_cuda.so", file);
    }
    return failure_new(CAUSE_no_kernel_image, say_no_kernel(judged));
}

struct result *explain_fit(struct judged judged)
{
    const struct member *decider = judged.fit->decider;
    const char *package = judged.program->package.name;
    struct result *failure = judged.fit->runs == RUNS_UNKNOWN
                                 ? failure_new(CAUSE_not_proved, say_unknown(judged))
                                 : say_obstacle(judged);

    if (package)
        failure->message = arena_printf("%s: %s", package, failure->message);
    if (decider->needed_by)
        strvec_push(&failure->evidence,
                    arena_printf("chain: %s", strvec_join(member_chain(decider), " -> ")));
    else if (package)
        strvec_push(&failure->evidence, arena_printf("file: %s", decider->path));
    return failure;
}
