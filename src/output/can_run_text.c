/*
 * --can-run for people. A file that was named gets a block, with a row for each kind of GPU. The
 * files of folders get a table for each kind of GPU, in which a package is one line.
 */
#include "base/arena.h"
#include "base/map.h"
#include "base/str.h"
#include "fields/value.h"
#include "hardware/releases.h"
#include "model/binary.h"
#include "output/grid.h"

/* In the order in which lines are printed. */
enum label { LABEL_FAIL, LABEL_UNKNOWN, LABEL_NOTE, LABEL_PASS, LABEL_COUNT };

static const struct {
    const char *word;
    enum style style;
} labels[] = {
    [LABEL_FAIL] = {"fail", STYLE_BAD},
    [LABEL_UNKNOWN] = {"unknown", STYLE_WARN},
    [LABEL_NOTE] = {"note", STYLE_FAINT},
    [LABEL_PASS] = {"pass", STYLE_GOOD},
};

static enum label label_of(const struct fit *fit)
{
    if (fit->fails)
        return LABEL_FAIL;
    if (fit->is_excused || fit->runs == RUNS_NO_CODE)
        return LABEL_NOTE;
    return fit->runs == RUNS_UNKNOWN ? LABEL_UNKNOWN : LABEL_PASS;
}

static const char *in_words(const struct program *program, const struct fit *fit)
{
    const struct member *decider = fit->decider;
    const char *where = "";

    if (decider != program->members)
        where = arena_printf(", %s%s", decider->file ? "in " : "", base_name(decider->name));

    switch (fit->runs) {
    case RUNS_NO_CODE:
        return "has no GPU code";
    case RUNS_NATIVELY:
        return "runs natively";
    case RUNS_AS_PTX:
        if (program->members->file->compiler)
            return "can compile for this GPU";
        if (*where)
            return arena_printf("runs after compiling PTX (in %s)", base_name(decider->name));
        return "runs after compiling PTX";
    case RUNS_UNKNOWN:
        /* The reason names a library that is missing. */
        return arena_printf("unknown (%s%s)", fit->why_unknown, decider->file ? where : "");
    case RUNS_PARTLY:
        return arena_printf("partly (%s%s)", lacking_kernels(fit->deciding, "this GPU"), where);
    case RUNS_NOT:
        break;
    }
    return arena_printf("no (%s%s)", cause_name(fit->failure), where);
}

static size_t columns_of_kind(const struct output_context *output)
{
    return output->verdicts->count > 1 ? 4 : 3;
}

static void add_kind(struct grid *grid, const struct output_context *output,
                     const struct gpu_kind *kind)
{
    bool is_described = !output->verdicts->count;
    const char *driver =
        arena_printf("CUDA %s", or_else(release_text(kind->cuda_version), UNAVAILABLE));

    grid_text(grid, STYLE_PLAIN,
              or_else(kind->name, is_described ? "compute capability" : UNAVAILABLE));
    grid_text(grid, STYLE_PLAIN, or_else(capability_text(kind->capability), UNAVAILABLE));
    grid_text(grid, STYLE_PLAIN, kind->has_new_driver ? "the newest driver" : driver);
    if (output->verdicts->count > 1)
        grid_text(grid, STYLE_PLAIN, kind->hostlist);
}

static void write_libraries_with_code(const struct output_context *output,
                                      const struct program *program)
{
    struct strvec names = {0};

    for (size_t i = 1; i < program->count; i++)
        if (program->members[i].file && program->members[i].file->set_count)
            strvec_push(&names, base_name(program->members[i].name));
    if (!names.count)
        return;
    fputs("  with the GPU code of ", output->out);
    write_styled(output, STYLE_PLAIN, strvec_join(names, ", "));
    fputc('\n', output->out);
}

static void write_named_file(const struct output_context *output, const struct program *program)
{
    const struct fits *fits = output->fits;
    const struct binary *file = program->members->file;
    struct grid grid = {.columns = columns_of_kind(output) + 1, .indent = 2};

    write_styled(output, STYLE_HEAD, program->members->path);
    fprintf(output->out, ": %s\n",
            file->set_count ? strvec_join(target_names(file), " ") : "no kernels of its own");
    write_libraries_with_code(output, program);

    for (size_t kind = 0; kind < fits->kind_count; kind++) {
        const struct fit *fit = fit_of(fits, program, kind);

        add_kind(&grid, output, fits->kinds[kind]);
        grid_text(&grid, labels[label_of(fit)].style, in_words(program, fit));
    }
    grid_write(output, &grid);
}

/* A package; or a library with the files that fail by it; or the other files of one folder. */
struct line {
    const struct program *speaker; /* the most telling of its files */
    const struct fit *fit;
    size_t files, excused;
};

struct lines {
    struct line **at;
    size_t count;
};

static bool has_own_line(const struct program *program, const struct fit *fit)
{
    return program->package.name || label_of(fit) <= LABEL_UNKNOWN;
}

static struct lines find_lines(const struct fits *fits, size_t kind)
{
    struct lines lines = {0};
    struct map by_key = {0};

    FOR_EACH_PROGRAM (program, fits) {
        const struct fit *fit = fit_of(fits, program, kind);

        if (program->origin != IN_FOLDER)
            continue;

        const char *key =
            has_own_line(program, fit) ? unit_of(program, fit) : folder_of(program->members->path);
        void **slot = map_slot(&by_key, key, strlen(key));
        if (!*slot) {
            *slot = NEW(struct line, 1);
            PUSH(lines.at, lines.count) = *slot;
        }

        struct line *line = *slot;
        if (!line->speaker || tells_more(fits, kind, program, line->speaker)) {
            line->speaker = program;
            line->fit = fit;
        }
        line->files++;
        line->excused += fit->is_excused;
    }
    return lines;
}

static const char *verdict_of_line(const struct line *line, bool is_one_file)
{
    const struct fit *fit = line->fit;
    const char *file = base_name(line->speaker->members->path);

    if (line->speaker->is_cpu_build)
        return "this is PyTorch's build for CPUs (cpu-only-build)";
    if (fit->replaced_by)
        return arena_printf("%s runs in its place", fit->replaced_by);
    if (fit->is_excused)
        return arena_printf("%s is optional, and its %s does not work", file,
                            base_name(fit->decider->name));
    if (is_one_file || fit->runs < RUNS_UNKNOWN)
        return in_words(line->speaker, fit);
    return arena_printf("%s: %s", file, in_words(line->speaker, fit));
}

static const char *other_files(const struct line *line, bool is_one_file)
{
    if (line->files == 1)
        return "";
    if (is_one_file)
        return arena_printf("; and %s that need%s it", plural(line->files - 1, "more file"),
                            line->files == 2 ? "s" : "");
    if (line->excused)
        return arena_printf("; %zu files, %zu not needed", line->files, line->excused);
    return arena_printf("; %zu files", line->files);
}

static void add_line(struct grid *grid, const struct line *line)
{
    const struct program *speaker = line->speaker;
    const char *path = speaker->members->path;
    enum label label = label_of(line->fit);
    bool is_one_file = !speaker->package.name && (label <= LABEL_UNKNOWN || line->files == 1);

    grid_text(grid, labels[label].style, labels[label].word);
    grid_text(grid, STYLE_PLAIN,
              is_one_file ? path : or_else(speaker->package.folder, folder_of(path)));
    grid_text(
        grid, STYLE_PLAIN,
        arena_printf("%s%s", verdict_of_line(line, is_one_file), other_files(line, is_one_file)));
}

static void write_totals(FILE *out, const size_t counts[static LABEL_COUNT], size_t files)
{
    fprintf(out, "%zu failed", counts[LABEL_FAIL]);
    if (counts[LABEL_UNKNOWN])
        fprintf(out, ", %zu unknown", counts[LABEL_UNKNOWN]);
    if (counts[LABEL_PASS] || !counts[LABEL_UNKNOWN])
        fprintf(out, ", %zu passed", counts[LABEL_PASS]);
    fprintf(out, "; %s with GPU code in all\n", plural(files, "file"));
}

static void write_folders(const struct output_context *output, size_t kind)
{
    struct lines lines = find_lines(output->fits, kind);
    struct grid title = {.columns = columns_of_kind(output)}, grid = {.columns = 3, .indent = 2};
    size_t counts[LABEL_COUNT] = {0}, files = 0;

    if (!lines.count)
        return;
    for (enum label label = 0; label < LABEL_COUNT; label++)
        for (size_t i = 0; i < lines.count; i++) {
            if (label_of(lines.at[i]->fit) != label)
                continue;
            add_line(&grid, lines.at[i]);
            counts[label]++;
            if (!lines.at[i]->speaker->is_cpu_build)
                files += lines.at[i]->files;
        }
    add_kind(&title, output, output->fits->kinds[kind]);
    grid_write(output, &title);
    grid_write(output, &grid);
    write_totals(output->out, counts, files);
}

void write_fits_text(const struct output_context *output)
{
    FOR_EACH_PROGRAM (program, output->fits)
        if (program->origin == NAMED)
            write_named_file(output, program);
    for (size_t kind = 0; kind < output->fits->kind_count; kind++)
        write_folders(output, kind);
}
