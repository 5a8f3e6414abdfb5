/* The events that are kept of a log: the latest of each kind, and whether it has been lifted. */
#ifndef SYSINFO_EVENT_LIST_H
#define SYSINFO_EVENT_LIST_H

#include "base/pci.h"
#include "model/events.h"

enum { MAX_EVENT_DETAIL = 63 };

/* Where a line is in the log. */
struct position {
    int64_t sequence, microseconds;
};

struct kmsg_event {
    enum event_kind kind;
    enum action action;
    int64_t minor, code;
    struct position position;
    uint64_t order;
    const char *lifted;
    bool reloaded;
    bool from_probe;       /* it precedes the line that marks its own load of the module */
    bool awaits_card;      /* a later line may still name its card */
    bool may_be_any_cards; /* it names none, and the fault that it followed may have been
                              overwritten */
    char address[PCI_ADDRESS_SIZE], detail[MAX_EVENT_DETAIL + 1];

    const struct event *remembered; /* its entry in the record of faults, if it is no line */
    bool is_of_earlier_boot;
    const char *uuid; /* of its card, if the record knows that */
};

/* Zero is an empty list. */
struct event_list {
    struct kmsg_event at[MAX_EVENTS];
    size_t count;
    uint64_t added;
    bool has_lost_lines; /* the log has, before its first */
};

#define FOR_EACH_EVENT(event, list) \
    for (struct kmsg_event *event = (list)->at; (event) < (list)->at + (list)->count; (event)++)

void event_list_add(struct event_list *list, struct kmsg_event event);

/* Gives the card of this event to those just before it that named none. */
void event_list_name_card(struct event_list *list, const struct kmsg_event *named);

/* Puts the oldest first. */
void event_list_sort(struct event_list *list);

#endif
