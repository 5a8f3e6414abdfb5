#include "sysinfo/event_list.h"

#include <stdlib.h>
#include <string.h>

#include "base/str.h"

/* The lines that explain a failure come shortly before the one that names the card. */
#define NAMING_MICROSECONDS 30000000

static bool stands(const struct kmsg_event *event)
{
    return !event->reloaded && !event->lifted;
}

/* Whether it is of this boot's log, though its line may have been overwritten since. */
static bool is_logged(const struct kmsg_event *event)
{
    if (!event->remembered)
        return true;
    return !event->is_of_earlier_boot && !is_test_fault(event->remembered);
}

/* A form of an Xid that is milder, or sooner lifted, must not take the place of another. */
static bool is_repeat(const struct kmsg_event *a, const struct kmsg_event *b)
{
    if (a->code != b->code || a->kind != b->kind || a->action != b->action || a->minor != b->minor)
        return false;
    if (memcmp(a->address, b->address, sizeof a->address) != 0 || !is_logged(a) || !is_logged(b))
        return false;
    return a->kind != EVENT_xid || !strcmp(a->detail, b->detail);
}

/* When the list is full, the oldest of the least worth goes. */
static int worth(const struct kmsg_event *event)
{
    enum { HISTORY, LIFTED_FAULT, EXPLANATION, FAULT };

    if (event->action && stands(event))
        return FAULT + (int)event->action;
    /* The record of faults must still learn that this one was lifted. */
    if (event->action)
        return LIFTED_FAULT;
    if (stands(event) && event->kind != EVENT_xid)
        return EXPLANATION;
    return HISTORY;
}

static bool is_cards_fault(const struct kmsg_event *event)
{
    return event->action && *event->address && event->kind != EVENT_sxid && stands(event) &&
           is_logged(event);
}

/* A fault that names no card belongs to the latest card whose own fault still stands. */
static void find_owner(struct event_list *list, struct kmsg_event *fault)
{
    const struct kmsg_event *owner = NULL;

    /* This one stops every GPU, and no reset of a card cures it. */
    if (fault->kind == EVENT_uvm_fatal)
        return;
    FOR_EACH_EVENT (event, list)
        if (is_cards_fault(event) && (!owner || event->order > owner->order))
            owner = event;
    if (owner)
        memcpy(fault->address, owner->address, sizeof fault->address);
    else
        fault->may_be_any_cards = list->has_lost_lines;
}

static bool is_worth_less(const struct kmsg_event *a, const struct kmsg_event *b)
{
    if (worth(a) != worth(b))
        return worth(a) < worth(b);
    return a->order < b->order;
}

static void replace_least(struct event_list *list, const struct kmsg_event *event)
{
    struct kmsg_event *least = list->at;

    FOR_EACH_EVENT (old, list)
        if (is_worth_less(old, least))
            least = old;
    if (is_worth_less(least, event))
        *least = *event;
}

void event_list_add(struct event_list *list, struct kmsg_event event)
{
    event.order = ++list->added;
    event.action = event.kind == EVENT_xid ? xid_action(event.code, event.detail)
                                           : event_kinds[event.kind].action;
    if (event.action && !*event.address && !event.remembered)
        find_owner(list, &event);

    FOR_EACH_EVENT (old, list) {
        if (!is_repeat(old, &event))
            continue;
        /* The record knows which card this very line was about. */
        if (old->remembered && old->position.sequence == event.position.sequence)
            event.uuid = old->uuid;
        event.may_be_any_cards &= old->may_be_any_cards || !stands(old);
        *old = event;
        return;
    }
    if (list->count < MAX_EVENTS)
        list->at[list->count++] = event;
    else
        replace_least(list, &event);
}

/* Returns one that awaits a card and may be given this one, or NULL. Older ones stop waiting. */
static struct kmsg_event *next_unnamed(struct event_list *list, int64_t microseconds)
{
    FOR_EACH_EVENT (event, list) {
        if (!event->awaits_card)
            continue;
        event->awaits_card = false;
        if (microseconds - event->position.microseconds < NAMING_MICROSECONDS)
            return event;
    }
    return NULL;
}

void event_list_name_card(struct event_list *list, const struct kmsg_event *named)
{
    struct kmsg_event *place;

    /* Each is added again, since with its card it may be a repeat. */
    while ((place = next_unnamed(list, named->position.microseconds))) {
        struct kmsg_event event = *place;

        memcpy(event.address, named->address, sizeof event.address);
        event.minor = *named->address ? UNKNOWN : named->minor;
        *place = list->at[--list->count];
        event_list_add(list, event);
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
