#include "check/causes.h"

#include "base/arena.h"
#include "base/unicode.h"

static const struct {
    const char *name, *fix;
    enum status status;
    enum action action;
} causes[CAUSE_COUNT] = {
#define CAUSE(id, name, status, action, fix) {name, fix, STATUS_##status, ACTION_##action},
#include "check/causes.def"
};

struct result *failure_new(enum cause cause, const char *message)
{
    struct result failure = {.outcome = OUTCOME_FAIL,
                             .cause = causes[cause].name,
                             .status = causes[cause].status,
                             .action = causes[cause].action,
                             .message = message,
                             .fix = causes[cause].fix};

    return CLONE(failure);
}

const char *cause_name(enum cause cause)
{
    return causes[cause].name;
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
