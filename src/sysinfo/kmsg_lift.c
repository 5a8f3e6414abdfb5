/*
 * Which lines lift a fault. Time does not: a GPU that logged a fatal Xid last week may still fail
 * every job. From the weakest cure to the strongest:
 *
 *     the module is loaded        all but those that wait for a reset of the GPU itself
 *     a reset, or a rescan        all of that card that need no repair
 *     a person records a repair   all of that card
 *
 * Only the last lifts what a test has found, or what is remembered of an earlier boot.
 */
#include <string.h>

#include "record/record.h"
#include "sysinfo/kmsg.h"
#include "sysinfo/kmsg_text.h"

/* The module probes its cards, and then logs that it is loading. */
#define PROBE_MICROSECONDS 60000000

static bool only_repair_lifts(const struct kmsg_event *event)
{
    if (event->action == ACTION_REPAIR || event->is_of_earlier_boot)
        return true;
    return event->remembered && is_test_fault(event->remembered);
}

static bool outlasts_load(const struct kmsg_event *event, int64_t microseconds)
{
    if (only_repair_lifts(event) || event->kind == EVENT_unplugged)
        return true;
    if (event->kind == EVENT_xid)
        return xid_outlasts_reload(event->code, event->detail);
    return event->from_probe && microseconds - event->position.microseconds <= PROBE_MICROSECONDS;
}

static void mark_load(struct kmsg *log)
{
    FOR_EACH_EVENT (event, &log->events) {
        if (!outlasts_load(event, log->position.microseconds))
            event->reloaded = true;
        event->awaits_card = false;
    }
}

/* The address is that of a card, a switch or a port. */
static bool is_at(const struct kmsg_event *event, const char *address)
{
    return streq(event->address, address) || event->may_be_any_cards ||
           (event->kind == EVENT_pcie_fatal && streq(event->detail, address));
}

static void mark_reset(struct kmsg *log, const char *address, const char *how)
{
    FOR_EACH_EVENT (event, &log->events)
        if (is_at(event, address) && !only_repair_lifts(event))
            event->lifted = or_else(event->lifted, how);
}

void kmsg_follow_recovery(struct kmsg *log, const struct kmsg_event *change, bool was_draining_p2p)
{
    /* The end of a drain of peer traffic says nothing of the card's other faults. */
    if (streq(change->detail, RECOVERED) && !was_draining_p2p)
        mark_reset(log, change->address, LIFTED_RECOVERED);
    /* That drain itself counts only until the next change. */
    FOR_EACH_EVENT (event, &log->events)
        if (event->code == XID_RECOVERY && streq(event->detail, DRAIN_P2P) &&
            streq(event->address, change->address) && !event->is_of_earlier_boot)
            event->lifted = LIFTED_RECOVERED;
}

/* Reading the module's UUIDs may block, so it is put off until a line needs them. */
static void read_uuids_once(struct kmsg *log)
{
    if (log->read_uuids)
        log->read_uuids(log);
    log->read_uuids = NULL;
}

static const struct kmsg_gpu *gpu_with_uuid(const struct kmsg *log, const char *uuid)
{
    for (size_t i = 0; i < log->gpu_count; i++)
        if (*log->gpus[i].uuid && streq_nocase(log->gpus[i].uuid, uuid))
            return &log->gpus[i];
    return NULL;
}

static bool repair_names(struct kmsg *log, const char *target, const struct kmsg_event *event)
{
    if (streq(target, REPAIRED_ALL))
        return event->action || *event->address;
    if (streq(target, REPAIRED_HOST))
        return event->action && !*event->address;

    if (!event->is_of_earlier_boot || !event->uuid)
        return is_at(event, target);

    /* The card may have been moved since that boot. */
    read_uuids_once(log);
    const struct kmsg_gpu *gpu = gpu_with_uuid(log, event->uuid);
    return gpu ? streq(gpu->address, target) : is_at(event, target);
}

void kmsg_apply_repair(struct kmsg *log, const char *target, bool is_from_record)
{
    FOR_EACH_EVENT (event, &log->events) {
        /* --repaired took its faults out of the record, so those that are in it came later. */
        if (is_from_record && event->remembered)
            continue;
        if (repair_names(log, target, event))
            event->lifted = or_else(event->lifted, LIFTED_REPAIRED);
    }
}

/* The text is "GPU-UUID", alone or with ", success: true". */
static void read_reset(struct kmsg *log, const char *text)
{
    char uuid[sizeof log->gpus->uuid] = "";
    size_t length = strcspn(text, ",");

    if (length >= sizeof uuid || (text[length] && !streq(text + length, ", success: true")))
        return;
    memcpy(uuid, text, length);
    if (!gpu_with_uuid(log, uuid))
        read_uuids_once(log);

    const struct kmsg_gpu *gpu = gpu_with_uuid(log, uuid);
    if (gpu)
        mark_reset(log, gpu->address, LIFTED_RESET);
}

static bool read_repair(struct kmsg *log, const char *target)
{
    char address[PCI_ADDRESS_SIZE];

    if (pci_address_parse(target, address))
        target = address;
    else if (!streq(target, REPAIRED_ALL) && !streq(target, REPAIRED_HOST))
        return false;
    kmsg_apply_repair(log, target, false);
    return true;
}

/* "pci ADDRESS: [10de:2330] type 00 class 0x030200". */
static bool read_enumeration(struct kmsg *log, const char *line)
{
    char address[PCI_ADDRESS_SIZE];
    const char *text = after_device(line, "pci ", address);

    if (!text || !after(text, "[10de:") || !strstr(text, "] type 00 class "))
        return false;
    if (strstr(text, "class 0x0300") || strstr(text, "class 0x0302"))
        kmsg_gpu_at(log, address);
    mark_reset(log, address, LIFTED_RESCANNED);
    return true;
}

bool kmsg_read_lifting_line(struct kmsg *log, const char *line)
{
    char address[PCI_ADDRESS_SIZE];
    const char *rest;

    if (after(line, "NVRM: loading NVIDIA")) {
        mark_load(log);
        return true;
    }
    if ((rest = after(line, "GPU reset executed: "))) {
        read_reset(log, rest);
        return true;
    }
    if ((rest = after_device(line, "nvidia ", address)) && streq(rest, "reset done")) {
        mark_reset(log, address, LIFTED_RESET);
        return true;
    }
    if ((rest = after(line, "cuprobe: repaired ")))
        return read_repair(log, rest);
    return read_enumeration(log, line);
}
