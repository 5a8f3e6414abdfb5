/* --snapshot: every fact that was observed, and nothing that is derived. */
#include <string.h>

#include "model/keys.h"
#include "output/page.h"

static void put_facts(struct pen *pen, const struct key *key, const void *record)
{
    for (; key->name; key++) {
        const void *fact = (const char *)record + key->offset;

        if (key->is_text)
            pen_text(pen, key->name, *(const fact_text *)fact);
        else
            pen_number(pen, key->name, *(const fact_number *)fact);
    }
}

static void put_record(struct pen *pen, enum record kind, size_t index, const void *record)
{
    pen_move(pen, kind, index);
    put_facts(pen, record_keys[kind], record);
}

static void put_gpu(struct pen *pen, const struct gpu *gpu)
{
    put_record(pen, RECORD_GPU, (size_t)gpu->index, gpu);
    put_facts(pen, fault_keys, gpu->fault);
    /* On lines of their own, attributes break in the same places on every GPU, and diff well. */
    pen_lift(pen);
    for (enum attr_id id = 1; id < ATTR_LIMIT; id++)
        pen_attr(pen, (int)id, attr(gpu, id));
}

static void put_host(FILE *out, const struct host *host)
{
    struct host head = *host;
    struct pen pen;

    if (strlen(host->name) <= MAX_HEAD_NAME)
        head.name = NULL;
    pen_start(&pen, out, host->name, host->run);
    put_record(&pen, RECORD_HOST, 0, &head);
    put_facts(&pen, fault_keys, host->fault);
    for (size_t i = 0; i < host->gpu_count; i++)
        if (host->gpus[i]->present)
            put_gpu(&pen, host->gpus[i]);
    for (size_t i = 0; i < host->card_count; i++)
        put_record(&pen, RECORD_CARD, i, host->cards[i]);
    for (size_t i = 0; i < host->node_count; i++)
        put_record(&pen, RECORD_NODE, i, host->nodes[i]);
    /* Copying must not make a damaged snapshot look whole. */
    (host->damage ? pen_lift : pen_finish)(&pen);
}

void write_snapshot(const struct page *page)
{
    for (size_t i = 0; i < page->fleet->count; i++)
        if (!page->fleet->hosts[i]->silent)
            put_host(page->out, page->fleet->hosts[i]);
}
