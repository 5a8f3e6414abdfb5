/* --p2p for people: the rate between each two GPUs. */
#include "base/arena.h"
#include "base/str.h"
#include "fields/value.h"
#include "model/stages.h"
#include "output/grid.h"

static struct cell peer_cell(const struct gpu *from, const struct gpu *to)
{
    int64_t rate = peer_rate(from, to->index);

    if (rate != UNKNOWN)
        return (struct cell){arena_printf("%.1f", (double)rate / 1000), STYLE_PLAIN, true};
    return (struct cell){from == to ? "-" : UNAVAILABLE, STYLE_FAINT, true};
}

void write_peer_matrix(const struct output_context *output)
{
    write_table(output);
    for (size_t i = 0; i < output->verdicts->count; i++) {
        const struct verdict *verdict = &output->verdicts->hosts[i];
        struct arena mark = arena_mark();
        struct grid grid = {.columns = verdict->selected_count + 1, .indent = 2};

        for (size_t to = 0; to <= verdict->selected_count && verdict->selected_count; to++)
            grid_add(
                &grid,
                (struct cell){to ? arena_printf("TO %d", verdict->selected[to - 1].index) : "FROM",
                              STYLE_HEAD, true});
        for (size_t from = 0; from < verdict->selected_count; from++) {
            grid_add(&grid, (struct cell){arena_printf("%d", verdict->selected[from].index),
                                          STYLE_HEAD, true});
            for (size_t to = 0; to < verdict->selected_count; to++)
                grid_add(&grid, peer_cell(verdict->selected[from].gpu, verdict->selected[to].gpu));
        }
        write_section(output,
                      arena_printf("Copies between the GPUs of %s, in GB/s", verdict->label), grid);
        arena_rewind(mark);
    }
}
