/* The rows of causes.def, and the failures that are made from them. */
#ifndef CHECK_CAUSES_H
#define CHECK_CAUSES_H

#include "model/verdict.h"

enum cause {
#define CAUSE(id, ...) CAUSE_##id,
#include "check/causes.def"
    CAUSE_COUNT
};

struct result *failure_new(enum cause cause, const char *message);
const char *cause_name(enum cause cause);

/* Says which card or switch it is about, and puts that into the commands of its fix. */
void failure_set_address(struct result *failure, const char *address);

#endif
