/* --can-run: judges each file on each kind of GPU, and gathers the failures. */
#include "base/arena.h"
#include "base/map.h"
#include "base/str.h"
#include "check/binaries/fit.h"
#include "check/causes.h"

enum { MOST_FILES_NAMED = 8, MOST_NOTES = 10 };

static bool has_verdict(const struct fit *fits, size_t count)
{
    while (count && fits[count - 1].runs == RUNS_NO_CODE)
        count--;
    return count;
}

/* A file that only links to CUDA is left out, unless that fails. */
static void judge_programs(struct fits *fits, const struct fit_options *options,
                           struct result **notes)
{
    struct binaries *binaries = &fits->binaries;
    size_t kept = 0;

    fits->at = NEW(struct fit, binaries->count * fits->kind_count);
    for (size_t i = 0; i < binaries->count; i++) {
        struct program *program = &binaries->at[kept];
        struct fit *row = &fits->at[kept * fits->kind_count];

        *program = binaries->at[i];
        for (size_t kind = 0; kind < fits->kind_count; kind++) {
            row[kind] = program_fit(program, fits->kinds[kind], options, notes);
            row[kind].failure = explain_fit(program, fits->kinds[kind], &row[kind], options);
        }
        kept += has_verdict(row, fits->kind_count);
    }
    binaries->count = kept;
}

/* A package fails once; and so does a library, however many files of a folder need it. */
static void add_failure(struct fits *fits, struct map *failures, const struct program *program,
                        const struct fit *fit, const char *hosts)
{
    const char *path = program->members->path;
    const char *key = program->origin == NAMED ? path
                      : program->package       ? program->package
                      : fit->decider->file ? arena_printf("%p", (const void *)fit->decider->file)
                                           : fit->decider->name;
    void **slot = map_slot(failures, key, strlen(key));
    struct result *failure = *slot;

    if (!failure) {
        failure = *slot = result_copy(fit->failure, OUTCOME_FAIL);
        failure->evidence = (struct strvec){0};
        for (size_t i = 0; i < fit->failure->evidence.count; i++)
            strvec_push(&failure->evidence, fit->failure->evidence.at[i]);
        failure->message =
            hosts ? arena_printf("%s: %s", hosts, failure->message) : failure->message;
        results_add(&fits->results, failure);
    } else if (failure->evidence.count <= MOST_FILES_NAMED) {
        strvec_push(&failure->evidence,
                    failure->evidence.count < MOST_FILES_NAMED
                        ? arena_printf("%s fails too (%s)", path, cause_name(fit->failure))
                        : "more files fail; --json has them all");
    }
}

static void add_failures(struct fits *fits, size_t kind, bool name_hosts)
{
    struct map failures = {0};

    if (fits->binaries.count)
        excuse_files(fits, kind);
    /* A file that fails by its own code explains more than one that only needs it. */
    for (int is_indirect = 0; is_indirect < 2; is_indirect++)
        for (size_t i = 0; i < fits->binaries.count; i++) {
            const struct program *program = &fits->binaries.at[i];
            struct fit *fit = &fits->at[i * fits->kind_count + kind];

            fit->counts = fit->failure && !fit->replaced_by && program->origin != ONLY_NEEDED;
            if (fit->counts && (fit->decider != program->members) == is_indirect)
                add_failure(fits, &failures, program, fit,
                            name_hosts ? fits->kinds[kind]->hostlist : NULL);
        }
}

/* What --strict would have failed. */
static void note_unproved(struct fits *fits)
{
    size_t count = 0;

    for (size_t i = 0; i < fits->binaries.count * fits->kind_count; i++)
        count += fits->binaries.at[i / fits->kind_count].origin != ONLY_NEEDED &&
                 !fits->at[i].failure && fits->at[i].runs >= RUNS_PARTLY &&
                 fits->kinds[i % fits->kind_count]->capability.major;
    if (count)
        results_add(
            &fits->results,
            result_new(OUTCOME_NOTE, "%s only 'partly' or 'unknown'; --strict fails those",
                       count > 1 ? arena_printf("%zu verdicts are", count) : "a verdict is"));
}

static void check_paths(struct fits *fits, bool is_strict)
{
    const struct binaries *binaries = &fits->binaries;
    bool *has_code = NEW(bool, binaries->paths.count);

    for (size_t i = 0; i < binaries->count; i++)
        has_code[binaries->at[i].argument] = true;
    for (size_t i = 0; i < binaries->paths.count && !binaries->timed_out; i++) {
        const char *path = binaries->paths.at[i],
                   *text = arena_printf(
                       "no GPU code was found in %s, or in the libraries that it needs", path);

        for (size_t j = 0; j < binaries->bad_files.count; j++)
            has_code[i] |= starts_with(binaries->bad_files.at[j], path);
        /* A folder's files may have been read under an earlier path. */
        for (size_t j = 0; j < binaries->count && !has_code[i]; j++)
            has_code[i] = starts_with(binaries->at[j].members->path,
                                      arena_printf(*base_name(path) ? "%s/" : "%s", path));
        if (!has_code[i])
            results_add(&fits->results, is_strict ? failure_new(CAUSE_no_gpu_code, text)
                                                  : result_new(OUTCOME_NOTE, "%s", text));
    }
}

void check_binaries(struct fits *fits, struct binaries binaries, const struct fit_options *options,
                    bool name_hosts)
{
    struct result *notes = NULL;
    size_t count = 0;

    fits->binaries = binaries;
    judge_programs(fits, options, &notes);
    for (size_t kind = 0; kind < fits->kind_count; kind++)
        add_failures(fits, kind, name_hosts);
    check_paths(fits, options->is_strict);

    for (size_t i = 0; i < binaries.bad_files.count; i++)
        results_add(&fits->results, failure_new(CAUSE_bad_input, binaries.bad_files.at[i]));
    if (binaries.timed_out)
        results_add(&fits->results, failure_new(CAUSE_files_unread,
                                                "the files had not all been read by the deadline"));
    for (size_t i = 0; i < binaries.notes.count; i++)
        results_add(&fits->results, result_new(OUTCOME_NOTE, "%s", binaries.notes.at[i]));
    note_unproved(fits);
    for (; notes && count++ < MOST_NOTES; notes = notes->next)
        results_add(&fits->results, result_copy(notes, OUTCOME_NOTE));
    if (notes)
        results_add(
            &fits->results,
            result_new(
                OUTCOME_NOTE,
                "more libraries were not checked; --json lists them for a file that is named"));
}
