/* Bare values, with tabs between them. */
#include "base/text.h"
#include "base/unicode.h"
#include "model/value.h"
#include "output/page.h"

void write_text(const struct page *page)
{
    for (struct row row = {0}; next_row(page, &row);)
        for (size_t i = 0; i < page->fields.count; i++) {
            const struct field *field = page->fields.at[i];
            struct digits digits;
            const char *text = value_plain(field, field_value(field, row.host, row.gpu), &digits);

            fputs(printable(or_else(text, UNAVAILABLE)), page->out);
            fputc(i + 1 < page->fields.count ? '\t' : '\n', page->out);
        }
}
