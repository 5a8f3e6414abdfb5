/* The one place that decides whether a card is in use, hidden or faulty. */
#include <errno.h>

#include "base/arena.h"
#include "base/str.h"
#include "check/check.h"
#include "check/diagnose/explain.h"
#include "check/log_faults.h"
#include "model/derive.h"

static const struct {
    enum cause cause;
    enum card_fault_kind kind;
    const char *(*explain)(const struct host *host, const struct card_state *state);
} card_faults[] = {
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
        return "NVreg_ExcludedGpus excludes it";
    if (environment_may_hide(host, card))
        return "CUDA_VISIBLE_DEVICES hides it";
    /* Unless CUDA failed, only the nodes of the cards that it lacks were looked for. */
    if (is_denied(node) ||
        (node ? node->error == ENOENT
              : card->driver && (card->minor == UNKNOWN || count_devnodes(host).control)))
        return "its device node is absent, or access to it is denied";
    if (node && node->error == EIO)
        return NULL;
    return has_mig(host) ? HIDDEN_BY_MIG : has_mps(host) ? "MPS may be hiding it" : NULL;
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
    if (state->fault) {
        failure_set_address(state->fault, state->card->address);
        add_logged_fault(state->fault, host, state->card);
    }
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

    /* An old display card beside newer ones is common. Only the module's flavour can be changed for
     * it. */
    if (state->fault && state->fault_kind == FAULT_UNSUPPORTED && card_is_for_cuda(card)) {
        state->hidden_by = "it is too old for the driver";
        if (streq(state->fault->cause, cause_name(CAUSE_too_old_for_open)) && cuda == CUDA_WORKS) {
            state->hidden_by = "it needs the closed kernel module";
            return;
        }
    }
    if (state->fault_kind == FAULT_UNSUPPORTED || !card_is_for_cuda(card) || !is_proved)
        state->fault = NULL;
    if (state->fault || state->hidden_by || cuda != CUDA_WORKS)
        return;
    if (!is_proved ||
        (card->driver ? !node || node->error == UNKNOWN : host->log_error == UNKNOWN)) {
        state->hidden_by = "the reason is unknown";
        state->is_unexplained = true;
        return;
    }
    state->fault_kind = FAULT_CERTAIN;
    state->fault = failure_new(
        CAUSE_card_missing,
        arena_printf("GPU %s is on the PCI bus, but CUDA does not list it%s", card->address,
                     card->driver ? " (MIG mode without instances would explain that)"
                                  : "; no driver is bound to it"));
    failure_set_address(state->fault, card->address);
}

/* A container is given the device nodes of its own GPUs only. */
static bool is_neighbours(const struct host *host, const struct card *card)
{
    const struct devnode *node = card_devnode(host, card);
    int64_t in_use = 0;

    for (size_t i = 0; i < host->card_count; i++)
        in_use += card_gpu(host, host->cards[i]) != NULL;
    return is_container(host) && (is_denied(node) || (node && node->error == ENOENT) ||
                                  (host->gpu_nodes > 0 && host->gpu_nodes <= in_use));
}

static struct card_state find_state(const struct host *host, const struct card *card,
                                    enum cuda_state cuda, int64_t max_age)
{
    struct card_state state = {.card = card, .in_use = cuda == CUDA_WORKS && card_gpu(host, card)};

    if (!state.in_use) {
        state.hidden_by = what_hides(host, card);
        find_fault(host, &state);
    }
    if (!state.in_use && cuda != CUDA_FAILS)
        weigh_fault(host, &state, cuda);
    if (!state.fault && host->event_count && card_is_for_cuda(card) && card->excluded != 1) {
        state.fault = logged_card_fault(host, card, max_age);
        state.fault_kind = FAULT_LOGGED;
    }
    if (!state.fault)
        return state;

    state.only_warns = state.fault_kind == FAULT_UNSUPPORTED ||
                       (cuda == CUDA_WORKS && !state.in_use && is_neighbours(host, card));
    state.fault->evidence = describe_card(host, card);
    if (cuda != CUDA_FAILS)
        state.fault->status = STATUS_CHECK_FAILED;
    return state;
}

/* The card of a fault in the log, if neither sysfs nor the list so far has it; or NULL. */
static const struct card *vanished_card(const struct host *host, const struct event *event,
                                        struct card_states known)
{
    if (!event->address || !event_action(host, event, ANY_AGE) || event_is(event, EVENT_sxid))
        return NULL;
    for (size_t i = 0; i < host->card_count + known.count; i++)
        if (event_concerns(event,
                           i < known.count ? known.at[i].card : host->cards[i - known.count]))
            return NULL;

    struct card *card = CLONE(blank_card);
    card->address = event->address;
    return card;
}

struct card_states find_card_states(const struct host *host, enum cuda_state cuda, int64_t max_age)
{
    if (is_wsl(host) || is_tegra(host))
        return (struct card_states){0};

    struct card_states states = {NEW(struct card_state, host->card_count + host->event_count), 0};
    for (size_t i = 0; i < host->card_count; i++)
        if (card_is_physical_gpu(host->cards[i]))
            states.at[states.count++] = find_state(host, host->cards[i], cuda, max_age);
    for (size_t i = 0; i < host->event_count; i++) {
        const struct card *card = vanished_card(host, host->events[i], states);

        if (card)
            states.at[states.count++] = find_state(host, card, cuda, max_age);
    }
    return states;
}
