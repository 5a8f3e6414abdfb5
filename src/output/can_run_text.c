/* --can-run for people: each named file with its libraries, and a line for each package. */
#include "base/arena.h"
#include "base/map.h"
#include "base/str.h"
#include "fields/value.h"
#include "hardware/releases.h"
#include "model/binary.h"
#include "output/grid.h"

static const struct {
    const char *words;
    enum style style;
} verdicts[] = {
    [RUNS_NO_CODE] = {"has no GPU code", STYLE_FAINT},
    [RUNS_NATIVELY] = {"runs natively", STYLE_GOOD},
    [RUNS_AS_PTX] = {"runs after compiling PTX", STYLE_GOOD},
    [RUNS_PARTLY] = {"partly", STYLE_WARN},
    [RUNS_UNKNOWN] = {"unknown", STYLE_WARN},
    [RUNS_NOT] = {"no", STYLE_BAD},
};

static const char *in_words(const struct program *program, const struct fit *fit)
{
    bool is_own = fit->decider == program->members;
    struct strvec details = {0};

    if (fit->runs == RUNS_PARTLY && is_own)
        strvec_push(&details, arena_printf("%" PRId64 " of %" PRId64 " containers",
                                           fit->main_running, fit->main_containers));
    if (fit->runs == RUNS_UNKNOWN)
        strvec_push(&details, fit->why_unknown);
    if (fit->runs == RUNS_NOT)
        strvec_push(&details, cause_name(fit->failure));
    if (!is_own && fit->runs > RUNS_NATIVELY)
        strvec_push(&details, arena_printf(fit->decider->file ? "in %s" : "%s",
                                           base_name(fit->decider->name)));
    return details.count
               ? arena_printf("%s (%s)", verdicts[fit->runs].words, strvec_join(details, ", "))
               : verdicts[fit->runs].words;
}

static void add_kind(struct grid *grid, const struct output_context *output,
                     const struct gpu_kind *kind)
{
    grid_text(grid, STYLE_PLAIN,
              or_else(kind->name, output->verdicts->count ? UNAVAILABLE : "compute capability"));
    grid_text(grid, STYLE_PLAIN, or_else(capability_text(kind->capability), UNAVAILABLE));
    grid_text(
        grid, STYLE_PLAIN,
        kind->has_new_driver
            ? "the newest driver"
            : arena_printf("CUDA %s", or_else(release_text(kind->cuda_version), UNAVAILABLE)));
    if (output->verdicts->count > 1)
        grid_text(grid, STYLE_PLAIN, kind->hostlist);
}

static void write_file(const struct output_context *output, size_t index)
{
    const struct fits *fits = output->fits;
    const struct program *program = &fits->binaries.at[index];
    struct grid grid = {.columns = output->verdicts->count > 1 ? 5 : 4, .indent = 2};
    struct strvec libraries = {0};

    for (size_t kind = 0; kind < fits->kind_count; kind++) {
        const struct fit *fit = &fits->at[index * fits->kind_count + kind];

        add_kind(&grid, output, fits->kinds[kind]);
        grid_text(&grid, fit->counts ? STYLE_BAD : verdicts[fit->runs].style,
                  in_words(program, fit));
    }
    for (size_t i = 1; i < program->count; i++)
        if (program->members[i].file && program->members[i].file->set_count)
            strvec_push(&libraries, base_name(program->members[i].name));

    write_styled(output, STYLE_HEAD, program->members->path);
    fprintf(output->out, ": %s\n",
            program->members->file->set_count
                ? strvec_join(target_names(program->members->file), " ")
                : "no kernels of its own");
    if (libraries.count) {
        fputs("  with the GPU code of ", output->out);
        write_styled(output, STYLE_PLAIN, strvec_join(libraries, ", "));
        fputc('\n', output->out);
    }
    grid_write(output, &grid);
}

/* A package; or the other files of one folder that pass, or that fail for one reason. */
struct line {
    const struct program *program; /* the one with the worst verdict */
    const struct fit *fit;
    size_t files, unused;
};

static int badness(const struct program *program, const struct fit *fit)
{
    return fit->replaced_by
               ? 0
               : 2 * (int)fit->runs + (fit->counts ? 16 : 0) + (fit->decider == program->members);
}

static struct line **find_lines(const struct fits *fits, size_t kind, size_t *count)
{
    struct line **lines = NULL;
    struct map by_key = {0};

    for (size_t i = 0; i < fits->binaries.count; i++) {
        const struct program *program = &fits->binaries.at[i];
        const struct fit *fit = &fits->at[i * fits->kind_count + kind];
        const char *key = program->package || !fit->counts ? program_folder(program)
                          : fit->decider->file
                              ? arena_printf("\n%p", (const void *)fit->decider->file)
                              : fit->decider->name;
        void **slot = program->origin == IN_FOLDER ? map_slot(&by_key, key, strlen(key)) : NULL;

        if (!slot)
            continue;
        if (!*slot)
            *slot = PUSH(lines, *count) = NEW(struct line, 1);

        struct line *line = *slot;
        if (!line->files++ || badness(program, fit) > badness(line->program, line->fit)) {
            line->program = program;
            line->fit = fit;
        }
        line->unused += fit->replaced_by != NULL;
    }
    return lines;
}

static void add_line(struct grid *grid, const struct line *line)
{
    const struct program *program = line->program;
    const struct fit *fit = line->fit;
    bool is_file = !program->package && (fit->counts || line->files == 1);
    const char *words = fit->replaced_by ? arena_printf("%s runs in its place", fit->replaced_by)
                                         : in_words(program, fit);

    if (!is_file && !fit->replaced_by && fit->runs > RUNS_AS_PTX)
        words = arena_printf("%s: %s", base_name(program->members->path), words);
    if (line->files > 1)
        words = arena_printf(is_file ? "%s; and %s that need%s it" : "%s; %s%s", words,
                             plural(line->files - is_file, is_file ? "more file" : "file"),
                             is_file        ? (line->files == 2 ? "s" : "")
                             : line->unused ? arena_printf(", %zu not needed", line->unused)
                                            : "");
    grid_text(grid, fit->counts ? STYLE_BAD : STYLE_GOOD, fit->counts ? "fail" : "pass");
    grid_text(grid, STYLE_PLAIN, is_file ? program->members->path : program_folder(program));
    grid_text(grid, STYLE_PLAIN, words);
}

static void write_folders(const struct output_context *output, size_t kind)
{
    struct grid title = {.columns = output->verdicts->count > 1 ? 4 : 3},
                grid = {.columns = 3, .indent = 2};
    size_t count = 0, failed = 0, files = 0;
    struct line **lines = find_lines(output->fits, kind, &count);

    for (int fails = 1; fails >= 0; fails--)
        for (size_t i = 0; i < count; i++)
            if (lines[i]->fit->counts == fails) {
                add_line(&grid, lines[i]);
                failed += (size_t)fails;
                files += lines[i]->files;
            }
    if (!count)
        return;
    add_kind(&title, output, output->fits->kinds[kind]);
    grid_write(output, &title);
    grid_write(output, &grid);
    fprintf(output->out, "%zu failed, %zu passed; %s with GPU code in all\n", failed,
            count - failed, plural(files, "file"));
}

void write_fits_text(const struct output_context *output)
{
    for (size_t i = 0; i < output->fits->binaries.count; i++)
        if (output->fits->binaries.at[i].origin == NAMED)
            write_file(output, i);
    for (size_t kind = 0; kind < output->fits->kind_count; kind++)
        write_folders(output, kind);
}
