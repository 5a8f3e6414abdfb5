/* The text exposition format: numbers as gauges in base units, and text as labels of _info. */
#include <string.h>

#include "base/str.h"
#include "base/unicode.h"
#include "fields/value.h"
#include "output/output.h"

static const struct base_unit {
    enum unit unit;
    const char *ending, *suffix; /* the one replaces the other in the field's name */
    double factor;
} base_units[] = {
    {UNIT_BYTES, "", "_bytes", 1},
    {UNIT_BITS, "", "_bytes", 0.125},
    {UNIT_KHZ, "", "_hertz", 1e3},
    {UNIT_GBS, "_gbs", "_bytes_per_second", 1e9},
    {UNIT_GFLOPS, "_gflops", "_flops", 1e9},
    {UNIT_TFLOPS, "_tflops", "_flops", 1e12},
    {UNIT_SECONDS, "", "_seconds", 1},
    {UNIT_COUNT, "_count", "s", 1}, /* only a histogram may end in _count */
};

/* The samples of a family stand together under one head, which the first of them writes. */
struct family {
    const struct output_context *output;
    const char *name, *help;
    bool has_head, has_label;
};

static void label(struct family *family, const char *name, const char *text)
{
    FILE *out = family->output->out;

    fprintf(out, "%c%s=\"", family->has_label ? ',' : '{', name);
    for (text = printable(text); *text; text++) {
        if (*text == '"' || *text == '\\')
            fputc('\\', out);
        fputc(*text, out);
    }
    fputc('"', out);
    family->has_label = true;
}

/* A lone host needs no label: the scraper adds its instance. */
static void begin_sample(struct family *family, const struct subject *subject)
{
    FILE *out = family->output->out;

    if (!family->has_head)
        fprintf(out, "# HELP cuprobe_%s %s\n# TYPE cuprobe_%s gauge\n", family->name, family->help,
                family->name);
    fprintf(out, "cuprobe_%s", family->name);
    family->has_head = true;
    family->has_label = false;
    if (subject && family->output->verdicts->count > 1)
        label(family, "host", subject->verdict->label);
    if (subject && subject->card)
        label(family, "gpu", integer_text(subject->index, &(struct digits){0}));
}

static void end_sample(const struct family *family, double value)
{
    fprintf(family->output->out, "%s %.15g\n", family->has_label ? "}" : "", value);
}

/* The run's own failure is no host's, so its samples have no host label. */
static void put_health(struct family family, bool of_errors)
{
    const struct verdicts *verdicts = family.output->verdicts;
    const struct result *of_run = gravest_failure(verdicts->results);

    if (of_run) {
        begin_sample(&family, NULL);
        if (of_errors)
            label(&family, "cause", cause_name(of_run));
        end_sample(&family, of_errors);
    }
    for (size_t i = 0; i < verdicts->count && !(of_run && verdicts->count == 1); i++) {
        const struct verdict *verdict = &verdicts->hosts[i];

        if (of_errors ? !host_failure(verdict) : !host_status(verdict))
            continue;
        begin_sample(&family, &verdict->self);
        if (of_errors)
            label(&family, "cause", host_status(verdict));
        end_sample(&family, of_errors || host_is_sound(verdict));
    }
}

/* Steps through the hosts, or through their selected GPUs. */
static const struct subject *next_subject(const struct verdicts *verdicts, bool gpus,
                                          struct row_cursor *cursor)
{
    for (; cursor->host < verdicts->count; cursor->host++, cursor->gpu = 0) {
        const struct verdict *verdict = &verdicts->hosts[cursor->host];

        if (cursor->gpu < (gpus ? verdict->selected_count : 1))
            return (gpus ? verdict->selected : &verdict->self) + cursor->gpu++;
    }
    return NULL;
}

static void put_info(struct family family, bool gpus)
{
    const struct output_context *output = family.output;
    struct row_cursor cursor = {0};

    for (const struct subject *row; (row = next_subject(output->verdicts, gpus, &cursor));) {
        begin_sample(&family, row);
        for (size_t i = 0; i < output->fields.count; i++) {
            const struct field *field = output->fields.at[i];
            bool is_said = field == FIELD_NAMED(status) ||
                           (output->verdicts->count > 1 && field == FIELD_NAMED(host));
            struct digits digits;

            if (is_numeric(field) || is_host_field(field) == gpus || is_said)
                continue;

            const char *text = value_plain(field, field_value(field, row), &digits);
            if (text)
                label(&family, field->name, text);
        }
        end_sample(&family, 1);
    }
}

static void put_gauge(const struct output_context *output, const struct field *field)
{
    struct family family = {.output = output, .name = field->name, .help = field->meaning};
    double factor = 1, steps = is_in_tenths(field) ? 10 : 1;
    size_t length = strlen(field->name);
    struct row_cursor cursor = {0};

    for (const struct base_unit *base = base_units; base < base_units + COUNT(base_units); base++) {
        size_t stem = length - MIN(length, strlen(base->ending));

        if (base->unit == field->unit && streq(field->name + stem, base->ending)) {
            family.name = arena_printf("%.*s%s", (int)stem, field->name, base->suffix);
            factor = base->factor;
        }
    }
    for (const struct subject *row;
         (row = next_subject(output->verdicts, !is_host_field(field), &cursor));) {
        int64_t number = field_value(field, row).number;

        if (number != UNKNOWN) {
            begin_sample(&family, row);
            end_sample(&family, (double)number * factor / steps);
        }
    }
}

void write_prometheus(const struct output_context *output)
{
    put_health((struct family){.output = output,
                               .name = "up",
                               .help = "Whether CUDA works and every check holds"},
               false);
    put_health(
        (struct family){.output = output, .name = "error_info", .help = "The cause of the failure"},
        true);
    put_info(
        (struct family){.output = output, .name = "host_info", .help = "The host, in its labels"},
        false);
    if (has_gpu_fields(output->fields))
        put_info((struct family){.output = output,
                                 .name = "device_info",
                                 .help = "A GPU, in its labels"},
                 true);
    for (size_t i = 0; i < output->fields.count; i++)
        if (is_numeric(output->fields.at[i]))
            put_gauge(output, output->fields.at[i]);
}
