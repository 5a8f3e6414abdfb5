/* RFC 4180. */
#include <string.h>

#include "base/str.h"
#include "base/unicode.h"
#include "fields/value.h"
#include "output/output.h"

void csv_cell(FILE *out, const char *text, bool is_number, bool is_last)
{
    text = printable(or_else(text, ""));

    /* A spreadsheet would run this as a formula, but takes what follows an apostrophe for text. */
    bool formula = !is_number && *skip_spaces(text) && strchr("=+-@", *skip_spaces(text));
    bool quoted = formula || strpbrk(text, ",;\"");

    fputs(formula ? "\"'" : quoted ? "\"" : "", out);
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 1)
        fprintf(out, "%.*s\"\"", (int)(quote - text), text);
    fputs(text, out);
    fputs(quoted ? "\"" : "", out);
    fputs(is_last ? "\r\n" : ",", out);
}

void write_csv(const struct output_context *output)
{
    size_t count = output->fields.count;

    for (size_t i = 0; i < count; i++)
        csv_cell(output->out, output->fields.at[i]->name, false, i + 1 == count);
    FOR_EACH_ROW (row, output)
        for (size_t i = 0; i < count; i++) {
            const struct field *field = output->fields.at[i];
            struct digits digits;
            const char *text = value_plain(field, field_value(field, row), &digits);

            /* Readers take an empty line for no row at all. */
            if (!text && count == 1)
                fputs("\"\"", output->out);
            csv_cell(output->out, text, is_numeric(field), i + 1 == count);
        }
}
