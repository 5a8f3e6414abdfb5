#include "model/snapshot.h"

#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/map.h"
#include "base/text.h"

#define BLANK_number UNKNOWN
#define BLANK_text NULL
#define BLANK(type, key) .key = BLANK_##type,

const struct fault no_fault = {FAULT_FACTS(BLANK)};
const struct card blank_card = {CARD_FACTS(BLANK)};

static const struct host blank_host = {HOST_FACTS(BLANK).fault = &no_fault};
static const struct gpu blank_gpu = {GPU_FACTS(BLANK).fault = &no_fault};
static const struct node blank_node = {NODE_FACTS(BLANK)};

struct host *host_new(const char *name, const char *run)
{
    struct host *host = CLONE(blank_host);

    host->name = name;
    host->run = run;
    return host;
}

int host_order(const void *left, const void *right)
{
    const struct host *a = *(struct host *const *)left, *b = *(struct host *const *)right;
    int order = natural_order(a->name, b->name);

    order = order ? order : strcmp(or_else(a->time, ""), or_else(b->time, ""));
    return order ? order : natural_order(a->run, b->run);
}

struct host **hosts_in_order(const struct fleet *fleet)
{
    struct host **hosts = NEW(struct host *, fleet->count);

    for (size_t i = 0; i < fleet->count; i++)
        hosts[i] = fleet->hosts[i];
    qsort(hosts, fleet->count, sizeof(struct host *), host_order);
    return hosts;
}

struct gpu *host_gpu(struct host *host, size_t index)
{
    while (host->gpu_count <= index) {
        struct gpu *gpu = CLONE(blank_gpu);

        gpu->index = (int)host->gpu_count;
        PUSH(host->gpus, host->gpu_count) = gpu;
    }
    host->gpus[index]->present = true;
    return host->gpus[index];
}

struct card *host_card(struct host *host, size_t index)
{
    while (host->card_count <= index)
        PUSH(host->cards, host->card_count) = CLONE(blank_card);
    return host->cards[index];
}

struct node *host_node(struct host *host, size_t index)
{
    while (host->node_count <= index)
        PUSH(host->nodes, host->node_count) = CLONE(blank_node);
    return host->nodes[index];
}

struct fault *fault_edit(const struct fault **fault)
{
    struct fault *own = CLONE(**fault);

    *fault = own;
    return own;
}

void gpu_set_attrs(struct gpu *gpu, const struct attr_value *values, size_t count)
{
    for (const struct attr_value *end = values + count; values < end;) {
        size_t number = values->id / ATTRS_PER_PAGE;
        const int64_t *old = gpu->attrs.pages[number];
        int64_t page[ATTRS_PER_PAGE];

        for (size_t i = 0; i < ATTRS_PER_PAGE; i++)
            page[i] = old ? old[i] : UNKNOWN;
        for (; values < end && values->id / ATTRS_PER_PAGE == number; values++)
            page[values->id % ATTRS_PER_PAGE] = values->value;
        gpu->attrs.pages[number] = intern(page, sizeof page);
    }
}
