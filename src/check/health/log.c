/* Whether the kernel log has a fault that still stands. */
#include "base/arena.h"
#include "base/str.h"
#include "check/describe.h"
#include "check/health/health.h"
#include "model/events.h"

struct result *check_host_log(const struct health *health)
{
    const struct event *switch_error = find_event(health->host, NULL, EVENT_sxid);

    if (health->host->log_error != 0)
        return result_new(OUTCOME_NOTE, "the kernel log is %s",
                          or_else(describe_closed_log(health->host), "not in the snapshot"));
    if (switch_error)
        return result_new(OUTCOME_NOTE, "%s", event_text(switch_error));
    for (size_t i = 0; i < health->cards.count; i++)
        if (last_xid(health->host, health->cards.at[i].card) > 0)
            return NULL;
    return health->cards.count ? result_new(OUTCOME_PASS, "no Xid") : NULL;
}

struct result *check_card_log(const struct health *health)
{
    const struct card_state *state = health->state;
    int64_t xid = last_xid(health->host, state->card);

    if (state->fault)
        return state->fault_kind == FAULT_LOGGED ? CLONE(*state->fault) : NULL;
    return xid > 0 ? result_new(OUTCOME_PASS,
                                "its last Xid, %" PRId64 ", is over or calls for nothing", xid)
                   : NULL;
}
