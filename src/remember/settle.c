/*
 * Whether a remembered fault still stands, as far as the kernel log cannot tell. These lift one:
 *
 *     a logged fault that needs a reset or a reboot   a restart, with the card on the bus
 *     an error, a hang or a wrong copy in a test      a restart, or a pass of that test
 *     one that needs a repair, or a wrong result      only another card in its place
 *
 * A fault follows its card's UUID, since people swap cards to find the bad one. Where either UUID
 * is unknown, the address decides.
 */
#include "base/arena.h"
#include "base/str.h"
#include "model/card.h"
#include "model/derive.h"
#include "model/stages.h"
#include "remember/remember.h"

const char *uuid_at(const struct host *host, const char *address)
{
    for (size_t i = 0; i < host->card_count; i++)
        if (streq(host->cards[i]->address, address) && is_whole_uuid(card_uuid(host->cards[i])))
            return card_uuid(host->cards[i]);
    for (size_t i = 0; i < host->gpu_count; i++)
        if (streq(host->gpus[i]->pci_address, address))
            return gpu_physical_uuid(host->gpus[i]);
    return NULL;
}

static const char *address_of(const struct host *host, const char *uuid)
{
    for (size_t i = 0; i < host->card_count; i++)
        if (streq_nocase(uuid_at(host, host->cards[i]->address), uuid))
            return host->cards[i]->address;
    for (size_t i = 0; i < host->gpu_count; i++)
        if (streq_nocase(uuid_at(host, host->gpus[i]->pci_address), uuid))
            return host->gpus[i]->pci_address;
    return NULL;
}

const char *present_address(const struct host *host, const struct event *fault)
{
    const char *there = uuid_at(host, fault->address);

    if (!fault->uuid || streq_nocase(there, fault->uuid))
        return fault->address;
    if (address_of(host, fault->uuid))
        return address_of(host, fault->uuid);
    if (there || fault->displaced == 1)
        return NULL;
    return fault->address;
}

static bool is_on_the_bus(const struct host *host, const char *address)
{
    for (size_t i = 0; i < host->card_count; i++)
        if (streq(host->cards[i]->address, address))
            return true;
    for (size_t i = 0; i < host->gpu_count; i++)
        if (streq(host->gpus[i]->pci_address, address))
            return true;
    return false;
}

/* A wrong copy calls for a repair too, but perhaps of the host, so it does not follow the card. */
static bool is_lasting(const struct event *fault)
{
    return action_of(fault) == ACTION_REPAIR && !event_is(fault, EVENT_wrong_copy);
}

static bool restart_lifts(const struct host *host, const struct event *fault)
{
    if (!fault->boot || !host->boot_id || streq(fault->boot, host->boot_id) || is_lasting(fault))
        return false;
    /* After a restart a dead card is simply absent. */
    return is_test_fault(fault) || !fault->address || is_on_the_bus(host, fault->address);
}

/* What a test left out may be just what had failed. */
static bool passed_in_full(const struct gpu *gpu, enum stage stage)
{
    if (!stage_passed(gpu, stage))
        return false;
    if (stage == STAGE_MEASURE)
        return gpu->measure_uncompiled != 1;
    if (stage == STAGE_SMTEST || stage == STAGE_BURN)
        return !gpu->smtest_uncompiled && !gpu->smtest_unallocated;
    return true;
}

bool has_passed_since(const struct host *host, const struct event *fault)
{
    const char *address = present_address(host, fault);
    enum stage stage = stage_named(fault->test);
    bool has_passed = false;

    if (!stage || is_lasting(fault))
        return false;
    for (size_t i = 0; i < host->gpu_count; i++) {
        const struct gpu *gpu = host->gpus[i];

        if (!streq_or_absent(gpu->pci_address, address))
            continue;
        /* One MIG instance says nothing of another. The whole GPU has them all. */
        if (fault->instance && gpu_is_mig(gpu) == 1 && !streq(gpu->uuid, fault->instance))
            continue;
        if (!passed_in_full(gpu, stage))
            return false;
        has_passed = true;
    }
    return has_passed;
}

bool awaits_its_card(const struct event *fault)
{
    return streq(fault->lifted, LIFTED_REPLACED) && is_lasting(fault);
}

static void settle(const struct host *host, struct event *fault)
{
    const char *address = present_address(host, fault);

    if (fault->address && !address) {
        fault->lifted = LIFTED_REPLACED;
        return;
    }
    fault->address = address;
    if (restart_lifts(host, fault))
        fault->lifted = LIFTED_RESTARTED;
    else if (has_passed_since(host, fault))
        fault->lifted = LIFTED_PASSED;
}

struct host *settle_faults(const struct host *host)
{
    struct host *settled = CLONE(*host);

    settled->events = NEW(struct event *, host->event_count);
    for (size_t i = 0; i < host->event_count; i++) {
        struct event *event = CLONE(*host->events[i]);

        /* A line that is still in the log has a UUID if the record knows its card. */
        if ((is_remembered(event) || event->uuid) && event_stands(host, event))
            settle(host, event);
        settled->events[i] = event;
    }
    return settled;
}
