/* --can-run, in each of its forms: a row for each file and kind of GPU. */
#include "base/str.h"
#include "fields/value.h"
#include "hardware/releases.h"
#include "model/binary.h"
#include "output/grid.h"
#include "output/json_writer.h"

static const struct {
    const char *name, *words;
    enum style style;
} verdicts[] = {
    [RUNS_NATIVELY] = {"native", "runs natively", STYLE_GOOD},
    [RUNS_AS_PTX] = {"ptx", "runs after compiling PTX", STYLE_GOOD},
    [RUNS_PARTLY] = {"partly", "partly", STYLE_WARN},
    [RUNS_UNKNOWN] = {"unknown", "unknown", STYLE_WARN},
    [RUNS_NOT] = {"no", "no", STYLE_BAD},
};

static const char *in_words(const struct fit *fit)
{
    const char *detail =
        fit->runs == RUNS_PARTLY
            ? arena_printf("%" PRId64 " of %" PRId64 " containers", fit->running, fit->containers)
        : fit->runs == RUNS_UNKNOWN ? fit->why_unknown
        : fit->replaced_by          ? arena_printf("%s runs in its place", fit->replaced_by)
        : fit->failure              ? fit->failure->cause
                                    : NULL;

    return detail ? arena_printf("%s (%s)", verdicts[fit->runs].words, detail)
                  : verdicts[fit->runs].words;
}

void write_fits_text(const struct output_context *output)
{
    const struct fits *fits = output->fits;
    const struct fit *fit = fits->at;

    for (const struct binary *file = fits->binaries.at;
         file < fits->binaries.at + fits->binaries.count; file++) {
        struct grid grid = {.columns = output->verdicts->count > 1 ? 5 : 4, .indent = 2};

        for (size_t i = 0; i < fits->kind_count; i++, fit++) {
            const struct gpu_kind *kind = fits->kinds[i];

            grid_text(&grid, STYLE_PLAIN, or_else(kind->name, UNAVAILABLE));
            grid_text(&grid, STYLE_PLAIN, or_else(capability_text(kind->capability), UNAVAILABLE));
            grid_text(
                &grid, STYLE_PLAIN,
                arena_printf("CUDA %s", or_else(release_text(kind->cuda_version), UNAVAILABLE)));
            if (output->verdicts->count > 1)
                grid_text(&grid, STYLE_PLAIN, kind->hostlist);
            grid_text(&grid, fit->replaced_by ? STYLE_FAINT : verdicts[fit->runs].style,
                      in_words(fit));
        }
        write_styled(output, STYLE_HEAD, file->path);
        fprintf(output->out, ": %s\n", strvec_join(target_names(file), " "));
        grid_write(output, &grid);
    }
}

enum column {
    NAME,
    COMPUTE_CAPABILITY,
    CUDA_VERSION,
    HOSTLIST,
    VERDICT,
    CONTAINERS,
    RUNNING,
    CAUSE,
    MESSAGE,
    FIX,
    REPLACED_BY,
    COLUMNS
};

static const char *const column_names[COLUMNS] = {
    "name",       "compute_capability", "cuda_version", "hostlist", "verdict",
    "containers", "running_containers", "cause",        "message",  "fix",
    "replaced_by"};

struct row {
    const char *cells[COLUMNS];
};

static struct row row_of(const struct gpu_kind *kind, const struct fit *fit)
{
    const struct result *failure = fit->failure ? fit->failure : &(struct result){0};

    return (struct row){{
        [NAME] = kind->name,
        [COMPUTE_CAPABILITY] = capability_text(kind->capability),
        [CUDA_VERSION] = release_text(kind->cuda_version),
        [HOSTLIST] = kind->hostlist,
        [VERDICT] = verdicts[fit->runs].name,
        [CONTAINERS] = arena_printf("%" PRId64, fit->containers),
        [RUNNING] = fit->runs == RUNS_UNKNOWN ? NULL : arena_printf("%" PRId64, fit->running),
        [CAUSE] = failure->cause,
        [MESSAGE] = fit->runs == RUNS_UNKNOWN ? fit->why_unknown : failure->message,
        [FIX] = failure->fix,
        [REPLACED_BY] = fit->replaced_by,
    }};
}

void write_fits_csv(const struct output_context *output)
{
    const struct fits *fits = output->fits;

    fputs("file,targets,", output->out);
    for (enum column column = 0; column < COLUMNS; column++)
        csv_cell(output->out, column_names[column], false, column + 1 == COLUMNS);
    for (size_t i = 0; i < fits->binaries.count * fits->kind_count; i++) {
        const struct binary *file = &fits->binaries.at[i / fits->kind_count];
        struct row row = row_of(fits->kinds[i % fits->kind_count], &fits->at[i]);

        csv_cell(output->out, file->path, false, false);
        csv_cell(output->out, strvec_join(target_names(file), " "), false, false);
        for (enum column column = 0; column < COLUMNS; column++)
            csv_cell(output->out, row.cells[column], false, column + 1 == COLUMNS);
    }
}

static void put_file(struct json *json, const struct fits *fits, size_t index)
{
    const struct binary *file = &fits->binaries.at[index];

    json_open(json, NULL, '{');
    json_text(json, "file", file->path);
    json_texts(json, "targets", target_names(file));
    json_text(json, "runtime_version", release_text(file->runtime_version));
    json_open(json, "gpus", '[');
    for (size_t i = 0; i < fits->kind_count; i++) {
        struct row row = row_of(fits->kinds[i], &fits->at[index * fits->kind_count + i]);

        json_open(json, NULL, '{');
        for (enum column column = 0; column < COLUMNS; column++)
            (column == CONTAINERS || column == RUNNING ? json_literal : json_text)(
                json, column_names[column], row.cells[column]);
        json_texts(json, "hosts", fits->kinds[i]->hosts);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
}

void write_fits_json(const struct output_context *output)
{
    struct json json = json_open_run(output);

    json_open(&json, "files", '[');
    for (size_t i = 0; i < output->fits->binaries.count; i++)
        put_file(&json, output->fits, i);
    json_close(&json, ']');
    json_texts(&json, "errors", output->fits->binaries.bad_files);
    json_close(&json, '}');
}
