/* Whether CUDA has every card that nothing hides. */
#include "base/arena.h"
#include "base/str.h"
#include "check/health/health.h"
#include "fields/value.h"
#include "model/machine.h"

struct result *check_cuda(const struct health *health)
{
    return result_new(OUTCOME_PASS, "%s, driver %s", plural(health->verdict->selected_count, "GPU"),
                      or_else(driver_version(health->host), UNAVAILABLE));
}

static bool is_dead(const struct card_state *state)
{
    return state->fault && state->fault_kind != FAULT_LOGGED && !state->only_warns;
}

struct result *check_card_count(const struct health *health)
{
    enum outcome outcome = OUTCOME_PASS;
    size_t in_use = 0;

    if (!health->verdict->cards.count)
        return result_new(OUTCOME_NOTE,
                          "no card is visible on the PCI bus here, so the cards were not checked");
    for (size_t i = 0; i < health->cards.count; i++) {
        if (is_dead(&health->cards.at[i]))
            return NULL;
        in_use += health->cards.at[i].in_use;
        outcome = health->cards.at[i].is_unexplained ? OUTCOME_NOTE : outcome;
    }
    return result_new(outcome, "CUDA has %zu of %zu", in_use, health->verdict->cards.count);
}

struct result *check_card(const struct health *health)
{
    const struct card_state *state = health->state;

    if (is_dead(state))
        return CLONE(*state->fault);
    return state->hidden_by
               ? result_new(OUTCOME_NOTE, "CUDA does not list it: %s", state->hidden_by)
               : NULL;
}
