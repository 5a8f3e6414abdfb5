#include "output/output.h"

#include "base/arena.h"
#include "base/unicode.h"
#include "devicequery/labels.h"
#include "snapshot/line_writer.h"

bool has_gpu_fields(struct fields fields)
{
    for (size_t i = 0; i < fields.count; i++)
        if (!is_host_field(fields.at[i]))
            return true;
    return false;
}

const struct subject *next_row(const struct output_context *output, struct row_cursor *cursor)
{
    for (; cursor->host < output->verdicts->count; cursor->host++, cursor->gpu = 0) {
        const struct verdict *verdict = &output->verdicts->hosts[cursor->host];
        /* A host that is down has no line unless one asks about that, lest $(...) capture it. */
        bool host_row = verdict->down && !verdict->selected_count
                            ? fields_have(output->fields, FIELD_NAMED(status)) ||
                                  fields_have(output->fields, FIELD_NAMED(host_action))
                            : !has_gpu_fields(output->fields);

        if (host_row && !cursor->gpu++)
            return &verdict->self;
        if (!host_row && cursor->gpu < verdict->selected_count)
            return &verdict->selected[cursor->gpu++];
    }
    return NULL;
}

void write_lines(const struct output_context *output)
{
    for (size_t i = 0; i < output->lines.count; i++)
        fprintf(output->out, "%s\n", printable(output->lines.at[i]));
}

void write_nothing(const struct output_context *output)
{
    (void)output;
}

void write_report(const struct output_context *output)
{
    for (size_t i = 0; i < output->verdicts->count; i++) {
        const struct verdict *verdict = &output->verdicts->hosts[i];
        struct arena mark = arena_mark();

        if (output->verdicts->count > 1)
            fprintf(output->out, "%s==> %s <==\n", i ? "\n" : "", printable(verdict->label));
        report_print(output->out, output->program, verdict);
        arena_rewind(mark);
    }
}

void write_snapshot(const struct output_context *output)
{
    for (size_t i = 0; i < output->verdicts->count; i++)
        if (!output->verdicts->hosts[i].missing)
            snapshot_write(output->out, output->verdicts->hosts[i].host);
}
