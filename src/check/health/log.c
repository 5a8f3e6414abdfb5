/* Whether the kernel log has a fault that still stands. */
#include "base/arena.h"
#include "base/str.h"
#include "check/describe.h"
#include "check/health/health.h"
#include "model/events.h"

struct result *check_host_log(const struct health *health)
{
    struct result *faults = NULL;

    for (const struct result *fault = health->verdict->host_faults; fault; fault = fault->next)
        results_add(&faults, result_copy(fault, OUTCOME_FAIL));
    if (faults)
        return faults;
    if (health->host->log_error != 0)
        return result_new(OUTCOME_NOTE, "the kernel log is %s",
                          or_else(describe_closed_log(health->host), "not in the snapshot"));
    for (size_t i = 0; i < health->cards.count; i++)
        if (health->cards.at[i].fault || last_xid(health->host, health->cards.at[i].card) > 0)
            return NULL;
    return health->cards.count ? result_new(OUTCOME_PASS, "no Xid or other fault") : NULL;
}

struct result *check_card_log(const struct health *health)
{
    const struct card_state *state = health->state;
    const struct event *xid = find_latest(health->host, state->card, EVENT_xid);

    if (state->status == CARD_FAULTY)
        return result_copy(state->fault, OUTCOME_FAIL);
    if (state->fault)
        return NULL;

    const struct event *old =
        card_is_for_cuda(state->card) ? gravest_fault(health->host, state->card, ANY_AGE) : NULL;
    if (old)
        return result_new(OUTCOME_NOTE, "%s was not repaired, but %s", event_text(old),
                          state->card->excluded == 1 ? "the GPU is excluded"
                                                     : "--since leaves it out");
    if (!xid)
        return NULL;
    if (!event_stands(health->host, xid))
        return result_new(OUTCOME_PASS, "last Xid was %s; since then %s%s", event_text(xid),
                          xid->reloaded == 1 ? "the module was loaded" : "the GPU ",
                          xid->reloaded == 1 ? ""
                          : xid->lifted && !streq(xid->lifted, "recovered")
                              ? arena_printf("was %s", xid->lifted)
                              : "recovered");
    return result_new(find_xid(xid->code).rule == XID_NONE || streq(xid->detail, RECOVERED)
                          ? OUTCOME_PASS
                          : OUTCOME_NOTE,
                      "last Xid was %s; no action needed", event_text(xid));
}
