/* --device: the ways to name a GPU. */
#ifndef MODEL_SELECTOR_H
#define MODEL_SELECTOR_H

#include "model/query.h"
#include "model/snapshot.h"

struct selector {
    enum { BY_INDEX, BY_UUID, BY_ADDRESS, BY_DEVICE_FILE } kind;
    const char *typed;
    const char *text; /* the UUID's prefix, or the address as sysfs spells it */
    int64_t number;   /* the index, or the N of /dev/nvidiaN */
};

/* None at all select every GPU. */
struct selectors {
    struct selector *at;
    size_t count;
};

/* Adds a list with commas. Returns what is wrong with it, or NULL. */
const char *selectors_parse(const char *list, struct selectors *selectors);

/* Asks for what matching needs, and spares the GPUs that cannot match if whole_host allows. */
void query_add_selectors(struct query *query, struct selectors selectors, bool whole_host);

/* Fills host->selected, in the order given. Returns why that failed, or NULL. */
const char *select_gpus(struct host *host, struct selectors selectors);

#endif
