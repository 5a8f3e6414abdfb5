#include "sysinfo/kmsg.h"

#include <stdio.h>
#include <string.h>

#include "base/pci.h"
#include "base/str.h"

#define HEX "0123456789abcdefABCDEF"

/* The module probes its cards, and then logs that it is loading. */
#define PROBE_MICROSECONDS 60000000
/* The lines that explain a failure come shortly before the one that names the card. */
#define NAMING_MICROSECONDS 30000000

static const struct pattern {
    const char *start, *text;
    enum { PROBE, LATER } when;
} patterns[EVENT_COUNT] = {
#define EVENT(id, start, text, when, meaning) {start, text, when},
#include "model/log_events.def"
};

/* Makes one line of a message of several, each of which starts with "NVRM: ". */
static void append_flat(char *line, size_t size, const char *text)
{
    size_t length = strlen(line);

    while (*text && length + 1 < size) {
        bool breaks = skip_prefix(&text, "\\x0a");

        if (breaks)
            skip_prefix(&text, "NVRM:");

        char c = (char)(breaks ? ' ' : *text++);
        if (c != ' ' || (length && line[length - 1] != ' '))
            line[length++] = c;
    }
    line[length - (length && line[length - 1] == ' ')] = '\0';
}

/* Finds the first DOMAIN:BUS:SLOT. */
static bool find_address(const char *text, char *address)
{
    for (const char *at = text; *at; at += MAX(strspn(at, HEX), 1)) {
        size_t domain = strspn(at, HEX);
        char found[PCI_ADDRESS_SIZE];

        if (domain < 4 || domain > 8 || at[domain] != ':' || strspn(at + domain + 1, HEX) != 2 ||
            at[domain + 3] != ':' || strspn(at + domain + 4, HEX) != 2)
            continue;
        snprintf(found, sizeof found, "%.*s", (int)domain + 6, at);
        if (pci_address_parse(found, address))
            return true;
    }
    return false;
}

static int64_t number_after(const char *text, const char *mark, int base)
{
    const char *at = strstr(text, mark);
    int64_t number;

    return at && (at += strlen(mark), parse_digits(&at, base, &number)) ? number : UNKNOWN;
}

static void copy_detail(struct kmsg_event *event, const char *text, const char *others)
{
    size_t length = 0;

    while (length < MAX_EVENT_DETAIL && text[length] &&
           (is_alnum(text[length]) || strchr(others, text[length])))
        length++;
    length -= length && text[length - 1] == '.';
    memcpy(event->detail, text, length);
}

/* The rest follows the pattern's text. Returns false if the event is of no interest after all. */
static bool read_details(struct kmsg_event *event, const char *line, const char *rest)
{
    const char *action = strstr(line, "GPU recovery action changed from ");

    switch (event->kind) {
    case EVENT_xid:
        event->code = number_after(line, "): ", 10);
        if (event->code == XID_RECOVERY && action && (action = strstr(action, " to 0x")) &&
            (action = strchr(action, '(')))
            copy_detail(event, action + 1, " ");
        return event->code != UNKNOWN && *event->address;
    case EVENT_sxid:
        event->code = number_after(line, "): ", 10);
        return strstr(line, ", Fatal");
    case EVENT_init_failed:
        event->code = number_after(rest, ":0x", 16);
        return true;
    case EVENT_no_firmware:
        copy_detail(event, rest, "./_-");
        return strstr(event->detail, "gsp") && !strstr(event->detail, "log");
    case EVENT_serial:
    case EVENT_legacy:
    case EVENT_unsupported:
    case EVENT_bound:
        copy_detail(event, rest, "._-");
        return event->kind != EVENT_serial || event->detail[strspn(event->detail, "0")];
    default:
        return true;
    }
}

static void remove_event(struct kmsg *log, size_t index)
{
    memmove(&log->events[index], &log->events[index + 1],
            (--log->count - index) * sizeof *log->events);
}

static bool is_harmless(const struct kmsg_event *event)
{
    struct event saved = {
        .kind = event_names[event->kind], .code = event->code, .detail = event->detail};

    return event->reloaded || (event->kind == EVENT_xid && !calls_for_reset(&saved));
}

/* A repeat takes the place of its forerunner, so that a flood pushes nothing else out. */
static void remove_forerunners(struct kmsg *log, size_t count, struct kmsg_event event)
{
    while (count--) {
        const struct kmsg_event *old = &log->events[count];

        if (old->kind == event.kind && old->code == event.code && old->minor == event.minor &&
            !strcmp(old->address, event.address))
            remove_event(log, count);
    }
}

static void add_event(struct kmsg *log, const struct kmsg_event *event)
{
    size_t victim = 0;

    remove_forerunners(log, log->count, *event);
    while (log->count == MAX_EVENTS && victim < MAX_EVENTS && !is_harmless(&log->events[victim]))
        victim++;
    if (log->count == MAX_EVENTS && (victim < MAX_EVENTS || !is_harmless(event)))
        remove_event(log, victim % MAX_EVENTS);
    if (log->count < MAX_EVENTS)
        log->events[log->count++] = *event;
}

/* Gives the card to the events just before that named none. */
static void name_card(struct kmsg *log, const struct kmsg_event *named)
{

    for (struct kmsg_event *event = log->events; event < log->events + log->count; event++) {
        if (event->is_open && named->microseconds - event->microseconds < NAMING_MICROSECONDS) {
            memcpy(event->address, named->address, sizeof event->address);
            event->minor = *named->address ? UNKNOWN : named->minor;
        }
        event->is_open = false;
    }
    for (size_t i = 0; i < log->count; i++)
        remove_forerunners(log, i, log->events[i]);
}

static void mark_load(struct kmsg *log, int64_t microseconds)
{
    for (struct kmsg_event *event = log->events; event < log->events + log->count; event++) {
        event->reloaded |= patterns[event->kind].when == LATER ||
                           microseconds - event->microseconds > PROBE_MICROSECONDS;
        event->is_open = false;
    }
}

/* Returns whether the line was understood. */
static bool read_line(struct kmsg *log, const char *line, int64_t microseconds)
{
    struct kmsg_event event = {.minor = UNKNOWN, .code = UNKNOWN, .microseconds = microseconds};
    bool has_address = find_address(line, event.address), is_drivers = starts_with(line, "NVRM:");
    const char *rest = NULL;

    if (starts_with(line, "NVRM: loading NVIDIA")) {
        mark_load(log, microseconds);
        return true;
    }
    while (event.kind < EVENT_COUNT && !(starts_with(line, patterns[event.kind].start) &&
                                         (rest = strstr(line, patterns[event.kind].text))))
        event.kind++;
    if (is_drivers && (!rest || event.kind == EVENT_init_failed)) {
        event.minor = has_address ? UNKNOWN : number_after(line, "minor number ", 10);
        if ((has_address && (rest || strstr(line, "rm_init_adapter") || strstr(line, "BAR"))) ||
            event.minor != UNKNOWN)
            name_card(log, &event);
    }
    if (!rest && has_address && starts_with(line, "NVRM: GPU at PCI:")) {
        memcpy(log->last_card, event.address, sizeof log->last_card);
        return true;
    }
    if (!rest)
        return event.minor != UNKNOWN;
    if (event.kind == EVENT_serial && !has_address)
        memcpy(event.address, log->last_card, sizeof event.address);
    event.is_open = !has_address && (event.kind == EVENT_init_failed || event.kind == EVENT_wpr2 ||
                                     event.kind == EVENT_no_bar || event.kind == EVENT_no_power ||
                                     event.kind == EVENT_needs_open);
    if (read_details(&event, line, rest + strlen(patterns[event.kind].text)))
        add_event(log, &event);
    return true;
}

/* A record is LEVEL,SEQUENCE,MICROSECONDS,FLAGS;text. Lines that start with a space are its tags.
 */
void kmsg_add(struct kmsg *log, const char *record)
{
    char line[sizeof log->unfinished + 1024] = "";
    const char *text = strchr(record, ';');
    int64_t number = 0;

    for (int field = 0; field < 3; field++)
        if (!text || !parse_digits(&record, 10, &number) ||
            !(skip_prefix(&record, ",") || record == text))
            return;
    text++;
    if (!starts_with(text, "NVRM:") && !starts_with(text, "nvidia") && !strstr(text, "module"))
        return;

    /* A message of several lines can come as several records. Those that continue have no subject.
     */
    bool continues = *log->unfinished && starts_with(text, "NVRM:") &&
                     !starts_with(text, "NVRM: GPU") && !starts_with(text, "NVRM: Xid") &&
                     !starts_with(text, "NVRM: The") && !starts_with(text, "NVRM: loading") &&
                     !starts_with(text, "NVRM: Rm");
    if (continues) {
        memcpy(line, log->unfinished, sizeof log->unfinished);
        text += strlen("NVRM:");
    }
    append_flat(line, sizeof line, text);

    bool goes_on = !read_line(log, line, number) && starts_with(line, "NVRM: The") &&
                   strlen(line) < sizeof log->unfinished;
    memcpy(log->unfinished, goes_on ? line : "", goes_on ? strlen(line) + 1 : 1);
}
