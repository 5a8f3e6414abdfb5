#include "check/causes.h"

#include "base/arena.h"
#include "base/unicode.h"

static const struct result causes[CAUSE_COUNT] = {
#define CAUSE(id, name, exit_status, what, advice) \
    {.outcome = OUTCOME_FAIL,                      \
     .cause = name,                                \
     .status = STATUS_##exit_status,               \
     .action = ACTION_##what,                      \
     .fix = advice},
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

void failure_set_address(struct result *failure, const char *address)
{
    struct strbuf fix = {0};
    const char *rest = failure->fix;

    failure->address = address;
    for (const char *mark; address && rest && (mark = strstr(rest, "ADDRESS"));
         rest = mark + strlen("ADDRESS"))
        strbuf_printf(&fix, "%.*s%s", (int)(mark - rest), rest, printable(address));
    if (fix.text)
        failure->fix = arena_printf("%s%s", fix.text, rest);
}
