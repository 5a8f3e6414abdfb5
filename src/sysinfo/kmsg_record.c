/* Puts the entries of the record of faults among the lines of the log. */
#include <stdio.h>

#include "base/arena.h"
#include "base/str.h"
#include "sysinfo/kmsg.h"

static void add_fault(struct kmsg *log, const struct event *entry, bool is_of_earlier_boot)
{
    struct kmsg_event event = {.kind = event_kind_of(entry),
                               .minor = UNKNOWN,
                               .code = entry->code,
                               .position = {entry->sequence, entry->microseconds},
                               .remembered = CLONE(*entry),
                               .is_of_earlier_boot = is_of_earlier_boot,
                               .uuid = entry->uuid};

    snprintf(event.address, sizeof event.address, "%s", or_else(entry->address, ""));
    snprintf(event.detail, sizeof event.detail, "%s", or_else(entry->detail, ""));
    event_list_add(&log->events, event);
}

void kmsg_start_from_record(struct kmsg *log, struct fault_record record, const char *boot)
{
    struct fault_record *waiting = &log->waiting;

    for (size_t i = 0; i < record.faults.count; i++) {
        const struct event *fault = &record.faults.at[i];

        if (streq_or_absent(fault->boot, boot))
            PUSH(waiting->faults.at, waiting->faults.count) = *fault;
        else
            add_fault(log, fault, true);
    }
    for (size_t i = 0; i < record.repairs.count; i++)
        if (streq_or_absent(record.repairs.at[i].boot, boot))
            PUSH(waiting->repairs.at, waiting->repairs.count) = record.repairs.at[i];
}

/* Takes out the first entry that comes before this position, and returns it; or NULL. */
static const struct event *take_due(struct entries *entries, struct position position)
{
    for (size_t i = 0; i < entries->count; i++) {
        if (!comes_after(position.sequence, position.microseconds, &entries->at[i]))
            continue;

        const struct event *entry = CLONE(entries->at[i]);
        entries_remove(entries, i);
        return entry;
    }
    return NULL;
}

static void add_entries_before(struct kmsg *log, struct position position)
{
    const struct event *entry;

    while ((entry = take_due(&log->waiting.repairs, position)))
        kmsg_apply_repair(log, entry->address, true);
    while ((entry = take_due(&log->waiting.faults, position)))
        add_fault(log, entry, false);
}

void kmsg_add_due_entries(struct kmsg *log)
{
    add_entries_before(log, log->position);
}

void kmsg_add_last_entries(struct kmsg *log)
{
    add_entries_before(log, (struct position){INT64_MAX, INT64_MAX});
}
