/* The rules by which the driver chooses code for a GPU. */
#include "check/binaries/binaries.h"

#include "hardware/releases.h"

/* From the best to the worst. */
enum match { MATCH_CUBIN, MATCH_PTX, MATCH_MAYBE, MATCH_NONE, MATCH_COUNT };

/* The driver's version aside. */
static enum match match_target(const struct target *target, struct capability gpu)
{
    enum match fits = target->code == CODE_CUBIN ? MATCH_CUBIN
                      : target->code == CODE_PTX ? MATCH_PTX
                                                 : MATCH_MAYBE;
    int built = capability_number(target->capability), own = capability_number(gpu);
    bool later_minor = gpu.major == target->capability.major && own > built;

    if (built == own)
        return fits;
    if (target->code != CODE_CUBIN && !target->suffix && own > built)
        return fits;
    /* CUDA 13 renamed 10.1 to 11.0. */
    if (MIN(built, own) == 101 && MAX(built, own) == 110)
        return MATCH_MAYBE;
    if (!later_minor || target->suffix == 'a')
        return MATCH_NONE;
    if (target->suffix == 'f')
        return is_tegra_capability(gpu) || is_tegra_capability(target->capability) ? MATCH_NONE
                                                                                   : fits;
    return is_tegra_capability(gpu) ? MATCH_MAYBE : fits;
}

static enum match match_ptx_version(int version, const struct gpu_kind *kind, struct fit *fit)
{
    int64_t newest = newest_ptx(kind->cuda_version), needed = first_release_for_ptx(version);

    if (needed != UNKNOWN && needed <= kind->cuda_version)
        return MATCH_PTX;
    if (newest == UNKNOWN) {
        fit->why_unknown = "which PTX the driver compiles is unknown";
        return MATCH_MAYBE;
    }
    fit->ptx_too_new = MAX(fit->ptx_too_new, version);
    return MATCH_NONE;
}

static int ptx_rank(const struct target *target)
{
    return 3 * capability_number(target->capability) +
           (target->suffix == 'a' ? 2 : target->suffix != 0);
}

static enum match match_container(const struct binary *binary, uint64_t targets,
                                  const struct gpu_kind *kind, struct fit *fit)
{
    const struct target *ptx = NULL;
    enum match best = MATCH_NONE;

    for (size_t i = 0; i < binary->target_count; i++) {
        const struct target *target = &binary->targets[i];

        if (!(targets >> i & 1) || (target->code == CODE_PTX ? kind->no_ptx : kind->only_ptx))
            continue;

        enum match match = match_target(target, kind->capability);
        if (match != MATCH_PTX)
            best = MIN(best, match);
        else if (!ptx || ptx_rank(target) > ptx_rank(ptx))
            ptx = target;
    }
    if (best == MATCH_CUBIN || !ptx)
        return best;

    /* The driver takes the highest PTX that fits the GPU, and tries no other. */
    enum match compiled = match_ptx_version(ptx->ptx_version, kind, fit);
    return MIN(best, compiled);
}

static void count_matches(const struct binary *binary, const struct gpu_kind *kind, struct fit *fit,
                          int64_t counts[static MATCH_COUNT])
{
    enum match inputs = MATCH_CUBIN;
    bool has_inputs = false, inputs_have_lto = false;

    for (const struct container_set *set = binary->sets; set < binary->sets + binary->set_count;
         set++) {
        enum match match = match_container(binary, set->targets, kind, fit);

        if (set->is_link_input)
            inputs = MAX(inputs, match);
        else
            counts[match] += set->count;
        has_inputs |= set->is_link_input;
    }
    for (size_t i = 0; i < binary->target_count; i++)
        inputs_have_lto |= binary->targets[i].code == CODE_LTO;

    /* Where the linked container has nothing for the GPU, the driver links the inputs' PTX. */
    if (has_inputs && (binary->has_empty_link || !(counts[MATCH_CUBIN] + counts[MATCH_PTX] +
                                                   counts[MATCH_MAYBE] + counts[MATCH_NONE]))) {
        counts[inputs]++;
    } else if (counts[MATCH_NONE] &&
               (inputs == MATCH_PTX || (inputs == MATCH_MAYBE && !inputs_have_lto))) {
        counts[MATCH_NONE]--;
        counts[inputs]++;
    }
}

/* From CUDA 11, any driver of the runtime's major will do. */
static bool runtime_is_too_new(int64_t runtime, int64_t driver)
{
    return driver > 0 && driver < (runtime >= 11000 ? runtime / 1000 * 1000 : runtime);
}

struct fit find_fit(const struct binary *binary, const struct gpu_kind *kind)
{
    struct fit fit = {.why_unknown = "NVIDIA promises nothing for this code on this GPU"};
    int64_t counts[MATCH_COUNT] = {0};

    count_matches(binary, kind, &fit, counts);
    fit.running = counts[MATCH_CUBIN] + counts[MATCH_PTX];
    fit.containers = fit.running + counts[MATCH_MAYBE] + counts[MATCH_NONE];
    fit.runtime_too_new = runtime_is_too_new(binary->runtime_version, kind->cuda_version);

    if (fit.runtime_too_new) {
        fit.runs = RUNS_NOT;
        fit.running = 0;
    } else if (!kind->capability.major) {
        fit.runs = RUNS_UNKNOWN;
        fit.running = UNKNOWN;
        fit.why_unknown = "the compute capability is unknown";
    } else if (counts[MATCH_NONE] == fit.containers) {
        fit.runs = RUNS_NOT;
    } else if (fit.running && binary->runtime_version && kind->cuda_version <= 0) {
        fit.runs = RUNS_UNKNOWN;
        fit.why_unknown = arena_printf("its code fits, and it needs a driver for CUDA %s",
                                       release_text(binary->runtime_version));
    } else if (fit.running && counts[MATCH_NONE]) {
        fit.runs = RUNS_PARTLY;
    } else {
        fit.runs = counts[MATCH_MAYBE] ? RUNS_UNKNOWN
                   : counts[MATCH_PTX] ? RUNS_AS_PTX
                                       : RUNS_NATIVELY;
    }
    return fit;
}
