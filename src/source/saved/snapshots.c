#include "source/saved/snapshots.h"

#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "source/load.h"

enum { MOST_EFFECTS = 16384 };

struct receipt {
    uint32_t number, hash;
};

struct draft {
    struct loader loader;
    struct receipt *receipts; /* one for each whole line */
    size_t receipt_count;
    int64_t closing; /* the closing line's number, or 0 */
};

static struct draft *draft_of(struct snapshots *snapshots, const struct line *line)
{
    char identity[3 * MAX_HOST_NAME + 1 + MAX_RUN];
    size_t length = line->host.length + 1 + line->run.length;

    if (length > sizeof identity) {
        intake_refuse(snapshots->intake, "a host's name is longer than the limit of %d bytes",
                      MAX_HOST_NAME);
        return NULL;
    }
    memcpy(identity, line->host.at, line->host.length);
    identity[line->host.length] = ' ';
    memcpy(identity + line->host.length + 1, line->run.at, line->run.length);

    void **slot = map_slot(&snapshots->by_identity, identity, length);
    if (!*slot) {
        struct draft *draft = *slot = NEW(struct draft, 1);
        const char *name = or_else(span_decode(line->host), copy(identity, line->host.length));

        draft->loader.host =
            intake_host(snapshots->intake, name, copy(line->run.at, line->run.length));
        PUSH(snapshots->drafts, snapshots->count) = draft;
    }
    return *slot;
}

static void damage(struct host *host, const char *why)
{
    host->damage = or_else(host->damage, why);
}

static bool has_only_attrs(const struct line *line)
{
    for (size_t i = 0; i < line->pair_count; i++)
        if (!is_digit(*line->pairs[i].key.at))
            return false;
    return line->record == RECORD_GPU;
}

/* Most of a fleet's text is the same few lines of attributes, so what each does is remembered. */
static const char *load(struct map *effects, struct loader *loader, const struct line *line)
{
    if (line->body.length > MAX_LINE || !has_only_attrs(line))
        return load_line(loader, line);

    struct attr_pages *attrs = &host_gpu(loader->host, (size_t)line->index)->attrs;
    char cause[sizeof *attrs + MAX_LINE];
    size_t length = sizeof *attrs + line->body.length;

    memcpy(cause, attrs, sizeof *attrs);
    memcpy(cause + sizeof *attrs, line->body.at, line->body.length);

    const struct attr_pages *effect = map_get(effects, cause, length);
    const char *error = effect ? NULL : load_line(loader, line);
    if (effect)
        *attrs = *effect;
    else if (!error && effects->count < MOST_EFFECTS)
        *map_slot(effects, cause, length) = CLONE(*attrs);
    return error;
}

static void take_line(struct snapshots *snapshots, struct draft *draft, const struct line *line)
{
    struct intake *intake = snapshots->intake;
    struct host *host = draft->loader.host;
    size_t gpus = host->gpu_count, others = host->card_count + host->node_count;

    if (line->index >= record_limit(line->record)) {
        intake_refuse(intake, "%s has %s%" PRId64 ", past the limit of %" PRId64 " a host",
                      host->name, record_names[line->record], line->index,
                      record_limit(line->record));
        return;
    }
    if (line->number < 1 || line->number > INT32_MAX)
        return;
    PUSH(draft->receipts, draft->receipt_count) =
        (struct receipt){(uint32_t)line->number, hash(line->body.at, line->body.length)};
    if (line->record == RECORD_END)
        draft->closing = draft->closing ? MIN(draft->closing, line->number) : line->number;
    damage(host, load(&snapshots->effects, &draft->loader, line));
    intake_count(intake, host->gpu_count - gpus, host->card_count + host->node_count - others);
}

bool snapshots_take(struct snapshots *snapshots, const char *text)
{
    struct intake *intake = snapshots->intake;
    struct line line;
    bool found = false;

    for (; !intake->refusal && line_next(&text, &line); found = true) {
        struct draft *draft = line.version == LINE_VERSION ? draft_of(snapshots, &line) : NULL;

        if (line.version != LINE_VERSION)
            intake_refuse(intake,
                          "the snapshot's format is " LINE_MAGIC "%" PRId64 ", and this cuprobe "
                          "reads only " LINE_MAGIC "%d; use a newer cuprobe",
                          line.version, LINE_VERSION);
        else if (draft && line.whole)
            take_line(snapshots, draft, &line);
    }
    return found;
}

static int receipt_order(const void *a, const void *b)
{
    return ORDER(((const struct receipt *)a)->number, ((const struct receipt *)b)->number);
}

/* A line that came twice, as from a file named twice, is no harm; two with one number are. */
static const char *check_lines(const struct draft *draft)
{
    const struct receipt *receipts = draft->receipts;
    int64_t distinct = 0;

    if (!draft->closing)
        return "it was cut before its closing line";
    qsort(draft->receipts, draft->receipt_count, sizeof *receipts, receipt_order);
    for (size_t i = 0; i < draft->receipt_count; i++)
        if (receipts[i].number > draft->closing)
            return "it has lines after its closing line";
        else if (!i || receipts[i].number != receipts[i - 1].number)
            distinct++;
        else if (receipts[i].hash != receipts[i - 1].hash)
            return format("it has two different lines numbered %" PRIu32, receipts[i].number);
    if (distinct < draft->closing)
        return format("it has only %" PRId64 " of its %" PRId64 " lines", distinct, draft->closing);
    return NULL;
}

void snapshots_finish(struct snapshots *snapshots)
{
    for (size_t i = 0; i < snapshots->count; i++) {
        struct draft *draft = snapshots->drafts[i];
        struct host *host = draft->loader.host;

        host->damage = or_else(check_lines(draft), host->damage);
        damage(host, load_finish(&draft->loader));
        if (host->device_count > MAX_GPUS)
            intake_refuse(snapshots->intake, "%s counts more GPUs than the limit of %d a host",
                          host->name, MAX_GPUS);
    }
}
