/* The rules by which the driver chooses code for a GPU. */
#include "check/binaries/fit.h"

#include "hardware/releases.h"

/* From the best to the worst. */
enum match { MATCH_CUBIN, MATCH_PTX, MATCH_MAYBE, MATCH_NONE, MATCH_COUNT };

enum { FIRST_WITH_ZSTD = 12040, FAR_FUTURE = 999000 };

int64_t driver_release(const struct gpu_kind *kind)
{
    if (!kind->has_new_driver)
        return kind->cuda_version > 0 ? kind->cuda_version : UNKNOWN;
    return last_driver_release(kind->capability) != UNKNOWN ? last_driver_release(kind->capability)
                                                            : FAR_FUTURE;
}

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

static enum match refuse(struct fit *fit, enum obstacle obstacle, int64_t version)
{
    if (obstacle > fit->obstacle || (obstacle == fit->obstacle && version > fit->version)) {
        fit->obstacle = obstacle;
        fit->version = version;
    }
    return MATCH_NONE;
}

/* Whether the driver can use the entry that it has chosen. */
static enum match match_driver(const struct target *target, bool is_zstd, int64_t driver,
                               struct fit *fit)
{
    int64_t needed = target->code == CODE_PTX ? first_release_for_ptx(target->ptx_version) : 0;

    if (driver != FAR_FUTURE && (needed == UNKNOWN || needed > MAX(driver, 0))) {
        fit->why_unknown = "it is not known which versions of PTX the driver compiles";
        return newest_ptx(driver) == UNKNOWN ? MATCH_MAYBE
                                             : refuse(fit, PTX_TOO_NEW, target->ptx_version);
    }
    if (is_zstd && driver < FIRST_WITH_ZSTD) {
        fit->why_unknown = "its code is compressed with zstd, which needs driver 550 or later";
        return driver == UNKNOWN ? MATCH_MAYBE : refuse(fit, ZSTD, FIRST_WITH_ZSTD);
    }
    return target->code == CODE_PTX ? MATCH_PTX : MATCH_CUBIN;
}

static int rank(const struct target *target)
{
    return 3 * capability_number(target->capability) +
           (target->suffix == 'a' ? 2 : target->suffix != 0);
}

static enum match match_container(const struct binary *binary, uint64_t targets, uint64_t zstd,
                                  const struct gpu_kind *kind, struct fit *fit)
{
    const struct target *chosen[MATCH_MAYBE] = {0};
    enum match other = MATCH_NONE;

    for (size_t i = 0; i < binary->target_count; i++) {
        const struct target *target = &binary->targets[i];

        if (!(targets >> i & 1) || (target->code == CODE_PTX ? kind->no_ptx : kind->only_ptx))
            continue;

        enum match match = match_target(target, kind->capability);
        if (match >= MATCH_MAYBE)
            other = MIN(other, match);
        else if (!chosen[match] || rank(target) > rank(chosen[match]))
            chosen[match] = target;
    }

    /* The driver takes the nearest cubin, or else the highest PTX that fits, and tries no other. */
    const struct target *target = chosen[MATCH_CUBIN] ? chosen[MATCH_CUBIN] : chosen[MATCH_PTX];
    enum match match = target ? match_driver(target, zstd >> (target - binary->targets) & 1,
                                             driver_release(kind), fit)
                              : MATCH_NONE;
    return MIN(other, match);
}

static int span_of(const struct binary *binary, uint64_t targets)
{
    uint64_t majors = 0;

    for (size_t i = 0; i < binary->target_count; i++)
        majors |= (targets >> i & 1) << binary->targets[i].capability.major % 64;
    return __builtin_popcountll(majors);
}

static int widest_span(const struct binary *binary, enum place place)
{
    int widest = 0;

    for (size_t i = 0; i < binary->set_count; i++)
        if (binary->sets[i].place == place)
            widest = MAX(widest, span_of(binary, binary->sets[i].targets));
    return widest;
}

static struct container_set whole_pool(const struct binary *binary)
{
    struct container_set pool = {0};
    uint64_t plain = 0;

    for (size_t i = 0; i < binary->set_count; i++)
        if (binary->sets[i].place == PLACE_DATA) {
            pool.targets |= binary->sets[i].targets;
            plain |= binary->sets[i].targets & ~binary->sets[i].zstd;
        }
    pool.zstd = ~plain;
    return pool;
}

int main_span(const struct binary *binary)
{
    int own = widest_span(binary, PLACE_FATBIN) ? widest_span(binary, PLACE_FATBIN)
                                                : widest_span(binary, PLACE_LINK_INPUT);

    return own ? own : span_of(binary, whole_pool(binary).targets);
}

/*
 * Libraries keep some kernels apart, for one architecture each, so only the main containers decide:
 * those that span the most majors. A file that has nothing but a pool has that as its one.
 */
static void count_matches(const struct binary *binary, const struct gpu_kind *kind, bool only_main,
                          struct fit *fit, int64_t counts[static MATCH_COUNT])
{
    int widest = widest_span(binary, PLACE_FATBIN);
    enum match inputs = MATCH_CUBIN;
    bool has_inputs = false, inputs_have_lto = false;

    for (size_t i = 0; i < binary->set_count; i++) {
        const struct container_set *set = &binary->sets[i];

        if (set->place == PLACE_LINK_INPUT) {
            enum match match = match_container(binary, set->targets, set->zstd, kind, fit);

            inputs = MAX(inputs, match);
            has_inputs = true;
        } else if (!only_main ||
                   (set->place == PLACE_FATBIN && span_of(binary, set->targets) == widest)) {
            counts[match_container(binary, set->targets, set->zstd, kind, fit)] += set->count;
        }
    }
    for (size_t i = 0; i < binary->target_count; i++)
        inputs_have_lto |= binary->targets[i].code == CODE_LTO;

    /* Where the linked container has nothing for the GPU, the driver links the inputs' PTX. */
    if (has_inputs && (binary->has_empty_link || !widest)) {
        counts[inputs]++;
    } else if (counts[MATCH_NONE] &&
               (inputs == MATCH_PTX || (inputs == MATCH_MAYBE && !inputs_have_lto))) {
        counts[MATCH_NONE]--;
        counts[inputs]++;
    } else if (only_main && !widest && binary->set_count) {
        counts[match_container(binary, whole_pool(binary).targets, whole_pool(binary).zstd, kind,
                               fit)]++;
    }
}

static enum runs judge_code(const struct binary *binary, const struct gpu_kind *kind,
                            struct fit *fit)
{
    int64_t all[MATCH_COUNT] = {0}, counts[MATCH_COUNT] = {0};

    count_matches(binary, kind, false, &(struct fit){0}, all);
    fit->running = all[MATCH_CUBIN] + all[MATCH_PTX];
    fit->containers = fit->running + all[MATCH_MAYBE] + all[MATCH_NONE];
    count_matches(binary, kind, true, fit, counts);
    fit->main_running = counts[MATCH_CUBIN] + counts[MATCH_PTX];
    fit->main_containers = fit->main_running + counts[MATCH_MAYBE] + counts[MATCH_NONE];

    if (!fit->main_containers)
        return binary->compiles ? RUNS_AS_PTX : RUNS_NO_CODE;
    if (!kind->capability.major) {
        fit->why_unknown = "the compute capability is unknown";
        return RUNS_UNKNOWN;
    }
    if (!counts[MATCH_NONE])
        return counts[MATCH_MAYBE] ? RUNS_UNKNOWN : counts[MATCH_PTX] ? RUNS_AS_PTX : RUNS_NATIVELY;
    refuse(fit, NO_KERNEL, 0);
    return fit->main_running ? RUNS_PARTLY : counts[MATCH_MAYBE] ? RUNS_UNKNOWN : RUNS_NOT;
}

struct fit find_fit(const struct binary *binary, const struct gpu_kind *kind)
{
    struct fit fit = {.why_unknown = "NVIDIA does not say whether this code runs on this GPU"};
    int64_t runtime = binary->runtime_version, driver = driver_release(kind),
            last = last_toolkit(kind->capability);

    fit.runs = judge_code(binary, kind, &fit);

    /* No driver makes the libraries of a later CUDA run on a GPU that it has dropped. */
    bool has_dropped_gpu = last != UNKNOWN && runtime / 1000 > last / 1000 && fit.runs != RUNS_NOT;
    if (has_dropped_gpu || (driver != UNKNOWN && driver < runtime)) {
        fit.runs = RUNS_NOT;
        fit.running = fit.main_running = 0;
        refuse(&fit, RUNTIME_TOO_NEW, runtime);
    } else if (runtime && driver == UNKNOWN && fit.runs > RUNS_NO_CODE && fit.runs < RUNS_UNKNOWN) {
        fit.runs = RUNS_UNKNOWN;
        fit.why_unknown = arena_printf(
            "it has code for this GPU, but needs a driver for CUDA %s, and the driver is unknown",
            release_text(runtime));
    }
    return fit;
}
