/* RFC 4180. */
#include "output/csv.h"

#include <string.h>

#include "base/text.h"
#include "base/unicode.h"
#include "model/value.h"
#include "output/page.h"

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

void write_csv(const struct page *page)
{
    size_t count = page->fields.count;

    for (size_t i = 0; i < count; i++)
        csv_cell(page->out, page->fields.at[i]->name, false, i + 1 == count);
    for (struct row row = {0}; next_row(page, &row);)
        for (size_t i = 0; i < count; i++) {
            const struct field *field = page->fields.at[i];
            struct digits digits;
            const char *text = value_plain(field, field_value(field, row.host, row.gpu), &digits);

            /* Readers take an empty line for no row at all. */
            if (!text && count == 1)
                fputs("\"\"", page->out);
            csv_cell(page->out, text, is_numeric(field), i + 1 == count);
        }
}
