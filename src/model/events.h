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

/* The values of an event's key lifted. */
#define LIFTED_REPAIRED "repaired"
#define LIFTED_RESET "reset"
#define LIFTED_RESCANNED "rescanned"
#define LIFTED_RECOVERED "recovered"
#define LIFTED_REPLACED "replaced"
#define LIFTED_RESTARTED "restarted"
#define LIFTED_PASSED "passed"

/* Which of the faults that stand a verdict counts. Zero counts them all. */
struct fault_filter {
    int64_t since;            /* in seconds; it leaves out older faults of the log */
    const char *ignored_xids; /* with commas */
};

extern const struct event_info {
    const char *name, *meaning;
    enum action action;
} event_kinds[EVENT_COUNT];

/* EVENT_COUNT for a kind that only a later release knows. */
enum event_kind event_kind_of(const struct event *event);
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

/* Whether it comes from the record of faults, and not from a line that the log still has. */
static inline bool is_remembered(const struct event *event)
{
    return event->found != NULL;
}

/* Whether a GPU test found it. Only the record of faults has such events. */
bool is_test_fault(const struct event *event);

/* What it called for when it happened. */
enum action action_of(const struct event *event);

/* What it calls for now: ACTION_NONE unless it is a fault that stands, and passes the filter. */
enum action event_action(const struct host *host, const struct event *event,
                         struct fault_filter filter);

/* The first of the card's faults that call for the gravest action, or NULL. */
const struct event *gravest_fault(const struct host *host, const struct card *card);
const struct event *gravest_counted_fault(const struct host *host, const struct card *card,
                                          struct fault_filter filter);

/* Whether the log's line of this number and time comes after a repair or a test of the record. */
bool comes_after(int64_t sequence, int64_t microseconds, const struct event *entry);

/* "90 s", "5 min" or "3 h". */
const char *age_text(int64_t seconds);

/* "Xid 79 (the GPU fell off the PCI bus) 5 min ago". */
const char *event_text(const struct event *event);

/* The latest in the whole log, whether it stands or not. */
const struct event *find_even_if_lifted(const struct host *host, const struct card *card,
                                        enum event_kind kind);

/* The code is 0 if the log has no Xid, and UNKNOWN if it was not read. */
int64_t last_xid(const struct host *host, const struct card *card);
int64_t last_xid_age(const struct host *host, const struct card *card);
const char *card_serial(const struct host *host, const struct card *card);

#endif
