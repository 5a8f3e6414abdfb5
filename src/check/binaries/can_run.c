/* --can-run: judges each file on each kind of GPU, and words the failures. */
#include "base/arena.h"
#include "base/hostlist.h"
#include "base/map.h"
#include "base/str.h"
#include "check/binaries/binaries.h"
#include "check/causes.h"
#include "hardware/releases.h"
#include "model/card.h"

static bool is_on(const char *variable)
{
    return variable && to_integer(variable) > 0;
}

static void add_to_kind(struct fits *fits, struct map *kinds, const struct subject *subject)
{
    const struct host *host = subject->host;
    struct gpu_kind own = {
        .name = or_else(subject_name(subject), subject->gpu ? NULL : subject_chip(subject)),
        .capability = subject_capability(subject),
        .cuda_version = subject->gpu ? host->cuda_version : UNKNOWN,
        .only_ptx = is_on(host->CUDA_FORCE_PTX_JIT),
        .no_ptx = is_on(host->CUDA_DISABLE_PTX_JIT)};
    int64_t key[] = {(intptr_t)intern_text(own.name),
                     own.capability.major,
                     own.capability.minor,
                     own.cuda_version,
                     own.only_ptx,
                     own.no_ptx};
    void **slot = map_slot(kinds, key, sizeof key);

    if (!*slot)
        *slot = PUSH(fits->kinds, fits->kind_count) = CLONE(own);

    struct strvec *hosts = &((struct gpu_kind *)*slot)->hosts;
    if (!hosts->count || hosts->at[hosts->count - 1] != subject->verdict->label)
        strvec_push(hosts, subject->verdict->label);
}

static void find_kinds(struct fits *fits, const struct verdicts *verdicts)
{
    struct map kinds = {0};

    for (size_t i = 0; i < verdicts->count; i++)
        for (size_t j = 0; j < verdicts->sorted[i]->selected_count; j++)
            add_to_kind(fits, &kinds, &verdicts->sorted[i]->selected[j]);
    /* The run has failed already, and the files' targets are still worth showing. */
    if (!fits->kind_count)
        PUSH(fits->kinds, fits->kind_count) = NEW(struct gpu_kind, 1);
    for (size_t i = 0; i < fits->kind_count; i++)
        fits->kinds[i]->hostlist = hostlist_fold(fits->kinds[i]->hosts);
}

static const char *driver_to_install(int64_t release)
{
    if (release == UNKNOWN)
        return "Install a newer driver";
    if (first_driver_branch(release) == UNKNOWN)
        return arena_printf("Install a driver for CUDA %s or later", release_text(release));
    return arena_printf("Install driver %" PRId64 " or later, for CUDA %s",
                        first_driver_branch(release), release_text(release));
}

static struct result *explain(const struct binary *binary, const struct gpu_kind *kind,
                              const struct fit *fit)
{
    const char *driver = release_text(kind->cuda_version), *gpu = or_else(kind->name, "GPU");
    const char *first = release_text(first_toolkit(kind->capability));
    int sm = capability_number(kind->capability);
    struct result *failure;

    if (fit->runtime_too_new) {
        failure = failure_new(
            CAUSE_runtime_too_new,
            arena_printf("%s links to the libraries of CUDA %s, and the driver is for CUDA %s",
                         binary->path, release_text(binary->runtime_version), driver));
        failure->fix = arena_printf("%s; or use a build for CUDA %s or earlier.",
                                    driver_to_install(binary->runtime_version), driver);
    } else if (fit->ptx_too_new) {
        failure = failure_new(
            CAUSE_ptx_too_new,
            arena_printf(
                "%s has only PTX %s for the %s, and the driver (CUDA %s) compiles up to %s",
                binary->path, ptx_text(fit->ptx_too_new), gpu, driver,
                ptx_text(newest_ptx(kind->cuda_version))));
        failure->fix = arena_printf("%s; or build for sm_%d.",
                                    driver_to_install(first_release_for_ptx(fit->ptx_too_new)), sm);
    } else {
        const char *variable = kind->only_ptx ? "CUDA_FORCE_PTX_JIT"
                               : kind->no_ptx ? "CUDA_DISABLE_PTX_JIT"
                                              : NULL;
        struct gpu_kind unset = {.capability = kind->capability,
                                 .cuda_version = kind->cuda_version};

        variable = variable && find_fit(binary, &unset).runs != RUNS_NOT ? variable : NULL;
        failure = failure_new(
            CAUSE_no_kernel_image,
            arena_printf("%s has %s, and the %s %s", binary->path,
                         strvec_join(target_names(binary), " "), gpu,
                         variable ? arena_printf("may use none of it under %s", variable)
                                  : arena_printf("needs sm_%d", sm)));
        failure->fix =
            variable ? arena_printf("Unset %s.", variable)
                     : arena_printf("Build for sm_%d (-gencode=arch=compute_%d,code=sm_%d)%s%s%s.",
                                    sm, sm, sm, first ? arena_printf(", with CUDA %s", first) : "",
                                    !first                                      ? ""
                                    : last_toolkit(kind->capability) == UNKNOWN ? " or later"
                                                                                : " to ",
                                    or_else(release_text(last_toolkit(kind->capability)), ""));
    }
    return failure;
}

static bool skip_architecture(const char **at)
{
    const char *rest = *at;
    int64_t number;

    skip_prefix(&rest, strchr("_-.", *rest) ? (char[]){*rest, '\0'} : "");
    if (!skip_prefix_nocase(&rest, "sm") && !skip_prefix_nocase(&rest, "compute"))
        return false;
    skip_prefix(&rest, "_");
    if (!parse_digits(&rest, 10, &number) || number < 20)
        return false;
    *at = rest + ((*rest == 'a' || *rest == 'f') && !is_letter(rest[1]));
    return true;
}

/* What siblings share: ops.so for both ops_sm90.so and ops_sm100a.so. */
static const char *without_architectures(const char *path)
{
    char *kept = NEW(char, strlen(path) + 1), *end = kept;

    while (*path)
        if (!skip_architecture(&path))
            *end++ = *path++;
    return kept;
}

static void find_siblings(struct fits *fits, size_t kind)
{
    struct map running = {0};

    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < fits->binaries.count; i++) {
            struct binary *binary = &fits->binaries.at[i];
            struct fit *fit = &fits->at[i * fits->kind_count + kind];
            const char *stem = without_architectures(binary->path);
            void **sibling = map_slot(&running, stem, strlen(stem));

            if (binary->in_folder && fit->runs != RUNS_NOT)
                *sibling = binary;
            else if (binary->in_folder && *sibling && !streq(stem, binary->path))
                fit->replaced_by = ((struct binary *)*sibling)->path;
        }
}

struct fits *check_binaries(const struct verdicts *verdicts, struct binaries binaries)
{
    struct fits *fits = NEW(struct fits, 1);

    fits->binaries = binaries;
    find_kinds(fits, verdicts);
    fits->at = NEW(struct fit, binaries.count * fits->kind_count);
    for (size_t i = 0; i < binaries.count * fits->kind_count; i++)
        fits->at[i] =
            find_fit(&binaries.at[i / fits->kind_count], fits->kinds[i % fits->kind_count]);
    for (size_t kind = 0; kind < fits->kind_count; kind++)
        find_siblings(fits, kind);

    for (size_t i = 0; i < binaries.count * fits->kind_count; i++) {
        const struct gpu_kind *kind = fits->kinds[i % fits->kind_count];

        if (fits->at[i].runs != RUNS_NOT)
            continue;

        struct result *failure = explain(&binaries.at[i / fits->kind_count], kind, &fits->at[i]);
        if (verdicts->count > 1)
            failure->message = arena_printf("%s: %s", kind->hostlist, failure->message);
        fits->at[i].failure = failure;
        if (!fits->at[i].replaced_by)
            results_add(&fits->results, failure);
    }
    for (size_t i = 0; i < binaries.bad_files.count; i++)
        results_add(&fits->results, failure_new(CAUSE_bad_input, binaries.bad_files.at[i]));
    for (size_t i = 0; i < binaries.notes.count; i++)
        results_add(&fits->results, result_new(OUTCOME_NOTE, "%s", binaries.notes.at[i]));
    if (binaries.timed_out)
        results_add(&fits->results, failure_new(CAUSE_stalled_input,
                                                "the files had not all been read by the deadline"));
    return fits;
}
