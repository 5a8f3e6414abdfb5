/*
 * What one line of the kernel log means: an event, a repair, or the name of a card.
 *
 * Users choose the names of their programs, and those names reach the log. So a line is known by
 * how it starts, and the words that decide an Xid are read from its end.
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

static void copy_detail(struct kmsg_event *event, const char *text, const char *others)
{
    size_t length = 0;

    while (length < MAX_EVENT_DETAIL && text[length] &&
           (is_alnum(text[length]) || strchr(others, text[length])))
        length++;
    length -= length && text[length - 1] == '.';
    memcpy(event->detail, text, length);
}

/* "... from 0x0 (None) to 0x1 (GPU Reset Required)". The numbers are steadier than the words. */
static void read_recovery(struct kmsg_event *event, const char *line)
{
    static const char *const names[] = {RECOVERED, "GPU Reset Required", "Node Reboot Required",
                                        "Drain P2P", "Drain and Reset"};
    const char *at = after_last(line, ") to 0x");
    int64_t number;

    if (at && parse_digits(&at, 16, &number) && skip_prefix(&at, " (") && !strchr(at, ','))
        copy_detail(event, number < (int64_t)COUNT(names) ? names[number] : at, " ");
}

/* "... RST: No, D-RST: Yes". */
static void read_containment(struct kmsg_event *event, const char *line)
{
    static const char *const endings[] = {"No, D-RST: No", "No, D-RST: Yes", "Yes, D-RST: No",
                                          "Yes, D-RST: Yes"};
    const char *at = after_last(line, " RST: ");

    for (size_t i = 0; at && i < COUNT(endings); i++)
        if (after(at, endings[i]) && !strchr(after(at, endings[i]), ','))
            copy_detail(event, i ? "reset needed: yes" : "reset needed: no", " :");
}

/* "... Fatal XC0 i0 Link 14 (...)". A comma ends a program's name, and none is in those words. */
static void read_severity(struct kmsg_event *event, const char *line)
{
    const char *fatal = after_last(line, " Fatal "), *nonfatal = after_last(line, " Nonfatal ");
    const char *last = fatal && (!nonfatal || fatal > nonfatal) ? fatal : nonfatal;

    if (last && last[strcspn(last, ",(")] != ',')
        copy_detail(event, last == fatal ? "Fatal" : "Nonfatal", "");
}

/* The rest follows the pattern's text. Returns false if the event is of no interest after all. */
static bool read_details(struct kmsg_event *event, const char *rest)
{
    switch (event->kind) {
    case EVENT_xid:
        event->code = number_after(rest, "): ", 10);
        if (find_xid(event->code).rule == XID_TEXT)
            (event->code == XID_RECOVERY    ? read_recovery
             : event->code == XID_CONTAINED ? read_containment
                                            : read_severity)(event, rest);
        return event->code != UNKNOWN && *event->address;
    case EVENT_sxid:
        event->code = number_after(rest, "): ", 10);
        rest += strcspn(rest, ",");
        return *event->address && skip_prefix_nocase(&rest, ", Fatal");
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
    for (const char *at = line; fitting && *at; at++) {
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

struct kmsg_gpu *kmsg_gpu_at(struct kmsg *log, const char *address)
{
    struct kmsg_gpu *gpu = log->gpus;

    while (gpu < log->gpus + log->gpu_count && !streq(gpu->address, address))
        gpu++;
    if (gpu == log->gpus + MAX_GPUS)
        return NULL;
    if (gpu == log->gpus + log->gpu_count) {
        memcpy(gpu->address, address, MIN(strlen(address), sizeof gpu->address - 1));
        log->gpu_count++;
    }
    return gpu;
}

/* "GPU-UUID", alone or with ", success: true". */
static void read_reset(struct kmsg *log, const char *text)
{
    for (const struct kmsg_gpu *gpu = log->gpus; gpu < log->gpus + log->gpu_count; gpu++) {
        const char *rest = text;

        if (*gpu->uuid && skip_prefix_nocase(&rest, gpu->uuid)) {
            if (!*rest || streq(rest, ", success: true"))
                event_list_lift(&log->events, gpu->address, "reset");
            return;
        }
    }

    void (*read_uuids)(struct kmsg *) = log->read_uuids;
    log->read_uuids = NULL;
    if (read_uuids) {
        read_uuids(log);
        read_reset(log, text);
    }
}

/* Returns whether the line is one of those that lift faults. */
static bool read_repair(struct kmsg *log, const char *line, int64_t microseconds)
{
    char address[PCI_ADDRESS_SIZE];
    const char *rest;

    if (after(line, "NVRM: loading NVIDIA"))
        event_list_mark_load(&log->events, microseconds);
    else if ((rest = after(line, "GPU reset executed: ")))
        read_reset(log, rest);
    else if ((rest = after(line, "cuprobe: repaired ")) &&
             (streq(rest, "all") || pci_address_parse(rest, address)))
        event_list_lift(&log->events, streq(rest, "all") ? NULL : address, "repaired");
    else if ((rest = after(line, "pci ")) && (rest = read_address(rest, address)) &&
             after(rest, ": [10de:") && strstr(rest, "] type 00 class "))
        event_list_lift(&log->events, address, "rescanned");
    else
        return false;
    return true;
}

/* "DRIVER ADDRESS: text". Returns whether it is a fatal error, of whichever device. */
static bool read_pcie_error(struct kmsg *log, const char *line, struct kmsg_event *event)
{
    const char *text = strchr(line, ' ');
    bool is_nvidias = after(line, "nvidia ");
    char device[PCI_ADDRESS_SIZE];

    if (!text || !(text = read_address(text + 1, device)) || !skip_prefix(&text, ": "))
        return false;
    skip_prefix(&text, "AER: ");
    if (!after(text, "PCIe Bus Error: severity=Uncorrected (Fatal)") &&
        !after(text, "PCIe Bus Error: severity=Uncorrectable (Fatal)") &&
        !skip_prefix_nocase(&text, "device recovery failed") &&
        !(is_nvidias && (skip_prefix_nocase(&text, "can't recover") ||
                         after(text, "device has no AER-aware driver"))))
        return false;

    /* The GPU may have left the bus since. */
    if (is_nvidias)
        kmsg_gpu_at(log, device);
    event->kind = EVENT_pcie_fatal;
    for (const struct kmsg_gpu *gpu = log->gpus; gpu < log->gpus + log->gpu_count; gpu++) {
        if (!streq(gpu->address, device) && !streq(gpu->port, device))
            continue;
        memcpy(event->address, gpu->address, sizeof event->address);
        copy_detail(event, streq(gpu->port, device) ? device : "", ":.");
        event_list_add(&log->events, *event);
    }
    return true;
}

bool kmsg_read_line(struct kmsg *log, const char *line, int64_t microseconds)
{
    struct kmsg_event event = {.minor = UNKNOWN, .code = UNKNOWN, .microseconds = microseconds};

    if (read_repair(log, line, microseconds) || read_pcie_error(log, line, &event))
        return true;

    const char *rest = find_pattern(line, &event.kind);
    bool is_drivers = after(line, "NVRM:");
    const char *after_address = rest || is_drivers ? find_address(line, event.address) : NULL;

    if (is_drivers && (!rest || event.kind == EVENT_init_failed)) {
        event.minor = after_address ? UNKNOWN : number_after(line, "minor number ", 10);
        if (event.minor != UNKNOWN ||
            (after_address &&
             (rest || after_last(line, "rm_init_adapter") || after_last(line, "BAR"))))
            event_list_name_card(&log->events, &event);
    }
    if (!rest && after_address && after(line, "NVRM: GPU at PCI:")) {
        struct kmsg_gpu *gpu = kmsg_gpu_at(log, event.address);

        if (gpu && after(after_address, ": GPU-"))
            snprintf(gpu->uuid, sizeof gpu->uuid, "%s", after(after_address, ": "));
        memcpy(log->last_card, event.address, sizeof log->last_card);
        return true;
    }
    if (!rest)
        return event.minor != UNKNOWN;

    if (event.kind == EVENT_serial && !after_address)
        memcpy(event.address, log->last_card, sizeof event.address);
    event.from_probe = times[event.kind] == PROBE;
    event.awaits_card =
        !after_address && (event.kind == EVENT_init_failed || event.kind == EVENT_wpr2 ||
                           event.kind == EVENT_no_bar || event.kind == EVENT_no_power ||
                           event.kind == EVENT_needs_open);
    if (read_details(&event, rest))
        event_list_add(&log->events, event);
    return true;
}
