/* A host as it was observed. Sources fill it, checks add their verdict, writers print it. */
#ifndef MODEL_SNAPSHOT_H
#define MODEL_SNAPSHOT_H

#include "attrs.h"
#include "base/format.h"
#include "model/facts.h"

typedef int64_t fact_number;   /* or UNKNOWN */
typedef const char *fact_text; /* or NULL */
#define FACT_MEMBER(type, key) fact_##type key;

enum { ATTRS_PER_PAGE = 32, MAX_CARDS = 1024, MAX_NODES = 512 };

struct fault {
    FAULT_FACTS(FACT_MEMBER)
};

/* Equal pages are shared, which is what lets a fleet of like GPUs fit in little memory. */
struct attr_pages {
    const int64_t *pages[ATTR_LIMIT / ATTRS_PER_PAGE];
};

struct gpu {
    int index;
    bool present; /* false for a gap in the indexes, as in an abridged report */
    GPU_FACTS(FACT_MEMBER)
    const struct fault *fault; /* never NULL */
    struct attr_pages attrs;
};

struct card {
    CARD_FACTS(FACT_MEMBER)
};

struct node {
    NODE_FACTS(FACT_MEMBER)
};

struct host {
    const char *run;    /* with the name, it identifies the snapshot */
    const char *origin; /* the file that it was read from */
    const char *damage; /* why the file does not hold all of it */
    bool silent;        /* expected by --hosts, and never heard from */
    HOST_FACTS(FACT_MEMBER)
    const struct fault *fault; /* never NULL */

    struct gpu **gpus;
    struct card **cards;
    struct node **nodes;
    size_t gpu_count, card_count, node_count;

    /* What the checks add. */
    const char *label; /* the name, numbered if the fleet has it more than once */
    bool unjudged;     /* the question did not involve cuInit, so nothing says that CUDA works */
    bool down;         /* it cannot answer what was asked, so no GPU is selected */
    struct problem *problems;
    const struct gpu **selected;
    size_t selected_count;
};

struct fleet {
    struct host **hosts;
    size_t count;
    struct problem *problems; /* of the run as a whole */
    struct texts notes;       /* for stderr, once any failure has had the first line */
};

extern const struct card blank_card;

struct host *host_new(const char *name, const char *run);

/* By name, then time, then run: an order that does not depend on the input's. For qsort. */
int host_order(const void *left, const void *right);
struct host **hosts_in_order(const struct fleet *fleet);

/* The record with this index, which is made, along with any before it, if need be. */
struct gpu *host_gpu(struct host *host, size_t index);
struct card *host_card(struct host *host, size_t index);
struct node *host_node(struct host *host, size_t index);

/* Nearly every record shares the one blank fault; this gives it a copy of its own to change. */
extern const struct fault no_fault;
struct fault *fault_edit(const struct fault **fault);

static inline int64_t attr(const struct gpu *gpu, enum attr_id id)
{
    const int64_t *page = gpu->attrs.pages[id / ATTRS_PER_PAGE];

    return page ? page[id % ATTRS_PER_PAGE] : UNKNOWN;
}

struct attr_value {
    enum attr_id id;
    int64_t value;
};
void gpu_set_attrs(struct gpu *gpu, const struct attr_value *values, size_t count);

#endif
