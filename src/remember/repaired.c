/* --repaired: takes faults out of the record, and notes how far the kernel log is then past. */
#include <unistd.h>

#include "base/arena.h"
#include "base/pci.h"
#include "base/str.h"
#include "base/unicode.h"
#include "model/card.h"
#include "remember/remember.h"
#include "sysinfo/sysinfo.h"

struct repairs {
    const struct host *host;
    struct strvec targets; /* each is an address, REPAIRED_HOST or REPAIRED_ALL */
    struct event entry;    /* the boot and the time that they all share */
};

static bool is_known_address(const struct host *host, const char *address)
{
    for (size_t i = 0; i < host->card_count; i++) {
        const struct card *card = host->cards[i];

        if (streq(card->address, address))
            return card_is_physical_gpu(card) || card_is_switch(card);
    }
    for (size_t i = 0; i < host->event_count; i++)
        if (streq(host->events[i]->address, address))
            return true;
    return false;
}

/* Returns what is wrong with it, or NULL. */
static const char *add_target(struct repairs *repairs, const char *typed)
{
    char address[PCI_ADDRESS_SIZE];

    if (streq_nocase(typed, REPAIRED_ALL)) {
        strvec_push(&repairs->targets, REPAIRED_ALL);
    } else if (streq_nocase(typed, REPAIRED_HOST)) {
        strvec_push(&repairs->targets, REPAIRED_HOST);
    } else if (!pci_address_parse(typed, address)) {
        return "it takes a PCI address such as 0000:3b:00.0, or host, or all";
    } else if (!is_known_address(repairs->host, address)) {
        return "no GPU, NVSwitch or fault has this address; cuprobe --cards lists the GPUs";
    } else {
        strvec_push(&repairs->targets, arena_printf("%s", address));
    }
    return NULL;
}

static bool names(const struct host *host, const char *target, const struct event *event)
{
    if (streq(target, REPAIRED_ALL))
        return true;
    if (streq(target, REPAIRED_HOST))
        return !event->address;
    return streq(target, present_address(host, event));
}

/* Besides its faults, a repair lifts what the log says of why a card did not start. */
static bool is_to_be_cleared(const struct host *host, const struct event *event)
{
    if (!event_stands(host, event))
        return is_remembered(event) && awaits_its_card(event);
    if (action_of(event))
        return true;
    return event->address && !event_is(event, EVENT_xid) && !event_is(event, EVENT_serial);
}

static void list_cleared(const struct repairs *repairs, struct strvec *lines)
{
    const struct host *host = repairs->host;

    for (size_t i = 0; i < host->event_count; i++) {
        const struct event *event = host->events[i];
        bool is_named = false;

        for (size_t j = 0; j < repairs->targets.count; j++)
            is_named |= names(host, repairs->targets.at[j], event);
        if (is_named && is_to_be_cleared(host, event))
            strvec_push(lines,
                        arena_printf("%s: cleared %s", or_else(event->address, REPAIRED_HOST),
                                     event_text(event)));
    }
}

static void apply_repairs(struct fault_record *record, const void *argument)
{
    const struct repairs *repairs = argument;
    struct event entry = repairs->entry;

    for (size_t i = 0; i < repairs->targets.count; i++) {
        entry.address = repairs->targets.at[i];
        for (size_t j = record->faults.count; j--;)
            if (names(repairs->host, entry.address, &record->faults.at[j]))
                entries_remove(&record->faults, j);
        record_add_repair(record, entry);
    }
}

static int store_repairs(const struct live *live, const void *argument)
{
    struct repairs repairs = *(const struct repairs *)argument;

    repairs.entry = blank_event;
    repairs.entry.found = utc_text(time(NULL));
    repairs.entry.boot = read_boot_id();
    place_at_log_end(&repairs.entry, !live->sysroot);
    return record_update(live->record_path, apply_repairs, &repairs);
}

static int only_check_rights(const struct live *live, const void *argument)
{
    (void)argument;
    return record_access(live->record_path);
}

static const char *why_no_record(const struct live *live, struct strvec targets)
{
    const char *why = live->sysroot ? "--sysroot is given, and CUPROBE_STATE_DIR names no folder"
                                    : "CUPROBE_STATE_DIR is empty";

    return arena_printf("there is no record of faults, because %s. To clear a fault of the kernel "
                        "log, run as root: echo 'cuprobe: repaired %s' > /dev/kmsg",
                        why, targets.count == 1 ? targets.at[0] : "ADDRESS");
}

const char *record_repairs(struct live live, struct strvec targets, struct strvec *lines)
{
    live.query = (struct query){.fetch = FETCH_BUS | FETCH_LOG};
    live.of_cards = true;

    const struct host *host = settle_faults(live_snapshot(&live));
    struct repairs repairs = {.host = host};

    if (host->log_error == UNKNOWN)
        return "nothing was cleared, because /sys, the kernel log or the record did not answer";
    for (size_t i = 0; i < targets.count; i++)
        for (char **item = split(targets.at[i], ','); *item; item++) {
            const char *error = add_target(&repairs, trimmed(*item));

            if (error)
                return arena_printf("--repaired '%s': %s", shorten(*item, 80), error);
        }
    if (!live.record_path)
        return why_no_record(&live, repairs.targets);
    list_cleared(&repairs, lines);

    /* A closed log may hold faults all the same, and writing mends a damaged record. */
    bool must_write = lines->count || host->log_error || host->record_problem;
    const char *error =
        run_record_writer(must_write ? store_repairs : only_check_rights, &live, &repairs);
    if (error)
        return arena_printf("nothing was cleared, because the record of faults cannot be written: "
                            "%s%s",
                            error, geteuid() ? ". Run it as root" : "");
    if (!lines->count)
        strvec_push(lines, arena_printf("%s: no fault was known, so there was none to clear",
                                        strvec_join(repairs.targets, ", ")));
    return NULL;
}
