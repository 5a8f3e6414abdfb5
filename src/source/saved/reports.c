#include "source/saved/reports.h"

#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "model/derive.h"
#include "model/fault.h"
#include "source/saved/report_value.h"

enum { MOST_LINES_A_GPU = 64 };

/* One run of deviceQuery, as far as it has been read. */
struct run {
    struct block block;        /* has no host until the run shows a GPU or a failure */
    const struct clue *device; /* the last "Device N:" */
    bool device_is_new;        /* no value has followed it yet, so it may be only prose */
    bool has_banner;
    const char *reason; /* the "->" line of a failure */
    int64_t stated_count;
    struct map peers; /* from an ordered pair of indexes to the rest of their line */
};

/* The runs of one speaker follow each other. */
struct stream {
    struct reports *reports;
    const char *name;
    bool wants_banner;
    struct run run;
};

void reports_take(struct reports *reports, const char *text)
{
    struct clue *clue = map_get(&reports->seen, text, strlen(text));

    if (!clue && (clue = clue_find(text)))
        *map_slot(&reports->seen, text, strlen(text)) = clue;
    if (!clue)
        return;
    PUSH(reports->clues, reports->count) = clue;
    reports->devices += clue->kind == CLUE_DEVICE;
    if (reports->devices > MAX_FLEET_GPUS || reports->count / MOST_LINES_A_GPU > MAX_FLEET_GPUS)
        intake_count(reports->intake, MAX_FLEET_GPUS + 1, 0);
}

static struct host *host_of(struct stream *stream)
{
    struct reports *reports = stream->reports;
    struct host **host = &stream->run.block.host;
    const char *path = reports->intake->origin;

    if (!*host) {
        /* The id depends on the file and on the place in it, not on what else is read. */
        const char *run = format("%08" PRIx32 "n%zu", hash(path, strlen(path)), ++reports->runs);

        *host = intake_host(reports->intake, stream->name, run);
        (*host)->from_report = 1;
    }
    return *host;
}

static void note(struct stream *stream, const char *text)
{
    add_text(&stream->reports->intake->fleet->notes,
             format("%s: %s", stream->reports->intake->origin, text));
}

static void close_block(struct stream *stream)
{
    struct block *block = &stream->run.block;
    int64_t cores = block->gpu ? gpu_cores(block->gpu) : UNKNOWN;

    if (cores != UNKNOWN && block->stated_cores != UNKNOWN && cores != block->stated_cores)
        note(stream,
             format("the report gives GPU %d %" PRId64
                    " CUDA cores, but at compute capability %s it has %" PRId64,
                    block->gpu->index, block->stated_cores, gpu_capability(block->gpu), cores));
    block->gpu = NULL;
    block->stated_cores = UNKNOWN;
}

/* A GPU's peers are known only if the report has a line for each of the others. */
static const char *peers_of(const struct run *run, int index)
{
    struct buffer list = {0};

    for (int peer = 0; peer < run->block.host->device_count; peer++) {
        const char *answer = map_get(&run->peers, (int64_t[]){index, peer}, sizeof(int64_t[2]));

        if (peer == index)
            continue;
        if (!find_any_case(answer, "yes") && !find_any_case(answer, "no"))
            return NULL;
        if (find_any_case(answer, "yes"))
            append_item(&list, ",", format("%d", peer));
    }
    return or_else(list.text, "");
}

static void count_gpus(struct stream *stream, struct host *host)
{
    struct run *run = &stream->run;
    size_t shown = 0;

    for (size_t i = 0; i < host->gpu_count; i++)
        shown += host->gpus[i]->present;
    if (run->stated_count >= (int64_t)host->gpu_count)
        host->device_count = run->stated_count;
    else if (shown == host->gpu_count)
        host->device_count = (int64_t)shown;
    if (host->device_count > (int64_t)shown)
        note(stream,
             format("the report counts %" PRId64 " GPUs and shows %zu", host->device_count, shown));
    for (size_t i = 0; i < host->gpu_count && host->device_count != UNKNOWN; i++)
        host->gpus[i]->peers = host->gpus[i]->present ? peers_of(run, (int)i) : NULL;
}

static void close_run(struct stream *stream)
{
    struct host *host = stream->run.block.host;

    close_block(stream);
    if (host && host->gpu_count)
        count_gpus(stream, host);
    if (host && is_fault(host->fault))
        fault_edit(&host->fault)->error_text = stream->run.reason;
    stream->run = (struct run){.stated_count = UNKNOWN, .block.stated_cores = UNKNOWN};
}

/* From the first quote to the last; or, with none, the line up to any markup. */
static const char *device_name(const char *text)
{
    const char *first = strchr(text, '"'), *last = strrchr(text, '"');
    const char *name = first != last ? copy(first + 1, (size_t)(last - first - 1))
                                     : trimmed(copy(text, strcspn(text, "|<\"")));

    return *name && !equal(name, "n/a") ? name : NULL;
}

static void open_block(struct stream *stream)
{
    struct run *run = &stream->run;
    const struct clue *device = run->device;
    const struct host *old = run->block.host;

    if (device->number >= MAX_GPUS) {
        intake_refuse(stream->reports->intake, "it has more GPUs than the limit of %d a host",
                      MAX_GPUS);
        return;
    }
    close_block(stream);
    if (old && (device->number < (int64_t)old->gpu_count || is_fault(old->fault)))
        close_run(stream);

    struct host *host = host_of(stream);
    intake_count(stream->reports->intake, (size_t)device->number + 1 - host->gpu_count, 0);
    run->device = device;
    run->device_is_new = false;
    run->block.gpu = host_gpu(host, (size_t)device->number);
    run->block.gpu->name = device_name(device->rest);
}

static void read_value(struct stream *stream, const struct clue *clue)
{
    struct run *run = &stream->run;

    /* CUDA 2 lists a make-believe device after saying that there is none. */
    if (!run->device || clue->prefix_words > run->device->prefix_tokens || run->stated_count == 0)
        return;
    if (run->device_is_new)
        open_block(stream);
    if (run->block.gpu)
        report_value(&run->block, clue);
}

static bool take_gpu_number(const char **cursor, int64_t *index)
{
    const char *at = find_any_case(*cursor, "(GPU");

    *cursor = at ? skip_spaces(at + strlen("(GPU")) : "";
    return take_digits(cursor, 10, index) && *index < MAX_GPUS;
}

static void read_peer(struct run *run, const char *text)
{
    int64_t pair[2];

    if (take_gpu_number(&text, &pair[0]) && take_gpu_number(&text, &pair[1]))
        *map_slot(&run->peers, pair, sizeof pair) = trimmed(text);
}

static struct fault *fail(struct stream *stream)
{
    struct fault *fault = fault_edit(&host_of(stream)->fault);

    if (!is_fault(fault)) {
        fault->call = "deviceQuery";
        fault->wrong = "the saved run failed";
    }
    return fault;
}

static void read_error(struct stream *stream, const struct clue *clue)
{
    bool stands_alone = !stream->wants_banner && !clue->prefix_words &&
                        find_any_case(clue->match, "cudaGetDeviceCount") &&
                        (clue->number == UNKNOWN || !is_letter(*skip_spaces(clue->rest)));

    if (stream->run.block.host || !(stream->run.has_banner || stands_alone))
        return;

    struct fault *fault = fail(stream);
    fault->call = copy(clue->match, strcspn(clue->match, " \t("));
    fault->error = clue->number;
    fault->wrong = clue->number == UNKNOWN ? trimmed(clue->match + strlen(fault->call)) : NULL;
}

static void read_clue(struct stream *stream, const struct clue *clue)
{
    struct run *run = &stream->run;

    if (run->block.host && clue->kind >= CLUE_BANNER && clue->kind <= CLUE_NO_DEVICE)
        close_run(stream);
    switch (clue->kind) {
    case CLUE_BANNER:
        run->has_banner = true;
        break;
    case CLUE_COUNT:
        run->stated_count = clue->number;
        if (clue->number > MAX_GPUS)
            intake_refuse(stream->reports->intake,
                          "it counts more GPUs than the limit of %d a host", MAX_GPUS);
        break;
    case CLUE_NO_DEVICE:
        run->stated_count = host_of(stream)->device_count = 0;
        break;
    case CLUE_DEVICE:
        run->device = clue;
        run->device_is_new = true;
        break;
    case CLUE_VALUE:
    case CLUE_MODE:
        read_value(stream, clue);
        break;
    case CLUE_PEER:
        read_peer(run, clue->rest);
        break;
    case CLUE_TRAILER:
        run->device = NULL;
        break;
    case CLUE_ERROR:
        read_error(stream, clue);
        break;
    case CLUE_REASON:
        if (run->block.host ? is_fault(run->block.host->fault) : run->has_banner)
            run->reason = or_else(run->reason, trimmed(clue->rest));
        break;
    case CLUE_FAIL:
        if (run->block.host || run->has_banner)
            fail(stream);
        close_run(stream);
        break;
    case CLUE_PASS:
        close_run(stream);
        break;
    }
}

/* Under pdsh or srun -l a few prefixes recur on every line. Line numbers and times do not. */
static bool is_multiplexed(const struct reports *reports)
{
    struct map speakers = {0};
    size_t spoken = 0;

    for (size_t i = 0; i < reports->count; i++)
        if (reports->clues[i]->speaker) {
            map_slot(&speakers, reports->clues[i]->speaker, strlen(reports->clues[i]->speaker));
            spoken++;
        }
    return speakers.count > 1 && spoken >= 2 * speakers.count && 10 * spoken >= 9 * reports->count;
}

void reports_finish(struct reports *reports, bool amid_snapshots)
{
    struct intake *intake = reports->intake;
    bool multiplexed = is_multiplexed(reports);
    struct stream **streams = NULL;
    struct map by_name = {0};
    size_t count = 0;

    for (size_t i = 0; i < reports->count && !intake->refusal; i++) {
        const struct clue *clue = reports->clues[i];
        const char *name = or_else(multiplexed ? clue->speaker : NULL, base_name(intake->origin));
        void **stream = map_slot(&by_name, name, strlen(name));

        if (!*stream) {
            *stream = PUSH(streams, count) = NEW(struct stream, 1);
            *streams[count - 1] =
                (struct stream){.reports = reports, .name = name, .wants_banner = amid_snapshots};
            close_run(*stream);
        }
        read_clue(*stream, clue);
    }
    for (size_t i = 0; i < count; i++)
        close_run(streams[i]);
}
