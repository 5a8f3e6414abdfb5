/* A field to a line, in groups under headings: --all for people. */
#include "base/arena.h"
#include "base/str.h"
#include "fields/value.h"
#include "output/grid.h"

static const char *const headings[GROUP_COUNT] = {
    [GROUP_IDENTITY] = "Identity",
    [GROUP_TEST] = "Self-test",
    [GROUP_COMPUTE] = "Compute",
    [GROUP_BUILD] = "Building for it",
    [GROUP_MEMORY] = "Memory",
    [GROUP_MODE] = "Modes",
    [GROUP_PLACE] = "Place in the machine",
    [GROUP_LINK] = "Links",
    [GROUP_LOG] = "Kernel log",
    [GROUP_LAUNCH] = "Launch limits",
    [GROUP_FEATURE] = "Execution features",
    [GROUP_SHARING] = "Sharing memory with the host",
    [GROUP_POOL] = "Virtual memory and pools",
    [GROUP_INTEROP] = "Sharing with other processes and devices",
    [GROUP_TEXTURE] = "Textures",
    [GROUP_SURFACE] = "Surfaces",
    [GROUP_UNNAMED] = "Attributes newer than this cuprobe",
};

static const char *beside_peak(const struct field *field, const struct subject *subject)
{
    const struct field *peak_field = &own_fields[field->peak];
    struct value rate = field_value(field, subject), peak = field_value(peak_field, subject);

    if (!is_known(rate) || peak.number <= 0)
        return value_long(field, rate);
    return arena_printf("%s, %.1f%% of the peak of %s", value_long(field, rate),
                        10 * (double)rate.number / (double)peak.number,
                        value_long(peak_field, peak));
}

static struct grid gather(const struct output_context *output, enum group group,
                          const struct subject *subject)
{
    struct grid grid = {.columns = 2, .indent = subject->card ? 4 : 2};

    for (size_t i = 0; i < output->fields.count; i++) {
        const struct field *field = output->fields.at[i];

        if (field->group != group)
            continue;

        struct value value = field_value(field, subject);
        grid_text(&grid, STYLE_PLAIN, field->name);
        grid_text(&grid, value_style(field, value),
                  field->peak ? beside_peak(field, subject) : value_long(field, value));
    }
    return grid;
}

static void write_title(const struct output_context *output, const char *title, bool *is_first)
{
    fputs(*is_first ? "" : "\n", output->out);
    write_styled(output, STYLE_HEAD, title);
    fputc('\n', output->out);
    *is_first = false;
}

static void write_gpu(const struct output_context *output, const struct subject *subject)
{
    const char *gap = "";

    for (enum group group = GROUP_HOST + 1; group < GROUP_COUNT; group++) {
        struct grid grid = gather(output, group, subject);

        if (!grid.count)
            continue;
        fprintf(output->out, "%s  ", gap);
        write_styled(output, STYLE_HEAD, headings[group]);
        fputc('\n', output->out);
        grid_write(output, &grid);
        gap = "\n";
    }
}

void write_groups(const struct output_context *output)
{
    bool is_first = true;

    for (size_t i = 0; i < output->verdicts->count; i++) {
        const struct verdict *verdict = &output->verdicts->hosts[i];
        struct arena mark = arena_mark();
        struct grid grid = gather(output, GROUP_HOST, &verdict->self);

        if (grid.count)
            write_title(output, arena_printf("Host %s", verdict->label), &is_first);
        grid_write(output, &grid);
        for (size_t j = 0; j < verdict->selected_count; j++) {
            const struct subject *subject = &verdict->selected[j];

            write_title(
                output,
                arena_printf("%s %d: %s", subject->gpu ? "GPU" : "Card", subject->index,
                             or_else(field_value(FIELD_NAMED(name), subject).text, UNAVAILABLE)),
                &is_first);
            write_gpu(output, subject);
        }
        arena_rewind(mark);
    }
}
