/* Why CUDA does not work, decided from the driver's answer and the evidence together. */
#ifndef CHECK_CAUSES_H
#define CHECK_CAUSES_H

#include "model/snapshot.h"

struct cause {
    const char *name;
    enum status status;
    const char *(*explain)(const struct host *host); /* what is wrong, or NULL if it is not this */
    const char *fix;
};

/* The first row that explains a failed host. The last row explains any. */
const struct cause *find_cause(const struct host *host, const char **message);

#endif
