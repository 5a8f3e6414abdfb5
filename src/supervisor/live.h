/* The snapshot of this machine, taken by supervised children. */
#ifndef SUPERVISOR_LIVE_H
#define SUPERVISOR_LIVE_H

#include "model/selector.h"
#include "supervisor/launch.h"

struct live {
    struct query query;
    struct stage_list stages; /* those that flags or fields ask for */
    enum health_level health;
    bool of_cards;            /* the answer is about cards, and CUDA is left alone */
    struct selectors devices; /* those to test */
    struct check **checks;    /* for the snapshot to record */
    size_t check_count;
    const char *hostname, *sysroot;
    char *libcuda;
    int64_t deadline, timeout_ms;

    /* Called now and then during a self-test, and with NULL at its end. May be NULL. */
    void (*progress)(const char *text);
};

const struct host *live_snapshot(const struct live *live);

/* Reads what must come before the probe, and counts the cards beside it. May return NULL. */
struct child *start_sysinfo(struct host *host, const struct live *live);

/* Reads what the query needs of the system, and more if CUDA has failed or lacks a card. */
void gather_evidence(struct host *host, struct child *bus_reader, const struct live *live);

/* Runs the stages on the selected GPUs, each GPU in a worker of its own. */
void schedule_stages(struct host *host, struct launch launch, const struct live *live);

#endif
