/* --can-run for programs: a record for each file and kind of GPU. */
#include "base/str.h"
#include "hardware/releases.h"
#include "model/binary.h"
#include "output/json_writer.h"

static const char *const verdict_names[] = {
    [RUNS_NO_CODE] = "unknown", [RUNS_NATIVELY] = "native", [RUNS_AS_PTX] = "ptx",
    [RUNS_PARTLY] = "partly",   [RUNS_UNKNOWN] = "unknown", [RUNS_NOT] = "no",
};

/* New ones go last. */
#define COLUMNS(TEXT, NUMBER)                                                                     \
    TEXT(name, kind->name)                                                                        \
    TEXT(compute_capability, capability_text(kind->capability))                                   \
    TEXT(cuda_version, release_text(kind->cuda_version))                                          \
    TEXT(hostlist, kind->hostlist)                                                                \
    TEXT(verdict, verdict_names[fit->runs])                                                       \
    NUMBER(containers, fit->containers)                                                           \
    NUMBER(running_containers, fit->runs == RUNS_UNKNOWN ? UNKNOWN : fit->running)                \
    TEXT(cause, cause_name(failure))                                                              \
    TEXT(message, or_else(failure->message, fit->runs == RUNS_UNKNOWN ? fit->why_unknown : NULL)) \
    TEXT(fix, failure->fix)                                                                       \
    TEXT(replaced_by, fit->replaced_by)                                                           \
    NUMBER(main_containers, fit->main_containers)                                                 \
    NUMBER(running_main_containers, fit->runs == RUNS_UNKNOWN ? UNKNOWN : fit->main_running)      \
    TEXT(library, fit->decider == program->members                                                \
                      ? NULL                                                                      \
                      : or_else(fit->decider->path, fit->decider->name))                          \
    NUMBER(fails, fit->counts)

static const struct {
    const char *name;
    bool is_number;
} columns[] = {
#define TEXT(name, value) {#name, false},
#define NUMBER(name, value) {#name, true},
    COLUMNS(TEXT, NUMBER)
#undef TEXT
#undef NUMBER
};

struct row {
    const char *cells[COUNT(columns)];
};

static const char *number_text(int64_t number)
{
    return number == UNKNOWN ? NULL : arena_printf("%" PRId64, number);
}

static struct row row_of(const struct program *program, const struct gpu_kind *kind,
                         const struct fit *fit)
{
    const struct result *failure = fit->failure ? fit->failure : &(struct result){0};

#define TEXT(name, value) value,
#define NUMBER(name, value) number_text(value),
    return (struct row){{COLUMNS(TEXT, NUMBER)}};
}

static const char *needed_by(const struct program *program)
{
    return program->origin == ONLY_NEEDED ? program->members->needed_by->path : NULL;
}

void write_fits_csv(const struct output_context *output)
{
    const struct fits *fits = output->fits;

    fputs("file,targets,", output->out);
    for (size_t i = 0; i < COUNT(columns); i++)
        csv_cell(output->out, columns[i].name, false, false);
    fputs("package,needed_by\r\n", output->out);

    for (size_t i = 0; i < fits->binaries.count * fits->kind_count; i++) {
        const struct program *program = &fits->binaries.at[i / fits->kind_count];
        struct row row = row_of(program, fits->kinds[i % fits->kind_count], &fits->at[i]);

        csv_cell(output->out, program->members->path, false, false);
        csv_cell(output->out, strvec_join(target_names(program->members->file), " "), false, false);
        for (size_t column = 0; column < COUNT(columns); column++)
            csv_cell(output->out, row.cells[column], false, false);
        csv_cell(output->out, program->package, false, false);
        csv_cell(output->out, needed_by(program), false, true);
    }
}

static void put_libraries(struct json *json, const struct program *program)
{
    json_open(json, "libraries", '[');
    for (size_t i = 1; i < program->count; i++) {
        json_open(json, NULL, '{');
        json_text(json, "name", program->members[i].name);
        json_text(json, "path", program->members[i].path);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void put_file(struct json *json, const struct fits *fits, size_t index)
{
    const struct program *program = &fits->binaries.at[index];

    json_open(json, NULL, '{');
    json_text(json, "file", program->members->path);
    json_texts(json, "targets", target_names(program->members->file));
    json_text(json, "runtime_version", release_text(program->members->file->runtime_version));
    json_open(json, "gpus", '[');
    for (size_t i = 0; i < fits->kind_count; i++) {
        const struct fit *fit = &fits->at[index * fits->kind_count + i];
        struct row row = row_of(program, fits->kinds[i], fit);

        json_open(json, NULL, '{');
        for (size_t column = 0; column < COUNT(columns); column++)
            (columns[column].is_number ? json_literal : json_text)(json, columns[column].name,
                                                                   row.cells[column]);
        json_texts(json, "hosts", fits->kinds[i]->hosts);
        json_texts(json, "chain", member_chain(fit->decider));
        json_close(json, '}');
    }
    json_close(json, ']');
    json_text(json, "package", program->package);
    json_text(json, "needed_by", needed_by(program));
    if (program->origin == NAMED)
        put_libraries(json, program);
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
