/* A field to a line, in groups under headings: --all for people. */
#include "base/arena.h"
#include "base/text.h"
#include "model/lookup.h"
#include "model/value.h"
#include "output/grid.h"

static const char *const headings[GROUP_COUNT] = {
    [GROUP_IDENTITY] = "Identity",
    [GROUP_TEST] = "Self-test",
    [GROUP_COMPUTE] = "Compute",
    [GROUP_MEMORY] = "Memory",
    [GROUP_MODE] = "Modes",
    [GROUP_PLACE] = "Place in the machine",
    [GROUP_LINK] = "Links",
    [GROUP_LAUNCH] = "Launch limits",
    [GROUP_FEATURE] = "Execution features",
    [GROUP_SHARING] = "Sharing memory with the host",
    [GROUP_POOL] = "Virtual memory and pools",
    [GROUP_INTEROP] = "Sharing with other processes and devices",
    [GROUP_TEXTURE] = "Textures",
    [GROUP_SURFACE] = "Surfaces",
    [GROUP_UNNAMED] = "Attributes newer than this cuprobe",
};

static const char *beside_peak(const struct field *field, const struct host *host,
                               const struct gpu *gpu)
{
    const struct field *peak_field = field_named(field->peak);
    struct value rate = field_value(field, host, gpu), peak = field_value(peak_field, host, gpu);

    if (!is_known(rate) || peak.number <= 0)
        return value_long(field, rate);
    return format("%s, %.1f%% of the peak of %s", value_long(field, rate),
                  10 * (double)rate.number / (double)peak.number, value_long(peak_field, peak));
}

static struct grid gather(const struct page *page, enum group group, const struct host *host,
                          const struct gpu *gpu)
{
    struct grid grid = {.columns = 2, .indent = gpu ? 4 : 2};

    for (size_t i = 0; i < page->fields.count; i++) {
        const struct field *field = page->fields.at[i];

        if (field->group != group)
            continue;

        struct value value = field_value(field, host, gpu);
        grid_text(&grid, STYLE_PLAIN, field->name);
        grid_text(&grid, value_style(field, value),
                  field->peak ? beside_peak(field, host, gpu) : value_long(field, value));
    }
    return grid;
}

static void write_title(const struct page *page, const char *title, bool *is_first)
{
    fputs(*is_first ? "" : "\n", page->out);
    write_styled(page, STYLE_HEAD, title);
    fputc('\n', page->out);
    *is_first = false;
}

static void write_gpu(const struct page *page, const struct host *host, const struct gpu *gpu)
{
    const char *gap = "";

    for (enum group group = GROUP_HOST + 1; group < GROUP_COUNT; group++) {
        struct grid grid = gather(page, group, host, gpu);

        if (!grid.count)
            continue;
        fprintf(page->out, "%s  ", gap);
        write_styled(page, STYLE_HEAD, headings[group]);
        fputc('\n', page->out);
        grid_write(page, &grid);
        gap = "\n";
    }
}

void write_groups(const struct page *page)
{
    bool is_first = true;

    for (size_t i = 0; i < page->fleet->count; i++) {
        const struct host *host = page->fleet->hosts[i];
        struct arena mark = arena_mark();
        struct grid grid = gather(page, GROUP_HOST, host, NULL);

        if (grid.count)
            write_title(page, format("Host %s", host->label), &is_first);
        grid_write(page, &grid);
        for (size_t j = 0; j < host->selected_count; j++) {
            const struct gpu *gpu = host->selected[j];

            write_title(page, format("GPU %d: %s", gpu->index, or_else(gpu->name, UNAVAILABLE)),
                        &is_first);
            write_gpu(page, host, gpu);
        }
        arena_rewind(mark);
    }
}
