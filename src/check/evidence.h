/* The evidence in a snapshot, summed up for the causes. */
#ifndef CHECK_EVIDENCE_H
#define CHECK_EVIDENCE_H

#include "hardware/cuda.h"
#include "model/host.h"

struct card_tally {
    size_t gpus, bound;    /* on the bus, and of those bound to nvidia */
    size_t passed_through; /* those that another driver has on purpose */
    size_t switches;
    size_t listed;              /* by the kernel module */
    const struct card *foreign; /* the first GPU that another driver has */
};

struct devnode_tally {
    const struct devnode *control, *uvm; /* NULL if nobody looked */
    size_t gpus, open;                   /* nodes like /dev/nvidia0, and those that opened */
    size_t untried;                      /* those that there was no time to open */
    const struct devnode *denied, *failed, *stale; /* the first of each among them */
    const struct devnode *tegra, *tegra_denied;
};

struct card_tally count_cards(const struct host *host);
struct devnode_tally count_devnodes(const struct host *host);

/* The card's /dev/nvidiaN, if that was looked for and not found absent by listing. */
const struct devnode *card_devnode(const struct host *host, const struct card *card);

/* nouveau or nova, which take any GPU that nvidia leaves. */
bool is_display_driver(const char *driver);

/* Whether another driver has the card on purpose, as vfio-pci does. */
bool is_passed_through(const struct card *card);

/* Whether a dead link's reading proves nothing, as in a guest whose virtual GPUs all have it. */
bool link_readings_mislead(const struct host *host, const struct card *card);

bool is_denied(const struct devnode *node);

static inline bool error_is(const struct host *host, enum cuda_result code)
{
    return host->error->code == code;
}

/* The driver gave a code that has many causes. */
bool error_is_vague(const struct host *host);

/* cuInit did so, on a machine where /proc and /sys can tell which. */
bool evidence_decides(const struct host *host);

/* The loader found no file, as opposed to a bad one or one that needs another that is missing. */
bool library_is_absent(const struct host *host);

#endif
