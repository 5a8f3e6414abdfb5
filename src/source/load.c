#include "source/load.h"

#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "model/keys.h"

struct piece {
    enum record record;
    int64_t index;
    const struct key *key;
    bool of_fault;
    int64_t offset;
    const char *text;
};

int64_t record_limit(enum record record)
{
    static const int64_t limits[] = {
        [RECORD_HOST] = 1,         [RECORD_GPU] = MAX_GPUS, [RECORD_CARD] = MAX_CARDS,
        [RECORD_NODE] = MAX_NODES, [RECORD_END] = 1,        [RECORD_KINDS] = INT64_MAX,
    };

    return limits[record];
}

static const struct key *find_key(const struct key *key, const char *name, size_t length)
{
    for (; key->name; key++)
        if (key->length == length && !memcmp(key->name, name, length))
            return key;
    return NULL;
}

/* Where the fact is kept. */
static void *place_of(struct host *host, const struct piece *fact)
{
    size_t index = (size_t)fact->index;
    void *record = host;

    if (fact->record == RECORD_GPU)
        record = host_gpu(host, index);
    else if (fact->record == RECORD_CARD)
        record = host_card(host, index);
    else if (fact->record == RECORD_NODE)
        record = host_node(host, index);
    if (fact->of_fault)
        record = fault_edit(fact->record == RECORD_GPU ? &host->gpus[index]->fault : &host->fault);
    return (char *)record + fact->key->offset;
}

static bool read_number(struct span span, int64_t *number)
{
    const char *at = span.at;

    return take_integer(&at, number) && at == span.at + span.length;
}

static bool load_fact(struct loader *loader, const struct line *line, const struct pair *pair)
{
    const char *mark = memchr(pair->key.at, '@', pair->key.length);
    size_t length = mark ? (size_t)(mark - pair->key.at) : pair->key.length;
    struct piece fact = {
        line->record, line->index, find_key(record_keys[line->record], pair->key.at, length),
        false,        0,           NULL};

    if (!fact.key && (line->record == RECORD_HOST || line->record == RECORD_GPU)) {
        fact.key = find_key(fault_keys, pair->key.at, length);
        fact.of_fault = true;
    }
    if (!fact.key)
        return true;
    if (!fact.key->is_text)
        return !mark && read_number(pair->value, place_of(loader->host, &fact));

    fact.text = span_decode(pair->value);
    if (!fact.text)
        return false;
    if (!mark)
        *(fact_text *)place_of(loader->host, &fact) = fact.text;
    else if (read_number((struct span){mark + 1, pair->key.length - length - 1}, &fact.offset))
        PUSH(loader->pieces, loader->piece_count) = fact;
    else
        return false;
    return true;
}

const char *load_line(struct loader *loader, const struct line *line)
{
    struct attr_value attrs[COUNT(line->pairs)];
    size_t attr_count = 0;

    if (line->record >= RECORD_END || line->index >= record_limit(line->record))
        return NULL;
    for (const struct pair *pair = line->pairs; pair < line->pairs + line->pair_count; pair++) {
        int64_t id;
        bool good = true;

        if (line->record != RECORD_GPU || !read_number(pair->key, &id))
            good = load_fact(loader, line, pair);
        else if (id > 0 && id < ATTR_LIMIT) {
            attrs[attr_count].id = (enum attr_id)id;
            good = read_number(pair->value, &attrs[attr_count++].value);
        }
        if (!good)
            return format("line %" PRId64 " has a bad value for %.*s", line->number,
                          (int)pair->key.length, pair->key.at);
    }
    if (line->record == RECORD_GPU)
        gpu_set_attrs(host_gpu(loader->host, (size_t)line->index), attrs, attr_count);
    return NULL;
}

static int fact_order(const struct piece *a, const struct piece *b)
{
    int order = a->record != b->record ? ORDER(a->record, b->record) : ORDER(a->index, b->index);

    return order ? order : strcmp(a->key->name, b->key->name);
}

static int piece_order(const void *left, const void *right)
{
    const struct piece *a = left, *b = right;

    return fact_order(a, b) ? fact_order(a, b) : ORDER(a->offset, b->offset);
}

const char *load_finish(struct loader *loader)
{
    size_t count = loader->piece_count;

    if (count)
        qsort(loader->pieces, count, sizeof *loader->pieces, piece_order);
    loader->piece_count = 0;
    for (size_t i = 0; i < count;) {
        const struct piece *first = &loader->pieces[i];
        fact_text *text = place_of(loader->host, first);
        struct buffer whole = {0};

        append(&whole, "%s", or_else(*text, ""));
        for (; i < count && !fact_order(first, &loader->pieces[i]); i++) {
            const struct piece *piece = &loader->pieces[i];

            if (piece > first && piece->offset == piece[-1].offset)
                continue;
            if (piece->offset != (int64_t)whole.length || whole.length >= MAX_VALUE)
                return format("the parts of its %s do not fit together", piece->key->name);
            append(&whole, "%s", piece->text);
        }
        *text = whole.text;
    }
    return NULL;
}
