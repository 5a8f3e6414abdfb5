/* The evidence in a snapshot, summed up for the causes. */
#ifndef CHECK_EVIDENCE_H
#define CHECK_EVIDENCE_H

#include "hardware/cuda.h"
#include "model/verdict.h"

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
    size_t tegra;                                  /* a Jetson's nodes, such as /dev/nvmap */
    const struct devnode *tegra_denied;
};

struct card_tally count_cards(const struct host *host);
struct devnode_tally count_devnodes(const struct host *host);

/* Returns the attempt to open the card's /dev/nvidiaN, or NULL if none was made. */
const struct devnode *card_devnode(const struct host *host, const struct card *card);

/* Whether it is a driver like nouveau, which takes any GPU that nvidia leaves. */
bool is_display_driver(const char *driver);

/* Whether a setting, and no fault, keeps CUDA from the card. */
bool is_hidden(const struct card_state *state);

/* Whether another driver has the card on purpose, as vfio-pci does. */
bool is_passed_through(const struct card *card);

/* Whether a dead link's reading proves nothing, as in a guest whose virtual GPUs all have it. */
bool link_readings_mislead(const struct host *host, const struct card *card);

bool is_denied(const struct devnode *node);

/* Returns the branch of a driver's version, such as 580, or UNKNOWN for NULL. */
int64_t version_branch(const char *version);

/* Whether the text starts like the UUID of a GPU or of a MIG instance. */
bool is_gpu_uuid(const char *text);

bool is_mps_error(const struct worker_error *error);

static inline bool error_is(const struct host *host, enum cuda_result code)
{
    return host->error->code == code;
}

/* Whether the driver gave a code that has many causes. */
bool error_is_vague(const struct host *host);

/* Whether cuInit gave such a code, on a machine whose /proc and /sys can tell the causes apart. */
bool evidence_decides(const struct host *host);

/* Whether the loader found no libcuda at all. One that it found and refused is not absent. */
bool library_is_absent(const struct host *host);

#endif
