/* Adds to a record, which holds each fault once and never outgrows its limit. */
#include <string.h>

#include "base/arena.h"
#include "base/str.h"
#include "record/record.h"

static bool is_same_card(const struct event *a, const struct event *b)
{
    if (a->uuid && b->uuid)
        return streq_nocase(a->uuid, b->uuid);
    if (a->displaced == 1 || b->displaced == 1)
        return false;
    return streq_or_absent(a->address, b->address);
}

bool is_same_fault(const struct event *a, const struct event *b)
{
    if (!streq(a->kind, b->kind) || a->code != b->code || !is_same_card(a, b))
        return false;
    if (is_test_fault(a))
        return streq(a->test, b->test) && streq_or_absent(a->instance, b->instance);
    /* The words of an Xid decide its action, and what lifts it. */
    return !event_is(a, EVENT_xid) || streq_or_absent(a->detail, b->detail);
}

void entries_remove(struct entries *entries, size_t index)
{
    entries->count--;
    memmove(&entries->at[index], &entries->at[index + 1],
            (entries->count - index) * sizeof *entries->at);
}

/* Whether the card would fail as gravely without this one of its faults. */
static bool is_redundant(struct entries faults, const struct event *fault)
{
    for (size_t i = 0; i < faults.count; i++) {
        const struct event *other = &faults.at[i];

        if (other != fault && is_same_card(other, fault) && action_of(other) >= action_of(fault))
            return true;
    }
    return false;
}

static bool is_more_dispensable(struct entries faults, const struct event *a, const struct event *b)
{
    if (is_redundant(faults, a) != is_redundant(faults, b))
        return is_redundant(faults, a);
    return action_of(a) < action_of(b);
}

/* Among several that are alike, this returns the oldest. */
static size_t most_dispensable(struct entries faults)
{
    size_t found = 0;

    for (size_t i = 1; i < faults.count; i++)
        if (is_more_dispensable(faults, &faults.at[i], &faults.at[found]))
            found = i;
    return found;
}

static bool is_found_later(const struct event *a, const struct event *b)
{
    return !streq_or_absent(a->boot, b->boot) || a->sequence > b->sequence ||
           a->microseconds > b->microseconds;
}

/* A check may have read the log just before another process recorded the repair. */
static bool was_repaired_since(const struct fault_record *record, const struct event *fault)
{
    if (is_test_fault(fault))
        return false;
    for (size_t i = 0; i < record->repairs.count; i++) {
        const struct event *repair = &record->repairs.at[i];
        bool names_it = streq(repair->address, REPAIRED_ALL) ||
                        streq(repair->address, or_else(fault->address, REPAIRED_HOST));

        if (names_it && streq_or_absent(repair->boot, fault->boot) &&
            !comes_after(fault->sequence, fault->microseconds, repair))
            return true;
    }
    return false;
}

/* Returns the index of the record's entry for that fault, or the count if it has none. */
static size_t find_entry(struct entries faults, const struct event *fault)
{
    for (size_t i = 0; i < faults.count; i++)
        if (is_same_fault(&faults.at[i], fault))
            return i;
    return faults.count;
}

static bool adds_to(const struct event *old, const struct event *fault)
{
    return is_found_later(fault, old) || (fault->uuid && !old->uuid);
}

static void inherit(struct event *fault, const struct event *old)
{
    /* A card that has left the bus may no longer give its UUID. */
    if (!fault->uuid && streq_or_absent(old->boot, fault->boot))
        fault->uuid = old->uuid;
    /* A test that fails at every check has been failing since the first. */
    if (is_test_fault(fault))
        fault->found = old->found;
}

bool record_add_fault(struct fault_record *record, struct event fault)
{
    struct entries *faults = &record->faults;
    size_t index = find_entry(*faults, &fault);

    if (was_repaired_since(record, &fault))
        return false;
    if (index < faults->count) {
        if (!adds_to(&faults->at[index], &fault))
            return false;
        inherit(&fault, &faults->at[index]);
        entries_remove(faults, index);
    }
    PUSH(faults->at, faults->count) = fault;
    if (faults->count > MAX_RECORD_ENTRIES)
        entries_remove(faults, most_dispensable(*faults));
    return true;
}

void record_add_repair(struct fault_record *record, struct event repair)
{
    struct entries *repairs = &record->repairs;

    for (size_t i = repairs->count; i--;) {
        const struct event *old = &repairs->at[i];

        if (!streq_or_absent(old->boot, repair.boot) || streq(old->address, repair.address) ||
            streq(repair.address, REPAIRED_ALL))
            entries_remove(repairs, i);
    }
    PUSH(repairs->at, repairs->count) = repair;
    if (repairs->count > MAX_RECORD_ENTRIES)
        entries_remove(repairs, 0);
}
