/* What must hold for any fleet, tried on random ones. Usage: properties [SEED [ROUNDS]] */
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "model/keys.h"
#include "model/report.h"
#include "support.h"

static uint64_t seed, state;

static size_t below(size_t limit)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(state >> 33) % limit;
}

static void hold(bool truth, const char *property)
{
    if (!truth) {
        printf("seed %" PRIu64 ": it is false that %s\n", seed, property);
        exit(EXIT_FAILURE);
    }
}

static const char *any_text(size_t longest)
{
    size_t length = below(below(8) ? 12 : longest);
    char *text = NEW(char, length + 1);

    for (size_t i = 0; i < length; i++)
        text[i] = (char)(1 + below(255));
    return text;
}

static int64_t any_number(void)
{
    static const int64_t edges[] = {0, 1, -1, INT32_MAX, INT32_MIN, INT64_MAX, -INT64_MAX};

    return below(4) ? (int64_t)below(1000000) : edges[below(COUNT(edges))];
}

static void fill_facts(void *record, const struct key *key)
{
    for (; key->name; key++)
        if (below(2) && key->is_text)
            *(fact_text *)(void *)((char *)record + key->offset) = any_text(3000);
        else if (below(2) && !key->is_text)
            *(fact_number *)(void *)((char *)record + key->offset) = any_number();
}

static bool same_facts(const void *a, const void *b, const struct key *key)
{
    for (; key->name; key++) {
        const void *x = (const char *)a + key->offset, *y = (const char *)b + key->offset;

        if (key->is_text ? !same_value((struct value){0, *(const fact_text *)x},
                                       (struct value){0, *(const fact_text *)y})
                         : *(const fact_number *)x != *(const fact_number *)y)
            return false;
    }
    return true;
}

static void set_attr(struct gpu *gpu, enum attr_id id, int64_t value)
{
    gpu_set_attrs(gpu, &(struct attr_value){id, value}, 1);
}

static const char *shuffled(const char *text)
{
    struct texts lines = {0};

    for (char **line = split(text, '\n'); *line; line++) {
        size_t place = below(lines.count + 1);

        add_text(&lines, NULL);
        lines.at[lines.count - 1] = lines.at[place];
        lines.at[place] = *line;
    }
    return join(lines, "\n");
}

static struct fleet read_back(const char *text)
{
    struct fleet fleet = {0};

    hold(!read_bytes(text, strlen(text), &fleet) && !fleet.problems,
         "what was written can be read");
    return fleet;
}

static void snapshot_round_trips(void)
{
    struct host *host = host_new(NULL, "a1");

    fill_facts(host, record_keys[RECORD_HOST]);
    fill_facts(fault_edit(&host->fault), fault_keys);
    host->name = format("h%s", any_text(MAX_HOST_NAME));
    host->device_count = (int64_t)below(4);
    for (size_t i = 0; i < (size_t)host->device_count; i++) {
        struct gpu *gpu = host_gpu(host, i);

        fill_facts(gpu, record_keys[RECORD_GPU]);
        fill_facts(fault_edit(&gpu->fault), fault_keys);
        fill_facts(host_card(host, i), record_keys[RECORD_CARD]);
        fill_facts(host_node(host, i), record_keys[RECORD_NODE]);
        gpu->name = host->cards[i]->address = host->nodes[i]->name = any_text(1000);
        for (enum attr_id id = 1; id < ATTR_LIMIT; id++)
            set_attr(gpu, id, below(3) ? any_number() : UNKNOWN);
    }

    const char *text =
        render(write_snapshot, (struct page){.fleet = &(struct fleet){.hosts = &host, .count = 1}});
    for (char **line = split(text, '\n'); *line; line++)
        hold(strlen(*line) < MAX_LINE, "a line fits the limit");

    struct fleet fleet = read_back(shuffled(text));
    const struct host *back = fleet.hosts[0];
    hold(fleet.count == 1 && !back->damage && back->gpu_count == host->gpu_count,
         "a snapshot comes back whole");
    hold(same_facts(host, back, record_keys[RECORD_HOST]) &&
             same_facts(host->fault, back->fault, fault_keys),
         "a host keeps its facts");
    for (size_t i = 0; i < host->gpu_count; i++) {
        hold(same_facts(host->gpus[i], back->gpus[i], record_keys[RECORD_GPU]) &&
                 same_facts(host->gpus[i]->fault, back->gpus[i]->fault, fault_keys) &&
                 same_facts(host->cards[i], back->cards[i], record_keys[RECORD_CARD]) &&
                 same_facts(host->nodes[i], back->nodes[i], record_keys[RECORD_NODE]),
             "a record keeps its facts");
        for (enum attr_id id = 1; id < ATTR_LIMIT; id++)
            hold(attr(host->gpus[i], id) == attr(back->gpus[i], id), "a GPU keeps its attributes");
    }
}

/* A value that the row can state exactly: it rounds clocks, and has only yes and no for flags. */
static int64_t reportable(const struct report_row *row, size_t column)
{
    switch (row->shape) {
    case SHAPE_CLOCK:
    case SHAPE_MEMORY_CLOCK:
        return 1000 * (int64_t)below(16000);
    case SHAPE_COPY:
    case SHAPE_FLAG:
        return (int64_t)below(column ? 9 : 2);
    case SHAPE_MODE:
        return (int64_t)below(COUNT(report_modes));
    case SHAPE_SURFACES:
        return UNKNOWN;
    default:
        return 1 + (int64_t)below(below(2) ? 999 : INT32_MAX);
    }
}

static void report_reads_back(void)
{
    struct host *host = host_new("h", "0");
    struct fleet fleet = {.hosts = &host, .count = 1};

    host->cuda_version = 1000 * (2 + (int64_t)below(12)) + 10 * (int64_t)below(10);
    host->device_count = 1 + (int64_t)below(4);
    for (size_t i = 0; i < (size_t)host->device_count; i++) {
        struct gpu *gpu = host_gpu(host, i);
        struct buffer peers = {0};

        gpu->name = format("GPU \"%zu\", rev %zu: Warp size: 7", below(99), below(99));
        gpu->total_memory = (int64_t)below(INT32_MAX) * (int64_t)below(1000);
        for (size_t peer = 0; peer < (size_t)host->device_count; peer++)
            if (peer != i && below(2))
                append_item(&peers, ",", format("%zu", peer));
        gpu->peers = or_else(peers.text, "");
        for (const struct report_row *row = report_rows; row->label; row++)
            for (size_t j = 0, stated = row->printed && below(8);
                 stated && j < MAX_ROW_ATTRS && row->attrs[j]; j++)
                set_attr(gpu, row->attrs[j], reportable(row, j));
    }
    check_fleet(&fleet, &(struct checks){.needs = NEED_CUDA});

    struct fleet back =
        read_back(render(write_report, (struct page){.fleet = &fleet, .program = "cuprobe"}));
    struct fields fields = known_fields();
    hold(back.count == 1 && back.hosts[0]->gpu_count == host->gpu_count,
         "a report comes back as one host");
    for (size_t i = 0; i < host->gpu_count; i++)
        for (size_t f = 0; f < fields.count; f++)
            hold(equal(fields.at[f]->name, "host") ||
                     same_value(field_value(fields.at[f], host, host->gpus[i]),
                                field_value(fields.at[f], back.hosts[0], back.hosts[0]->gpus[i])),
                 format("a report keeps %s", fields.at[f]->name));
}

static const char *comparison_of(const char *text)
{
    struct fleet fleet = read_back(text);

    check_fleet(&fleet, &(struct checks){.needs = NEED_CUDA});

    struct page page = {.fleet = &fleet,
                        .comparison =
                            compare(&fleet, &(struct compare_options){.side_by_side = true})};
    return format("%s%s", render(write_compare_text, page), render(write_compare_json, page));
}

/* Few distinct values, so that ties, repeated names and gaps are common. */
static void order_does_not_matter(void)
{
    struct fleet fleet = {0};

    for (size_t count = 1 + below(12); fleet.count < count;) {
        struct host *host = host_new(format("n%zu", below(9)), format("%zu", fleet.count));

        PUSH(fleet.hosts, fleet.count) = host;
        host->time = format("%zu", below(2));
        host->module_version = below(3) ? "580.1" : "570.2";
        if (!below(8))
            fault_edit(&host->fault)->error = 802 + (int64_t)below(2);
        host->device_count = 1 + (int64_t)below(3);
        for (size_t i = 0; i < (size_t)host->device_count; i++) {
            struct gpu *gpu = host_gpu(host, i);

            gpu->name = below(6) ? "Big" : "Small";
            gpu->step = "done";
            gpu->measured = 1;
            gpu->device_mbs = 1000 * (80 + (int64_t)below(20));
            set_attr(gpu, ATTR_ECC_ENABLED, below(9) ? (int64_t)below(2) : UNKNOWN);
        }
    }

    const char *text = render(write_snapshot, (struct page){.fleet = &fleet});
    hold(equal(comparison_of(text), comparison_of(shuffled(text))),
         "order does not change a comparison");
}

static void hostlist_round_trips(void)
{
    static const char *const prefixes[] = {"gpu", "r1n", "r2n", ""}, *const suffixes[] = {"", "",
                                                                                          "-ib"};
    struct texts names = {0}, back = {0};

    for (size_t count = 1 + below(40); names.count < count;)
        add_text(&names, format("%s%0*zu%s", prefixes[below(COUNT(prefixes))], (int)below(4),
                                (below(2) ? 5 : 95) + below(10), suffixes[below(COUNT(suffixes))]));
    hold(!hostlist_expand(hostlist_fold(names), &back), "a folded hostlist can be read");
    sort_texts(names);
    sort_texts(back);
    hold(equal(join(names, " "), join(back, " ")), "a folded hostlist has the same names");
}

int main(int argc, char **argv)
{
    uint64_t first = argc > 1 ? (uint64_t)to_integer(argv[1]) : 1;
    uint64_t rounds = argc > 2 ? (uint64_t)to_integer(argv[2]) : 200;

    for (seed = first; seed < first + rounds; seed++) {
        state = seed * 0x9e3779b97f4a7c15U;
        snapshot_round_trips();
        report_reads_back();
        order_does_not_matter();
        hostlist_round_trips();
        arena_rewind((struct arena){0});
    }
    printf("the properties hold for %" PRIu64 " seeds\n", rounds);
    return EXIT_SUCCESS;
}
