/* Decides how much of /proc, /sys and /dev is read. Children do it, since the files may block. */
#include "base/clock.h"
#include "model/card.h"
#include "model/machine.h"
#include "model/worker_error.h"
#include "supervisor/child.h"
#include "supervisor/live.h"
#include "sysinfo/sysinfo.h"

enum {
    GRACE_MS = 500,     /* for the evidence of a hang, which has used up the deadline */
    PATIENCE_MS = 3000, /* for evidence that the answer can do without */

    PARTS_OF_CARDS = PART_BUS | PART_SLOTS | PART_MODULE_GPUS,
    EVERY_PART =
        PARTS_OF_CARDS | PART_MODULES | PART_LOG | PART_SURROUNDINGS | PART_SETUP | PART_DEVNODES,
};

static const struct worker_error *bus_reader_error = &blank_worker_error;

/* Returns how the child failed, or NULL. */
static const struct worker_error *read_parts(struct host *host, unsigned parts,
                                             const struct strvec *cards, int64_t until,
                                             const struct live *live)
{
    struct sysinfo_request request = {live->sysroot, parts, host, cards};
    const struct worker_error *error = &blank_worker_error;

    child_finish(child_start(host, &error, sysinfo_main, &request), MAX(until, now_ms() + GRACE_MS),
                 live->timeout_ms);
    if (!is_error(error))
        return NULL;
    host->sysinfo_cut = 1;
    return error;
}

struct child *start_sysinfo(struct host *host, const struct live *live)
{
    struct sysinfo_request request = {.sysroot = live->sysroot, .host = host, .parts = PART_BUS};

    /* This comes before the probe, which would count as a user itself. */
    if (live->health || live->stages.has[STAGE_MEMTEST] || live->stages.has[STAGE_BURN]) {
        read_parts(host, PART_USERS, NULL, MIN(live->deadline, now_ms() + PATIENCE_MS), live);
        host->sysinfo_cut = UNKNOWN;
    }
    /* cuInit takes a hundred times as long, so this costs no time. */
    if (!(live->query.fetch & FETCH_INIT) || live->query.fetch & FETCH_BUS)
        return NULL;
    return child_start(host, &bus_reader_error, sysinfo_main, &request);
}

/* Whether a card may be dead. Those of them whose nodes are worth opening go into the list. */
static bool find_suspects(const struct host *host, bool has_cuda, struct strvec *addresses)
{
    bool any = false;

    for (size_t i = 0; i < host->card_count && !is_wsl(host) && !is_tegra(host); i++) {
        const struct card *card = host->cards[i];

        if (!card_is_physical_gpu(card) || card_gpu(host, card) || !card_is_for_cuda(card))
            continue;
        if (has_cuda && !environment_may_hide(host, card))
            strvec_push(addresses, card->address);
        any |= addresses->count || link_reads_dead(card);
    }
    return any;
}

static unsigned parts_needed(unsigned fetch)
{
    return (fetch & FETCH_KERNEL ? PART_MODULES : 0U) | (fetch & FETCH_BUS ? PARTS_OF_CARDS : 0U) |
           (fetch & FETCH_LOG ? PART_LOG | PART_SURROUNDINGS : 0U);
}

void gather_evidence(struct host *host, struct child *bus_reader, const struct live *live)
{
    unsigned fetch = live->query.fetch, parts = parts_needed(fetch);
    int64_t soon = MIN(live->deadline, now_ms() + PATIENCE_MS);
    struct strvec suspects = {0};

    child_finish(bus_reader, now_ms() + GRACE_MS, live->timeout_ms);
    if (is_error(host->error) || host->device_count == 0 || host->libcuda_off_path == 1) {
        parts = host->error->code != UNKNOWN ? EVERY_PART : EVERY_PART & ~(unsigned)PART_DEVNODES;
        read_parts(host, parts, NULL, is_hang(host->error) ? 0 : live->deadline, live);
        return;
    }

    const struct worker_error *error =
        parts ? read_parts(host, parts, NULL, live->of_cards ? soon : live->deadline, live) : NULL;
    /* Once the bus has been read, --cards has an answer without the module. */
    if (error && !(live->of_cards && host->bus_devices != UNKNOWN)) {
        host->error = error;
        error_edit(&host->error)->call = SYSINFO_CALL;
    }
    if (!error && (fetch & FETCH_INIT || live->of_cards) &&
        find_suspects(host, fetch & FETCH_INIT, &suspects))
        read_parts(host, (EVERY_PART & ~parts) | PART_BUS, &suspects,
                   fetch & FETCH_LOG ? live->deadline : soon, live);
}
