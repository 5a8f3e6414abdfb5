/* Diagnoses of one card that CUDA does not have. */
#include <errno.h>

#include "base/str.h"
#include "check/diagnose/explain.h"
#include "hardware/releases.h"

/* Statuses of RmInitAdapter. */
enum { RM_LOST = 0x0f, RM_NOT_SUPPORTED = 0x56, RM_RESET_REQUIRED = 0x62, RM_TIMEOUT = 0x65 };

/* The first id of Maxwell. A smaller one that chips.def lacks is older than Kepler. */
enum { FIRST_MAXWELL_ID = 0x1340 };

enum { CLASS_CODE_VGA = 0x030000 };

bool is_gpu_lost(const struct result *failure)
{
    return has_cause(failure, CAUSE_off_the_bus) || has_cause(failure, CAUSE_init_failed) ||
           has_cause(failure, CAUSE_link_down) || has_cause(failure, CAUSE_open_failed) ||
           has_cause(failure, CAUSE_node_failed);
}

static const char *title(const struct card_state *state)
{
    return arena_printf("the %s at %s", or_else(find_chip(state->card->device_id).name, "GPU"),
                        state->card->address);
}

/* The driver's branch, or UNKNOWN. */
static int64_t branch_of(const struct host *host)
{
    return driver_version(host) ? to_integer(*split(driver_version(host), '.')) : UNKNOWN;
}

/* Why the module turned the card down. Some of these messages name no card. */
static const struct event *probe_event(const struct host *host, const struct card_state *state,
                                       enum event_kind kind)
{
    const struct event *event = find_event(host, state->card, kind),
                       *any = find_event(host, NULL, kind);

    if (streq(state->card->driver, "nvidia"))
        return NULL;
    return event ? event : any && !any->address && any->minor == UNKNOWN ? any : NULL;
}

static bool node_gives(const struct host *host, const struct card_state *state, int error)
{
    const struct devnode *node = card_devnode(host, state->card);

    return node && node->error == error;
}

/* Why the module could not start the card. A hidden one that has a UUID has started before. */
static const struct event *start_event(const struct host *host, const struct card_state *state,
                                       enum event_kind kind)
{
    const struct event *event = find_event(host, state->card, kind),
                       *any = find_event(host, NULL, kind);

    if (card_uuid(state->card) && state->hidden_by)
        return NULL;
    return event                                                                    ? event
           : any && !any->address && any->minor == UNKNOWN && is_error(host->error) ? any
                                                                                    : NULL;
}

static bool failed_with(const struct host *host, const struct card_state *state, int64_t status)
{
    const struct event *event = start_event(host, state, EVENT_init_failed);

    return event && event->code == status;
}

const char *explain_off_the_bus(const struct host *host, const struct card_state *state)
{
    if (find_standing_xid(host, state->card, XID_OFF_THE_BUS))
        return arena_printf("%s has fallen off the bus (Xid 79)", title(state));
    if (find_event(host, state->card, EVENT_fell_off) || probe_event(host, state, EVENT_absent) ||
        failed_with(host, state, RM_LOST))
        return arena_printf("%s has fallen off the bus, according to the kernel log", title(state));
    /* The configuration space of a card that has left reads as all ones. */
    if (link_reads_dead(state->card) && state->card->width > 32 &&
        !link_readings_mislead(host, state->card))
        return arena_printf("%s has fallen off the bus: its link reads width %" PRId64,
                            title(state), state->card->width);
    return NULL;
}

const char *explain_too_old(const struct host *host, const struct card_state *state)
{
    const struct event *event = probe_event(host, state, EVENT_legacy);
    struct capability capability = find_chip(state->card->device_id).capability;
    int64_t last = last_driver_branch(capability);

    if (last != UNKNOWN && branch_of(host) > last)
        return arena_printf("%s is too old for driver %s: the last branch for %s is %" PRId64,
                            title(state), driver_version(host), architecture_name(capability),
                            last);
    /* The message names no card, so it cannot be about one that this driver supports. */
    if (event && event->detail &&
        (!capability.major || (branch_of(host) == UNKNOWN && last != UNKNOWN)))
        return arena_printf("%s is too old for this driver: it needs the legacy branch %s",
                            title(state), event->detail);
    if (!capability.major && state->card->device_id >= 0 &&
        state->card->device_id < FIRST_MAXWELL_ID && branch_of(host) > 470)
        return arena_printf("%s is too old for driver %s: it is Kepler or older", title(state),
                            driver_version(host));
    return NULL;
}

const char *explain_too_old_for_open(const struct host *host, const struct card_state *state)
{
    struct capability capability = find_chip(state->card->device_id).capability;

    if (probe_event(host, state, EVENT_needs_closed) ||
        (host->module_open == 1 && capability.major && capability_below(capability, 7, 5)))
        return arena_printf(
            "%s is older than Turing, and the open kernel module does not support it",
            title(state));
    return NULL;
}

const char *explain_too_new(const struct host *host, const struct card_state *state)
{
    const struct event *event = probe_event(host, state, EVENT_unsupported);
    struct capability capability = find_chip(state->card->device_id).capability;
    int first = capability.major >= 10                ? 570
                : !capability_below(capability, 8, 9) ? 520
                : capability.major == 8               ? 450
                                                      : 0;

    if (branch_of(host) != UNKNOWN && branch_of(host) < first)
        return arena_printf("%s is too new for driver %s: it needs %d or later", title(state),
                            driver_version(host), first);
    if (event && (!capability.major || host->virtual_machine == 0))
        return arena_printf("%s is too new for driver %s, which does not know it", title(state),
                            or_else(event->detail, "that is installed"));
    return NULL;
}

const char *explain_needs_vgpu_driver(const struct host *host, const struct card_state *state)
{
    if (!probe_event(host, state, EVENT_unsupported))
        return NULL;
    return arena_printf("the driver knows the chip but refuses %s, as it does a virtual GPU (vGPU)",
                        title(state));
}

const char *explain_needs_open(const struct host *host, const struct card_state *state)
{
    if (start_event(host, state, EVENT_needs_open) ||
        (host->module_open == 0 && find_chip(state->card->device_id).capability.major >= 10))
        return arena_printf("%s needs the open kernel module, and the closed one is installed",
                            title(state));
    return NULL;
}

const char *explain_vgpu_mismatch(const struct host *host, const struct card_state *state)
{
    if (state->hidden_by || !find_standing_xid(host, state->card, XID_VGPU))
        return NULL;
    return arena_printf("%s is a vGPU, and this guest's driver does not match its host's (Xid 78)",
                        title(state));
}

const char *explain_vgpu_refused(const struct host *host, const struct card_state *state)
{
    if (!probe_event(host, state, EVENT_vgpu_refused))
        return NULL;
    return arena_printf("%s is a virtual GPU (vGPU), which this driver does not support",
                        title(state));
}

const char *explain_no_bar(const struct host *host, const struct card_state *state)
{
    return probe_event(host, state, EVENT_no_bar)
               ? arena_printf("%s was given no address space for its BAR", title(state))
               : NULL;
}

const char *explain_no_power(const struct host *host, const struct card_state *state)
{
    return start_event(host, state, EVENT_no_power)
               ? arena_printf("%s lacks a power cable", title(state))
               : NULL;
}

const char *explain_no_firmware(const struct host *host, const struct card_state *state)
{
    const struct event *event = start_event(host, state, EVENT_no_firmware);

    /* The closed module can do without it on some GPUs. */
    if (!event || !(is_error(host->error) || start_event(host, state, EVENT_init_failed) ||
                    node_gives(host, state, EIO)))
        return NULL;
    return arena_printf("%s cannot start without its GSP firmware, %s", title(state),
                        or_else(event->detail, "which is missing"));
}

const char *explain_stuck(const struct host *host, const struct card_state *state)
{
    if (start_event(host, state, EVENT_wpr2))
        return arena_printf("%s needs a reset: its firmware was left running (WPR2 is already up)",
                            title(state));
    return failed_with(host, state, RM_RESET_REQUIRED)
               ? arena_printf("%s needs a reset, according to RmInitAdapter", title(state))
               : NULL;
}

const char *explain_fatal_event(const struct host *host, const struct card_state *state)
{
    const struct event *event = state->hidden_by ? NULL : gravest_fault(host, state->card, ANY_AGE);

    if (!event)
        return NULL;
    return arena_printf("%s needs a %s after %s", title(state),
                        action_name(event_action(host, event, ANY_AGE)), event_text(event));
}

/* The module knows the model only of a GPU that has started, so a display card's status must do. */
const char *explain_geforce_in_guest(const struct host *host, const struct card_state *state)
{
    const struct card *card = state->card;
    bool is_geforce =
        card->model
            ? find_nocase(card->model, "GeForce") || find_nocase(card->model, "TITAN")
            : card->class_code == CLASS_CODE_VGA && failed_with(host, state, RM_NOT_SUPPORTED);

    if (host->virtual_machine != 1 || branch_of(host) == UNKNOWN || branch_of(host) >= 465 ||
        !is_geforce || !start_event(host, state, EVENT_init_failed))
        return NULL;
    return arena_printf(
        "driver %s refuses to start %s, since it is a GeForce and the guest can see its hypervisor",
        driver_version(host), title(state));
}

const char *explain_init_failed(const struct host *host, const struct card_state *state)
{
    const struct event *event = start_event(host, state, EVENT_init_failed);

    if (!event)
        return NULL;
    return arena_printf("%s failed to initialise: %s", title(state),
                        event->code == RM_TIMEOUT ? "RmInitAdapter timed out" : event_text(event));
}

const char *explain_link_down(const struct host *host, const struct card_state *state)
{
    if (!link_reads_dead(state->card) || link_readings_mislead(host, state->card))
        return NULL;
    return arena_printf("the link of %s is down (width 0)", title(state));
}

const char *explain_open_failed(const struct host *host, const struct card_state *state)
{
    if (!node_gives(host, state, EIO))
        return NULL;
    return arena_printf("%s failed to initialise: opening %s gives EIO", title(state),
                        card_device_file(state->card));
}
