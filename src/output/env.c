/* Assignments that a shell can safely eval. */
#include "base/text.h"
#include "base/unicode.h"
#include "model/problem.h"
#include "model/value.h"
#include "output/page.h"

static void assign(FILE *out, const struct gpu *gpu, const char *name, const char *text)
{
    fputs("CUPROBE_", out);
    if (gpu)
        fprintf(out, "%d_", gpu->index);
    while (*name)
        fputc(upper(*name++), out);
    fputs("='", out);
    for (text = printable(or_else(text, "")); *text; text++)
        if (*text == '\'')
            fputs("'\\''", out);
        else
            fputc(*text, out);
    fputs("'\n", out);
}

static void assign_fields(const struct page *page, const struct host *host, const struct gpu *gpu)
{
    for (size_t i = 0; i < page->fields.count; i++) {
        const struct field *field = page->fields.at[i];
        struct digits digits;

        if (is_host_field(field) == !gpu)
            assign(page->out, gpu, field->name,
                   value_plain(field, field_value(field, host, gpu), &digits));
    }
}

void write_env(const struct page *page)
{
    const struct host *host = page->fleet->hosts[0];
    const struct problem *problem = host_problem(host);

    assign_fields(page, host, NULL);
    if (problem) {
        assign(page->out, NULL, "error_cause", problem->cause);
        assign(page->out, NULL, "error_message", problem->message);
    }
    for (size_t i = 0; i < host->selected_count; i++)
        assign_fields(page, host, host->selected[i]);
}
