#include "check/causes.h"

#include "base/arena.h"

static const struct result causes[CAUSE_COUNT] = {
#define CAUSE(id, name, exit_status, advice) \
    {.outcome = OUTCOME_FAIL, .cause = name, .status = STATUS_##exit_status, .fix = advice},
#include "check/causes.def"
};

struct result *failure_new(enum cause cause, const char *message)
{
    struct result *failure = CLONE(causes[cause]);

    failure->message = message;
    return failure;
}

const char *cause_name(enum cause cause)
{
    return causes[cause].cause;
}
