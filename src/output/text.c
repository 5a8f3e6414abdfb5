/* Bare values, with tabs between them. */
#include "base/str.h"
#include "base/unicode.h"
#include "fields/value.h"
#include "output/output.h"

void write_text(const struct output_context *output)
{
    FOR_EACH_ROW (row, output)
        for (size_t i = 0; i < output->fields.count; i++) {
            const struct field *field = output->fields.at[i];
            struct digits digits;
            const char *text = value_plain(field, field_value(field, row), &digits);

            fputs(printable(or_else(text, UNAVAILABLE)), output->out);
            fputc(i + 1 < output->fields.count ? '\t' : '\n', output->out);
        }
}
