#include "sysinfo/event_list.h"

#include <stdlib.h>
#include <string.h>

#include "base/str.h"

/* The module probes its cards, and then logs that it is loading. */
#define PROBE_MICROSECONDS 60000000

/* The lines that explain a failure come shortly before the one that names the card. */
#define NAMING_MICROSECONDS 30000000

#define FOR_EACH_EVENT(event, list) \
    for (struct kmsg_event *event = (list)->at; (event) < (list)->at + (list)->count; (event)++)

static bool stands(const struct kmsg_event *event)
{
    return !event->reloaded && !event->lifted;
}

/* A milder form of an Xid must not take the place of a graver one. */
static bool is_repeat(const struct kmsg_event *a, const struct kmsg_event *b)
{
    return a->code == b->code && a->kind == b->kind && a->action == b->action &&
           a->minor == b->minor && !memcmp(a->address, b->address, sizeof a->address) &&
           (a->code != XID_RECOVERY || !strcmp(a->detail, b->detail));
}

/* When the list is full, the oldest of the least worth goes. */
static int worth(const struct kmsg_event *event)
{
    if (!stands(event))
        return 0;
    return event->action ? 1 + (int)event->action : event->kind != EVENT_xid;
}

/* A fault that names no card belongs to the latest card whose own fault still stands. */
static void find_owner(struct event_list *list, struct kmsg_event *fault)
{
    const struct kmsg_event *owner = NULL;

    FOR_EACH_EVENT (event, list)
        if (event->action && stands(event) && *event->address && event->kind != EVENT_sxid &&
            (!owner || event->order > owner->order))
            owner = event;
    if (owner)
        memcpy(fault->address, owner->address, sizeof fault->address);
}

static void follow_recovery(struct event_list *list, const struct kmsg_event *change)
{
    if (streq(change->detail, RECOVERED))
        event_list_lift(list, change->address, "recovered");
    /* This one counts only until the next change. */
    FOR_EACH_EVENT (event, list)
        if (event->code == XID_RECOVERY && streq(event->detail, "Drain P2P") &&
            streq(event->address, change->address))
            event->lifted = "recovered";
}

void event_list_add(struct event_list *list, struct kmsg_event event)
{
    struct kmsg_event *place = list->at;
    int least = INT32_MAX;

    event.order = ++list->added;
    event.action = event.kind == EVENT_xid ? xid_action(event.code, event.detail)
                                           : event_kinds[event.kind].action;
    if (event.action && !*event.address)
        find_owner(list, &event);
    if (event.kind == EVENT_xid && event.code == XID_RECOVERY)
        follow_recovery(list, &event);

    FOR_EACH_EVENT (old, list) {
        if (is_repeat(old, &event)) {
            *old = event;
            return;
        }
        if (worth(old) < least || (worth(old) == least && old->order < place->order)) {
            least = worth(old);
            place = old;
        }
    }
    if (list->count < MAX_EVENTS)
        list->at[list->count++] = event;
    else if (least <= worth(&event))
        *place = event;
}

void event_list_name_card(struct event_list *list, const struct kmsg_event *named)
{
    for (size_t i = 0; i < list->count; i++) {
        struct kmsg_event event = list->at[i];

        list->at[i].awaits_card = false;
        if (!event.awaits_card || named->microseconds - event.microseconds >= NAMING_MICROSECONDS)
            continue;
        memcpy(event.address, named->address, sizeof event.address);
        event.minor = *named->address ? UNKNOWN : named->minor;
        event.awaits_card = false;
        list->at[i--] = list->at[--list->count];
        event_list_add(list, event);
    }
}

void event_list_lift(struct event_list *list, const char *address, const char *how)
{
    FOR_EACH_EVENT (event, list)
        if (address ? streq(event->address, address) ||
                          (event->kind == EVENT_pcie_fatal && streq(event->detail, address))
                    : event->action || *event->address)
            event->lifted = or_else(event->lifted, how);
}

void event_list_mark_load(struct event_list *list, int64_t microseconds)
{
    FOR_EACH_EVENT (event, list) {
        event->reloaded |=
            !event->from_probe || microseconds - event->microseconds > PROBE_MICROSECONDS;
        event->awaits_card = false;
    }
}

static int event_order(const void *a, const void *b)
{
    return ORDER(((const struct kmsg_event *)a)->order, ((const struct kmsg_event *)b)->order);
}

void event_list_sort(struct event_list *list)
{
    qsort(list->at, list->count, sizeof *list->at, event_order);
}
