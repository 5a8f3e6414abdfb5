/*
 * One wrong install fails dozens of files, and should read as one finding. A package has the cause
 * of its most telling file. All that have one cause then make one result, which describes the
 * most telling among them, lists the others, and has one fix.
 */
#include "base/arena.h"
#include "base/map.h"
#include "base/str.h"
#include "check/binaries/steps.h"
#include "check/causes.h"

/* Programs that are reported together. */
struct group {
    const struct program **at;
    size_t count;
    const struct program *speaker;
};

struct groups {
    const struct fits *fits;
    size_t kind;
    struct group **at;
    size_t count;
    struct map by_key;
};

static void add_to_group(struct groups *groups, const void *key, size_t key_size,
                         const struct program *program)
{
    void **slot = map_slot(&groups->by_key, key, key_size);

    if (!*slot) {
        *slot = NEW(struct group, 1);
        PUSH(groups->at, groups->count) = *slot;
    }

    struct group *group = *slot;
    PUSH(group->at, group->count) = program;
    if (!group->speaker || tells_more(groups->fits, groups->kind, program, group->speaker))
        group->speaker = program;
}

static struct judged judged_of(const struct groups *groups, const struct program *program)
{
    return (struct judged){program, groups->fits->kinds[groups->kind],
                           fit_of(groups->fits, program, groups->kind)};
}

/* A GPU that CUDA has dropped needs what a GPU without code does: another build. */
static const struct cause *shared_cause(const struct fit *fit)
{
    if (fit->runs == RUNS_UNKNOWN)
        return &causes[CAUSE_not_proved];
    if (fit->obstacle == GPU_DROPPED)
        return &causes[CAUSE_no_kernel_image];
    return fit->failure->cause;
}

/* What the list of the others calls it. */
static const char *short_name(struct judged judged)
{
    const struct program *program = judged.program;

    if (program->origin == NAMED)
        return program->members->path;
    return or_else(program->package.name, base_name(judged.fit->decider->name));
}

/* NULL if there are none but the library that the speaker has named already. */
static const char *list_others(const struct groups *groups, const struct group *group)
{
    const struct binary *told = judged_of(groups, group->speaker).fit->decider->file;
    struct strvec names = {0};

    for (size_t i = 0; i < group->count; i++) {
        const struct program *other = group->at[i];
        bool was_told = other->origin == IN_FOLDER && other->members->file == told;

        if (other != group->speaker && !was_told)
            strvec_push(&names, short_name(judged_of(groups, other)));
    }
    return names.count ? first_few(names) : NULL;
}

static const char *fix_for_all(const struct groups *groups, const struct group *group)
{
    struct judged *all = NEW(struct judged, group->count);
    size_t count = 0;

    all[count++] = judged_of(groups, group->speaker);
    for (size_t i = 0; i < group->count; i++)
        if (group->at[i] != group->speaker)
            all[count++] = judged_of(groups, group->at[i]);
    return find_fix(all, count);
}

static struct result *finding_of(const struct groups *groups, const struct group *group)
{
    struct judged speaker = judged_of(groups, group->speaker);
    struct result *finding = explain_fit(speaker);
    const char *others = list_others(groups, group);

    if (!speaker.fit->fails && !others)
        return result_new(OUTCOME_NOTE, "%s; --strict fails this", finding->message);
    if (!speaker.fit->fails)
        return result_new(OUTCOME_NOTE, "%s; also unknown: %s; --strict fails these",
                          finding->message, others);
    if (others)
        strvec_push(&finding->evidence, arena_printf("also failing: %s", others));
    finding->fix = fix_for_all(groups, group);
    return finding;
}

static bool is_reported(const struct program *program, const struct fit *fit)
{
    /* Without a GPU the run has failed already, and every verdict is unknown. */
    if (fit->runs == RUNS_UNKNOWN && fit->doubt == DOUBT_GPU && !fit->fails)
        return false;
    return fit->runs >= RUNS_UNKNOWN && !fit->is_excused && program->origin != ONLY_NEEDED;
}

struct result *gather_findings(const struct fits *fits, size_t kind)
{
    struct groups units = {.fits = fits, .kind = kind}, by_cause = units;
    struct result *findings = NULL;

    FOR_EACH_PROGRAM (program, fits) {
        const struct fit *fit = fit_of(fits, program, kind);

        if (!is_reported(program, fit))
            continue;

        const char *unit = unit_of(program, fit);
        add_to_group(&units, unit, strlen(unit), program);
    }
    for (size_t i = 0; i < units.count; i++) {
        const struct program *speaker = units.at[i]->speaker;
        const struct cause *cause = shared_cause(fit_of(fits, speaker, kind));

        add_to_group(&by_cause, &cause, sizeof cause, speaker);
    }

    /* The most telling comes first, since the first line is what a scheduler or a script shows. */
    for (size_t done = 0; done < by_cause.count; done++) {
        size_t best = done;

        for (size_t i = done + 1; i < by_cause.count; i++)
            if (tells_more(fits, kind, by_cause.at[i]->speaker, by_cause.at[best]->speaker))
                best = i;
        /* Beside a failure, what is merely unknown is left to the table. */
        if (!findings || fit_of(fits, by_cause.at[best]->speaker, kind)->fails)
            results_add(&findings, finding_of(&by_cause, by_cause.at[best]));
        by_cause.at[best] = by_cause.at[done];
    }
    return findings;
}
