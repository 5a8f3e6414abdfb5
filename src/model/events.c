#include "model/events.h"

#include <string.h>

#include "base/str.h"

const struct event_info event_kinds[EVENT_COUNT] = {
#define EVENT(id, start, text, when, action, meaning) {#id, meaning, ACTION_##action},
#include "model/log_events.def"
};

bool event_is(const struct event *event, enum event_kind kind)
{
    return streq(event->kind, event_kinds[kind].name);
}

/* A later release may have saved a kind that this one does not know. */
static struct event_info kind_of(const struct event *event)
{
    for (enum event_kind kind = 0; kind < EVENT_COUNT; kind++)
        if (event_is(event, kind))
            return event_kinds[kind];
    return (struct event_info){.meaning = or_else(event->kind, "an event")};
}

bool event_concerns(const struct event *event, const struct card *card)
{
    /* An Xid's address has no function. */
    if (event->address && card->address)
        return !strncmp(event->address, card->address, strcspn(card->address, ".") + 1);
    return event->minor != UNKNOWN && event->minor == card->minor;
}

bool event_stands(const struct host *host, const struct event *event)
{
    if (event->reloaded == 1 || event->lifted)
        return false;
    /* Release 1.1.0 saved the driver's word of a recovery, but did not mark what that lifts. */
    for (size_t i = host->event_count; i-- && host->events[i] != event;)
        if (host->events[i]->code == XID_RECOVERY && event_is(host->events[i], EVENT_xid) &&
            streq(host->events[i]->detail, RECOVERED) &&
            streq(host->events[i]->address, event->address))
            return false;
    return true;
}

const struct event *find_latest(const struct host *host, const struct card *card,
                                enum event_kind kind)
{
    for (size_t i = host->event_count; i--;)
        if (event_is(host->events[i], kind) && (!card || event_concerns(host->events[i], card)))
            return host->events[i];
    return NULL;
}

const struct event *find_event(const struct host *host, const struct card *card,
                               enum event_kind kind)
{
    for (size_t i = host->event_count; i--;) {
        const struct event *event = host->events[i];

        if (event_is(event, kind) && (!card || event_concerns(event, card)) &&
            event_stands(host, event))
            return event;
    }
    return NULL;
}

const struct event *find_standing_xid(const struct host *host, const struct card *card, int code)
{
    for (size_t i = host->event_count; i--;) {
        const struct event *event = host->events[i];

        if (event->code == code && event_is(event, EVENT_xid) && event_concerns(event, card) &&
            event_stands(host, event))
            return event;
    }
    return NULL;
}

enum action event_action(const struct host *host, const struct event *event, int64_t max_age)
{
    enum action action =
        event_is(event, EVENT_xid) ? xid_action(event->code, event->detail) : kind_of(event).action;

    return action && event->age < max_age && event_stands(host, event) ? action : ACTION_NONE;
}

const struct event *gravest_fault(const struct host *host, const struct card *card, int64_t max_age)
{
    const struct event *found = NULL;
    enum action gravest = ACTION_NONE;

    for (size_t i = 0; i < host->event_count; i++) {
        const struct event *event = host->events[i];

        if (event_concerns(event, card) && event_action(host, event, max_age) > gravest) {
            found = event;
            gravest = event_action(host, event, max_age);
        }
    }
    return found;
}

static const char *age_text(int64_t seconds)
{
    if (seconds < 0)
        return "";
    if (seconds < 120)
        return arena_printf(" %" PRId64 " s ago", seconds);
    return seconds < 7200 ? arena_printf(" %" PRId64 " min ago", seconds / 60)
                          : arena_printf(" %" PRId64 " h ago", seconds / 3600);
}

const char *event_text(const struct event *event)
{
    const char *meaning = event_is(event, EVENT_xid) ? find_xid(event->code).meaning : NULL;
    struct strbuf text = {0};

    strbuf_printf(&text, "%s", kind_of(event).meaning);
    if (event->code != UNKNOWN)
        strbuf_printf(&text, event_is(event, EVENT_init_failed) ? " %#" PRIx64 : " %" PRIu64,
                      (uint64_t)event->code);
    if (meaning)
        strbuf_printf(&text, " (%s%s%s)", meaning, event->detail ? ": " : "",
                      or_else(event->detail, ""));
    else if (event->detail)
        strbuf_printf(&text, event_is(event, EVENT_pcie_fatal) ? " at its port %s" : " %s",
                      event->detail);
    strbuf_printf(&text, "%s", age_text(event->age));
    return text.text;
}

int64_t last_xid(const struct host *host, const struct card *card)
{
    const struct event *event = find_latest(host, card, EVENT_xid);

    return event ? event->code : host->log_error == 0 && card->address ? 0 : UNKNOWN;
}

int64_t last_xid_age(const struct host *host, const struct card *card)
{
    const struct event *event = find_latest(host, card, EVENT_xid);

    return event ? event->age : UNKNOWN;
}

const char *card_serial(const struct host *host, const struct card *card)
{
    const struct event *event = find_latest(host, card, EVENT_serial);

    return event ? event->detail : NULL;
}
