/* The one place that decides whether a card is in use, hidden or faulty. */
#include <errno.h>

#include "base/arena.h"
#include "check/check.h"
#include "check/diagnose/explain.h"
#include "model/derive.h"

/* A reset cures most Xids and need leave no line in the log, so an older one is taken as cured. */
enum { RECENT_SECONDS = 2 * 60 * 60 };

static const struct {
    enum cause cause;
    enum card_fault_kind kind;
    const char *(*explain)(const struct host *host, const struct card_state *state);
} card_faults[] = {
#define CAUSE(...)
#define CARD_FAULT(id, kind, ...) {CAUSE_##id, FAULT_##kind, explain_##id},
#include "check/causes.def"
};

static bool has_mig(const struct host *host)
{
    for (size_t i = 0; i < host->card_count; i++)
        if (host->cards[i]->mig_instances > 0)
            return true;
    for (size_t i = 0; i < host->gpu_count; i++)
        if (gpu_is_mig(host->gpus[i]) == 1)
            return true;
    return false;
}

static bool has_mps(const struct host *host)
{
    return host->CUDA_MPS_PIPE_DIRECTORY || host->mps_pipe == 1 ||
           (host->gpu_count && attr(host->gpus[0], ATTR_MPS_ENABLED) == 1);
}

static const char *what_hides(const struct host *host, const struct card *card)
{
    const struct devnode *node = card_devnode(host, card);

    if (!card_is_for_cuda(card))
        return arena_printf("it is bound to %s", card->driver);
    if (card->excluded == 1)
        return "it is excluded";
    if (environment_may_hide(host, card))
        return "CUDA_VISIBLE_DEVICES leaves it out";
    /* Unless CUDA failed, only the nodes of the cards that it lacks were looked for. */
    if (is_denied(node) ||
        (node ? node->error == ENOENT
              : card->driver && (card->minor == UNKNOWN || count_devnodes(host).control)))
        return "its device node is absent or denied";
    if (node && node->error == EIO)
        return NULL;
    return has_mig(host)   ? "a MIG instance hides other GPUs"
           : has_mps(host) ? "MPS may leave it out"
                           : NULL;
}

static void find_fault(const struct host *host, struct card_state *state)
{
    if (state->card->excluded == 1 || is_passed_through(state->card))
        return;
    for (size_t i = 0; i < COUNT(card_faults) && !state->fault; i++) {
        const char *message = card_faults[i].explain(host, state);

        state->fault = message ? failure_new(card_faults[i].cause, message) : NULL;
        state->fault_kind = card_faults[i].kind;
    }
}

static void find_logged_fault(const struct host *host, struct card_state *state)
{
    const struct card *card = state->card;
    const struct event *xid = find_fatal_xid(host, card, RECENT_SECONDS);

    if (!xid || card->excluded == 1 || !card_is_for_cuda(card))
        return;
    state->fault = failure_new(CAUSE_recent_xid, arena_printf("the GPU at %s needs a reset: %s",
                                                              card->address, event_text(xid)));
    state->fault_kind = FAULT_LOGGED;
}

/* Under WSL or a sandbox, CUDA's addresses need not be those of the bus. */
static bool cuda_matches_bus(const struct host *host)
{
    for (size_t i = 0; i < host->gpu_count; i++)
        if (gpu_card(host, host->gpus[i]) == &blank_card)
            return false;
    return host->gpu_count;
}

/* Where CUDA has not failed, a card is accused only on stronger evidence. */
static void weigh_fault(const struct host *host, struct card_state *state, enum cuda_state cuda)
{
    const struct card *card = state->card;
    const struct devnode *node = card_devnode(host, card);
    /* Without CUDA's word, what the log once said may be over. A dead link is not. */
    bool is_proved = cuda == CUDA_WORKS ? cuda_matches_bus(host)
                                        : link_reads_dead(card) && !card_gpu(host, card);

    if (state->fault && state->fault_kind == FAULT_UNSUPPORTED && card_is_for_cuda(card))
        state->hidden_by = "it is too old for the driver";
    if (state->fault_kind == FAULT_UNSUPPORTED || !card_is_for_cuda(card) || !is_proved)
        state->fault = NULL;
    if (state->fault || state->hidden_by || cuda != CUDA_WORKS)
        return;
    if (!is_proved ||
        (card->driver ? !node || node->error == UNKNOWN : host->log_error == UNKNOWN)) {
        state->hidden_by = "there is no evidence of why";
        return;
    }
    state->fault_kind = FAULT_CERTAIN;
    state->fault =
        failure_new(CAUSE_card_missing,
                    arena_printf("CUDA lacks the GPU at %s, and nothing hides it%s", card->address,
                                 card->driver ? " (MIG mode without instances looks so)"
                                              : "; no driver is bound to it"));
}

static struct card_state find_state(const struct host *host, const struct card *card,
                                    enum cuda_state cuda)
{
    struct card_state state = {.card = card, .in_use = cuda == CUDA_WORKS && card_gpu(host, card)};

    if (!state.in_use) {
        state.hidden_by = what_hides(host, card);
        find_fault(host, &state);
    }
    if (cuda == CUDA_FAILS)
        return state;
    if (!state.in_use)
        weigh_fault(host, &state, cuda);
    if (!state.fault)
        find_logged_fault(host, &state);
    if (state.fault) {
        state.fault->status = STATUS_CHECK_FAILED;
        state.fault->evidence = describe_card(host, card);
    }
    return state;
}

/* A card that the log remembers to have left the bus, and that sysfs no longer has; or NULL. */
static const struct card *vanished_card(const struct host *host, const struct event *event)
{
    if (!event->address || !event_is(event, EVENT_xid) || event->code != XID_OFF_THE_BUS ||
        event->reloaded == 1)
        return NULL;
    for (size_t i = 0; i < host->card_count; i++)
        if (event_concerns(event, host->cards[i]))
            return NULL;

    struct card *card = CLONE(blank_card);
    card->address = event->address;
    return card;
}

struct card_states find_card_states(const struct host *host, enum cuda_state cuda)
{
    if (is_wsl(host) || is_tegra(host))
        return (struct card_states){0};

    struct card_states states = {NEW(struct card_state, host->card_count + host->event_count), 0};
    for (size_t i = 0; i < host->card_count; i++)
        if (card_is_physical_gpu(host->cards[i]))
            states.at[states.count++] = find_state(host, host->cards[i], cuda);
    for (size_t i = 0; i < host->event_count; i++) {
        const struct card *card = vanished_card(host, host->events[i]);

        if (card)
            states.at[states.count++] = find_state(host, card, cuda);
    }
    return states;
}
