#include "model/events.h"

#include <string.h>

#include "base/str.h"

const char *const event_names[EVENT_COUNT] = {
#define EVENT(id, ...) #id,
#include "model/log_events.def"
#undef EVENT
};

static const struct xid {
    int code;
    bool needs_reset;
    const char *meaning;
} xids[] = {
#define XID(...) {__VA_ARGS__},
#include "hardware/xids.def"
};

static const struct xid *find_xid(const struct event *event)
{
    for (size_t i = 0; i < COUNT(xids) && event_is(event, EVENT_xid); i++)
        if (xids[i].code == event->code)
            return &xids[i];
    return NULL;
}

bool event_is(const struct event *event, enum event_kind kind)
{
    return streq(event->kind, event_names[kind]);
}

bool event_concerns(const struct event *event, const struct card *card)
{
    /* An Xid's address has no function. */
    if (event->address && card->address)
        return !strncmp(event->address, card->address, strcspn(card->address, ".") + 1);
    return event->minor != UNKNOWN && event->minor == card->minor;
}

static const struct event *find_latest(const struct host *host, const struct card *card,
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
    const struct event *event = find_latest(host, card, kind);

    return event && event->reloaded != 1 ? event : NULL;
}

bool calls_for_reset(const struct event *event)
{
    const struct xid *xid = find_xid(event);

    return xid && xid->needs_reset &&
           !(xid->code == XID_RECOVERY && (!event->detail || streq(event->detail, "None")));
}

const struct event *find_fatal_xid(const struct host *host, const struct card *card,
                                   int64_t max_age)
{
    const struct event *found = NULL;

    /* The first is the cause of those that follow, but nothing is graver than leaving the bus. */
    for (size_t i = 0; i < host->event_count; i++) {
        const struct event *event = host->events[i];

        if (calls_for_reset(event) && event_concerns(event, card) && event->reloaded != 1 &&
            event->age < max_age && (!found || event->code == XID_OFF_THE_BUS))
            found = event;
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
    static const char *const meanings[EVENT_COUNT] = {
#define EVENT(id, start, text, when, meaning) meaning,
#include "model/log_events.def"
    };
    const struct xid *xid = find_xid(event);
    struct strbuf text = {0};
    enum event_kind kind = 0;

    while (kind < EVENT_COUNT && !event_is(event, kind))
        kind++;
    strbuf_printf(&text, "%s",
                  kind < EVENT_COUNT ? meanings[kind] : or_else(event->kind, "an event"));
    if (event->code != UNKNOWN)
        strbuf_printf(&text, kind == EVENT_init_failed ? " %#" PRIx64 : " %" PRIu64,
                      (uint64_t)event->code);
    if (xid)
        strbuf_printf(&text, " (%s%s)", event->detail ? "recovery action: " : "",
                      or_else(event->detail, xid->meaning));
    else if (event->detail)
        strbuf_printf(&text, " %s", event->detail);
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
