/* The text exposition format: numbers as gauges in base units, and text as labels of _info. */
#include <string.h>

#include "base/text.h"
#include "base/unicode.h"
#include "model/problem.h"
#include "model/value.h"
#include "output/page.h"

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
    {UNIT_COUNT, "_count", "s", 1}, /* only a histogram may end in _count */
};

/* The samples of a family stand together under one head, which the first of them writes. */
struct family {
    const struct page *page;
    const char *name, *help;
    bool has_head, has_label;
};

static void label(struct family *family, const char *name, const char *text)
{
    FILE *out = family->page->out;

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
static void begin_sample(struct family *family, const struct host *host, const struct gpu *gpu)
{
    FILE *out = family->page->out;

    if (!family->has_head)
        fprintf(out, "# HELP cuprobe_%s %s\n# TYPE cuprobe_%s gauge\n", family->name, family->help,
                family->name);
    fprintf(out, "cuprobe_%s", family->name);
    family->has_head = true;
    family->has_label = false;
    if (family->page->fleet->count > 1)
        label(family, "host", host->label);
    if (gpu)
        label(family, "gpu", integer_text(gpu->index, &(struct digits){0}));
}

static void end_sample(const struct family *family, double value)
{
    fprintf(family->page->out, "%s %.15g\n", family->has_label ? "}" : "", value);
}

static void put_health(const struct page *page)
{
    struct family up = {
        .page = page, .name = "up", .help = "Whether CUDA works and every check holds"};
    struct family error = {.page = page, .name = "error_info", .help = "The cause of the failure"};

    for (size_t i = 0; i < page->fleet->count; i++)
        if (host_status(page->fleet->hosts[i])) {
            begin_sample(&up, page->fleet->hosts[i], NULL);
            end_sample(&up, host_is_sound(page->fleet->hosts[i]));
        }
    for (size_t i = 0; i < page->fleet->count; i++)
        if (host_problem(page->fleet->hosts[i])) {
            begin_sample(&error, page->fleet->hosts[i], NULL);
            label(&error, "cause", host_status(page->fleet->hosts[i]));
            end_sample(&error, 1);
        }
}

/* Steps through the hosts, or through their selected GPUs. */
static bool next_subject(const struct fleet *fleet, bool gpus, struct row *row)
{
    for (; row->next_host < fleet->count; row->next_host++, row->next_gpu = 0) {
        row->host = fleet->hosts[row->next_host];
        if (row->next_gpu < (gpus ? row->host->selected_count : 1)) {
            row->gpu = gpus ? row->host->selected[row->next_gpu] : NULL;
            row->next_gpu++;
            return true;
        }
    }
    return false;
}

static void put_info(struct family family, bool gpus)
{
    const struct page *page = family.page;

    for (struct row row = {0}; next_subject(page->fleet, gpus, &row);) {
        begin_sample(&family, row.host, row.gpu);
        for (size_t i = 0; i < page->fields.count; i++) {
            const struct field *field = page->fields.at[i];
            bool is_said = equal(field->name, "status") ||
                           (page->fleet->count > 1 && equal(field->name, "host"));
            struct digits digits;

            if (is_numeric(field) || is_host_field(field) == gpus || is_said)
                continue;

            const char *text = value_plain(field, field_value(field, row.host, row.gpu), &digits);
            if (text)
                label(&family, field->name, text);
        }
        end_sample(&family, 1);
    }
}

static void put_gauge(const struct page *page, const struct field *field)
{
    struct family family = {.page = page, .name = field->name, .help = field->meaning};
    double factor = 1, steps = field->traits & TRAIT_MEASURED ? 10 : 1;
    size_t length = strlen(field->name);

    for (const struct base_unit *base = base_units; base < base_units + COUNT(base_units); base++) {
        size_t stem = length - MIN(length, strlen(base->ending));

        if (base->unit == field->unit && equal(field->name + stem, base->ending)) {
            family.name = format("%.*s%s", (int)stem, field->name, base->suffix);
            factor = base->factor;
        }
    }
    for (struct row row = {0}; next_subject(page->fleet, !is_host_field(field), &row);) {
        int64_t number = field_value(field, row.host, row.gpu).number;

        if (number != UNKNOWN) {
            begin_sample(&family, row.host, row.gpu);
            end_sample(&family, (double)number * factor / steps);
        }
    }
}

void write_prometheus(const struct page *page)
{
    put_health(page);
    put_info((struct family){.page = page, .name = "host_info", .help = "The host, in its labels"},
             false);
    if (has_gpu_fields(page->fields))
        put_info(
            (struct family){.page = page, .name = "device_info", .help = "A GPU, in its labels"},
            true);
    for (size_t i = 0; i < page->fields.count; i++)
        if (is_numeric(page->fields.at[i]))
            put_gauge(page, page->fields.at[i]);
}
