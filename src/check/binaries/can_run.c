/*
 * --can-run. Each program gets a verdict for each kind of GPU (program.c). Some that do not run
 * are then excused (excuses.c), and the rest are gathered into findings (findings.c).
 */
#include <elf.h>

#include "base/arena.h"
#include "base/clock.h"
#include "base/map.h"
#include "base/str.h"
#include "check/binaries/steps.h"
#include "check/causes.h"

/* What was read by the deadline is still judged for a moment, so that a failure in it is told. */
enum { LEAST_MS_TO_JUDGE = 200 };

/* Each is said once, however many files it is true of. */
struct notes {
    struct map seen;
    struct strvec texts, missing_libraries;
};

static void add_once(struct notes *notes, struct strvec *list, const char *text)
{
    void **seen = map_slot(&notes->seen, text, strlen(text));

    if (!*seen)
        strvec_push(list, text);
    *seen = notes;
}

/* Notes the members that were left out of the verdict. */
static void note_members(struct notes *notes, const struct program *program,
                         const struct gpu_kind *kind, const struct fit_options *options)
{
    FOR_EACH_MEMBER (member, program) {
        if (!member->file && member_fit(program, member, kind, options).runs == RUNS_NO_CODE)
            add_once(notes, &notes->missing_libraries, member->name);
        if (is_overlooked(program, member, kind))
            add_once(notes, &notes->texts,
                     arena_printf("%s lacks code for sm_%d, but few programs use it",
                                  library_name(member), capability_number(kind->capability)));
    }
}

static void judge_program(const struct program *program, const struct gpu_kind *kind,
                          const struct fit_options *options, struct fit *fit)
{
    const struct judged judged = {program, kind, fit};
    enum runs first_to_fail = options->is_strict ? RUNS_UNKNOWN : RUNS_PARTLY;

    *fit = program_fit(program, kind, options);
    if (fit->runs == RUNS_UNKNOWN)
        fit->why_unknown = why_unknown(judged);
    if (fit->runs < first_to_fail)
        return;

    struct result *failure = explain_fit(judged);
    failure->fix = find_fix(&judged, 1);
    fit->failure = failure;
}

/* A file that only links to CUDA is left out, unless that fails. */
static void judge_programs(struct fits *fits, const struct fit_options *options,
                           struct notes *notes)
{
    struct binaries *binaries = &fits->binaries;
    int64_t deadline = MAX(binaries->deadline, now_ms() + LEAST_MS_TO_JUDGE);
    size_t kept = 0;

    fits->at = NEW(struct fit, binaries->count * fits->kind_count);
    for (size_t i = 0; i < binaries->count; i++) {
        struct program *program = &binaries->at[kept];
        bool has_verdict = false;

        *program = binaries->at[i];
        for (size_t kind = 0; kind < fits->kind_count; kind++) {
            struct fit *fit = fit_of(fits, program, kind);

            if (now_ms() >= deadline) {
                binaries->timed_out = true;
                binaries->count = kept;
                return;
            }
            judge_program(program, fits->kinds[kind], options, fit);
            note_members(notes, program, fits->kinds[kind], options);
            has_verdict |= fit->runs != RUNS_NO_CODE;
        }
        if (has_verdict)
            kept++;
    }
    binaries->count = kept;
}

/* Nothing says which processor another host has, unless its GPU comes with only one. */
static struct result *warn_of_processor(const struct fits *fits, const struct gpu_kind *kind)
{
    if (!kind->is_arm_only)
        return NULL;
    FOR_EACH_PROGRAM (program, fits) {
        if (program->members->file->machine != EM_X86_64)
            continue;

        struct result *warning =
            failure_new(CAUSE_wrong_processor,
                        arena_printf("%s comes only with Arm processors, and %s is for x86-64",
                                     gpu_name(kind), program->members->path));
        warning->outcome = OUTCOME_WARNING;
        warning->fix = "Check the build for Arm (aarch64) instead.";
        return warning;
    }
    return NULL;
}

static struct result *check_kind(struct fits *fits, size_t kind, const struct fit_options *options,
                                 struct notes *notes)
{
    excuse_files(fits, kind, options);
    FOR_EACH_PROGRAM (program, fits) {
        struct fit *fit = fit_of(fits, program, kind);

        fit->fails = fit->failure && !fit->is_excused && program->origin != ONLY_NEEDED;
        if (program->is_cpu_build && fit->is_excused)
            add_once(notes, &notes->texts,
                     arena_printf("%s is PyTorch's build for CPUs; --strict fails this",
                                  program->package.folder));
    }

    struct result *results = gather_findings(fits, kind);
    if (!options->is_this_machine)
        results_add(&results, warn_of_processor(fits, fits->kinds[kind]));
    return results;
}

/* Returns the new end of the list, so that a long one is not walked again for each result. */
static struct result **append(struct result **end, struct result *more)
{
    for (*end = more; *end;)
        end = &(*end)->next;
    return end;
}

static struct result **append_notes(struct result **end, struct strvec texts)
{
    for (size_t i = 0; i < texts.count; i++)
        end = append(end, result_new(OUTCOME_NOTE, "%s", texts.at[i]));
    return end;
}

static struct result *note_missing(struct strvec libraries)
{
    if (!libraries.count)
        return NULL;
    if (libraries.count == 1)
        return result_new(OUTCOME_NOTE, "%s was not found on this machine, so it was not checked",
                          libraries.at[0]);
    return result_new(OUTCOME_NOTE, "%s were not found on this machine, so they were not checked",
                      first_few(libraries));
}

void check_binaries(struct fits *fits, struct binaries binaries, const struct fit_options *options,
                    bool name_hosts)
{
    struct result **end = &fits->results;
    struct notes notes = {0};

    fits->binaries = binaries;
    judge_programs(fits, options, &notes);
    for (size_t kind = 0; kind < fits->kind_count; kind++) {
        struct result *results = check_kind(fits, kind, options, &notes);

        if (name_hosts)
            for (struct result *result = results; result; result = result->next)
                result->message =
                    arena_printf("%s: %s", fits->kinds[kind]->hostlist, result->message);
        end = append(end, results);
    }
    end = append(end, check_arguments(fits, options->is_strict));

    for (size_t i = 0; i < binaries.bad_files.count; i++)
        end = append(end, failure_new(CAUSE_bad_input, binaries.bad_files.at[i]));
    if (fits->binaries.timed_out)
        end =
            append(end, failure_new(CAUSE_files_unread,
                                    "the files had not all been read and judged by the deadline"));
    end = append_notes(end, binaries.notes);
    end = append_notes(end, notes.texts);
    append(end, note_missing(notes.missing_libraries));
}
