/* The kinds of GPU that --can-run judges for: those of the hosts, or those that --for describes. */
#include "base/arena.h"
#include "base/hostlist.h"
#include "base/map.h"
#include "base/str.h"
#include "check/binaries/fit.h"
#include "hardware/releases.h"
#include "model/card.h"

static bool parse_dotted(const char *text, int64_t *major, int64_t *minor)
{
    return parse_digits(&text, 10, major) && skip_prefix(&text, ".") &&
           parse_digits(&text, 10, minor) && !*text && *major < 100 && *minor < 10;
}

const char *describe_host(const char *text, struct fit_options *options)
{
    struct gpu_kind kind = {.cuda_version = UNKNOWN, .has_new_driver = true, .hostlist = ""};
    char **parts = split(text, ',');
    int64_t major, minor;

    if (!parse_dotted(trimmed(parts[0]), &major, &minor))
        return "it takes a compute capability with its dot, as in 8.6 or 8.6,cuda=12.2";
    kind.capability = (struct capability){(int)major, (int)minor};
    if (!is_possible_capability(kind.capability))
        return arena_printf("no GPU has compute capability %s; cuprobe -a compute_capability "
                            "prints the value for this machine",
                            trimmed(parts[0]));

    if (parts[1]) {
        const char *version = trimmed(parts[1]);

        if (parts[2] || !skip_prefix_nocase(&version, "cuda="))
            return "only cuda=VERSION may follow the capability, as in 8.6,cuda=12.2; give --for "
                   "again for another GPU";
        if (!parse_dotted(version, &major, &minor) ||
            (newest_ptx(1000 * major + 10 * minor) == UNKNOWN &&
             1000 * major + 10 * minor < newest_release()))
            return "cuda= takes the driver's version of CUDA, such as 12.2; cuprobe -a "
                   "cuda_version prints the value for this machine";
        kind.cuda_version = 1000 * major + 10 * minor;
        kind.has_new_driver = false;
    }
    PUSH(options->described, options->described_count) = CLONE(kind);
    return NULL;
}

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

struct fits *find_kinds(const struct verdicts *verdicts, const struct fit_options *options)
{
    struct fits *fits =
        CLONE(((struct fits){.kinds = options->described, .kind_count = options->described_count}));
    struct map kinds = {0};

    for (size_t i = 0; i < verdicts->count; i++)
        for (size_t j = 0; j < verdicts->sorted[i]->selected_count; j++)
            add_to_kind(fits, &kinds, &verdicts->sorted[i]->selected[j]);
    /* The run has failed already, and the files' targets are still worth showing. */
    if (!fits->kind_count)
        PUSH(fits->kinds, fits->kind_count) = NEW(struct gpu_kind, 1);
    for (size_t i = 0; i < fits->kind_count; i++)
        fits->kinds[i]->hostlist = hostlist_fold(fits->kinds[i]->hosts);
    return fits;
}

bool static_runtime_matters(const struct fits *fits, const struct fit_options *options)
{
    for (size_t i = 0; i < fits->kind_count; i++) {
        int64_t driver = driver_release(fits->kinds[i]);

        if (last_toolkit(fits->kinds[i]->capability) != UNKNOWN ||
            (driver == UNKNOWN ? options->is_strict : driver / 1000 < newest_release() / 1000))
            return true;
    }
    return false;
}
