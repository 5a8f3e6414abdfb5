/*
 * What one line of the kernel log means: an event of log_events.def, or the name of a card.
 * Users choose the names of their programs, and those names reach the log. So a line is known by
 * how it starts.
 */
#include <stdio.h>
#include <string.h>

#include "sysinfo/kmsg.h"
#include "sysinfo/kmsg_text.h"

static const struct pattern {
    enum event_kind kind;
    const char *start, *text;
} patterns[] = {
#define EVENT(id, start, text, ...) {EVENT_##id, start, text},
#define ALSO(id, start, text) {EVENT_##id, start, text},
#include "model/log_events.def"
};

static const enum {
    PROBE,
    LATER
} times[EVENT_COUNT] = {
#define EVENT(id, start, text, when, ...) when,
#include "model/log_events.def"
};

/* The rest follows the pattern's text. Returns false if the event is of no interest after all. */
static bool read_details(struct kmsg *log, struct kmsg_event *event, const char *rest)
{
    switch (event->kind) {
    case EVENT_xid:
        return kmsg_read_xid(log, event, rest);
    case EVENT_sxid:
        return kmsg_read_sxid(event, rest);
    case EVENT_init_failed:
        event->code = number_after(rest, ":0x", 16);
        return true;
    case EVENT_no_firmware:
        copy_detail(event, rest, "./_-");
        return strstr(event->detail, "gsp") && !strstr(event->detail, "log");
    case EVENT_tegra_firmware:
    case EVENT_serial:
    case EVENT_legacy:
    case EVENT_unsupported:
    case EVENT_bound:
    case EVENT_unknown_symbol:
    case EVENT_uvm_symbol:
        copy_detail(event, rest, "./_-");
        return event->kind != EVENT_serial || event->detail[strspn(event->detail, "0")];
    default:
        return true;
    }
}

/* For each character, a bit for every pattern whose start, or whose text, begins with it. */
static uint64_t by_start[UINT8_MAX + 1], by_text[UINT8_MAX + 1];
_Static_assert(COUNT(patterns) <= 64, "each pattern needs a bit");

static void index_patterns(void)
{
    for (size_t i = 0; i < COUNT(patterns); i++)
        if (patterns[i].start) {
            by_start[(uint8_t)*patterns[i].start] |= UINT64_C(1) << i;
            by_text[(uint8_t)*patterns[i].text] |= UINT64_C(1) << i;
        }
}

/* Returns what follows the pattern's text, or NULL. */
static const char *find_pattern(const char *line, enum event_kind *kind)
{
    if (!by_start[(uint8_t)*patterns->start])
        index_patterns();

    uint64_t fitting = by_start[(uint8_t)*line];
    if (!fitting)
        return NULL;
    for (const char *at = line; *at; at++) {
        uint64_t rows = fitting & by_text[(uint8_t)*at];

        if (!rows || (at > line && is_alnum(at[-1])))
            continue;
        for (; rows; rows &= rows - 1) {
            const struct pattern *row = &patterns[__builtin_ctzll(rows)];

            if (after(at, row->text) && after(line, row->start)) {
                *kind = row->kind;
                return after(at, row->text);
            }
        }
    }
    return NULL;
}

/* The module gives these before the line that names their card. */
static bool may_await_card(enum event_kind kind)
{
    return kind == EVENT_init_failed || kind == EVENT_wpr2 || kind == EVENT_no_bar ||
           kind == EVENT_no_power || kind == EVENT_needs_open;
}

/* "NVRM: GPU at PCI:ADDRESS: GPU-UUID". A serial number may follow on the next line. */
static void read_identity(struct kmsg *log, const char address[static PCI_ADDRESS_SIZE],
                          const char *text)
{
    struct kmsg_gpu *gpu = kmsg_gpu_at(log, address);

    if (gpu && after(text, ": GPU-"))
        snprintf(gpu->uuid, sizeof gpu->uuid, "%s", after(text, ": "));
    memcpy(log->last_card, address, sizeof log->last_card);
}

/* A line of the module that is no event may still name a card. Returns whether that is all
 * it does. */
static bool read_naming_line(struct kmsg *log, const char *line)
{
    struct kmsg_event named = kmsg_event_new(log, EVENT_init_failed);
    const char *after_address = find_address(line, named.address);

    if (!after_address) {
        named.minor = number_after(line, "minor number ", 10);
        if (named.minor != UNKNOWN)
            event_list_name_card(&log->events, &named);
        return named.minor != UNKNOWN;
    }
    if (after_last(line, "rm_init_adapter") || after_last(line, "BAR"))
        event_list_name_card(&log->events, &named);
    if (!after(line, "NVRM: GPU at PCI:"))
        return false;
    read_identity(log, named.address, after_address);
    return true;
}

static void read_event(struct kmsg *log, enum event_kind kind, const char *line, const char *rest)
{
    struct kmsg_event event = kmsg_event_new(log, kind);
    bool has_address = find_address(line, event.address);

    if (kind == EVENT_init_failed && !has_address)
        event.minor = number_after(line, "minor number ", 10);
    if (kind == EVENT_init_failed && (has_address || event.minor != UNKNOWN))
        event_list_name_card(&log->events, &event);
    if (kind == EVENT_serial && !has_address)
        memcpy(event.address, log->last_card, sizeof event.address);
    event.from_probe = times[kind] == PROBE;
    event.awaits_card = !has_address && may_await_card(kind);
    if (read_details(log, &event, rest))
        event_list_add(&log->events, event);
}

bool kmsg_read_line(struct kmsg *log, const char *line)
{
    enum event_kind kind;

    if (kmsg_read_lifting_line(log, line) || kmsg_read_pci_line(log, line))
        return true;

    const char *rest = find_pattern(line, &kind);
    if (!rest)
        return after(line, "NVRM:") && read_naming_line(log, line);
    read_event(log, kind, line, rest);
    return true;
}
