/* The events of log_events.def, and what they mean for a card. */
#ifndef MODEL_EVENTS_H
#define MODEL_EVENTS_H

#include "hardware/xids.h"
#include "model/host.h"

enum event_kind {
#define EVENT(id, ...) EVENT_##id,
#include "model/log_events.def"
    EVENT_COUNT
};

/* The detail of the Xid with which the driver says that a GPU has recovered. */
#define RECOVERED "None"

/* In seconds, for a fault that may be of any age. */
#define ANY_AGE INT64_MAX

extern const struct event_info {
    const char *name, *meaning;
    enum action action;
} event_kinds[EVENT_COUNT];

bool event_is(const struct event *event, enum event_kind kind);

/* An event that names no card concerns none. */
bool event_concerns(const struct event *event, const struct card *card);

/* Whether no later line has lifted it. */
bool event_stands(const struct host *host, const struct event *event);

/* The latest that stands and concerns the card, or with NULL any card or none; or NULL. */
const struct event *find_event(const struct host *host, const struct card *card,
                               enum event_kind kind);

/* Likewise, of one Xid. */
const struct event *find_standing_xid(const struct host *host, const struct card *card, int code);

/* ACTION_NONE unless it is a fault that stands, and is younger than that. */
enum action event_action(const struct host *host, const struct event *event, int64_t max_age);

/* The first of the card's faults that call for the gravest action, or NULL. */
const struct event *gravest_fault(const struct host *host, const struct card *card,
                                  int64_t max_age);

/* "Xid 79 (the GPU fell off the PCI bus) 5 min ago". */
const char *event_text(const struct event *event);

/* The latest in the whole log, whether it stands or not. */
const struct event *find_latest(const struct host *host, const struct card *card,
                                enum event_kind kind);

/* The code is 0 if the log has no Xid, and UNKNOWN if it was not read. */
int64_t last_xid(const struct host *host, const struct card *card);
int64_t last_xid_age(const struct host *host, const struct card *card);
const char *card_serial(const struct host *host, const struct card *card);

#endif
