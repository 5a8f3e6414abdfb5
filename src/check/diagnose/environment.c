/* What CUDA makes of its environment variables. */
#include <string.h>

#include "base/str.h"
#include "check/diagnose/explain.h"

/* Like the driver, this skips space before an index and ignores whatever follows it. */
static int64_t leading_index(const char *item)
{
    int64_t index;

    item = skip_spaces(item);
    skip_prefix(&item, "+");
    return parse_integer(&item, &index) ? index : UNKNOWN;
}

/* The GPUs that the process could see, or 0 if that is not known. A container has fewer nodes. */
static size_t reachable_gpus(const struct host *host)
{
    struct card_tally cards = count_cards(host);
    size_t open = count_devnodes(host).open;

    if (host->sysinfo_cut == 1)
        return 0;
    return open ? open : cards.listed ? cards.listed : cards.gpus;
}

/* Only a complete list of UUIDs can show that one is absent. The module has ? for one unread. */
static bool uuid_is_absent(const struct host *host, const char *prefix)
{
    size_t known = 0;

    for (size_t i = 0; i < host->card_count; i++) {
        const char *uuid = host->cards[i]->uuid;

        if (uuid && (strchr(uuid, '?') || find_nocase(uuid, prefix) == uuid))
            return false;
        known += uuid != NULL;
    }
    return host->sysinfo_cut != 1 && known && known == count_cards(host).listed;
}

/* The driver stops at the first item that names no GPU, so the first item decides. */
const char *environment_hides_all(const struct host *host)
{
    const char *list = host->CUDA_VISIBLE_DEVICES;

    if (!list)
        return NULL;
    if (!*list)
        return "CUDA_VISIBLE_DEVICES is set and empty, which hides every GPU";

    const char *first = trimmed(*split(list, ','));
    int64_t index = leading_index(first);
    if (starts_with(first, "MIG-"))
        return NULL;
    if (starts_with(first, "GPU-")
            ? !uuid_is_absent(host, first)
            : index >= 0 && (!reachable_gpus(host) || index < (int64_t)reachable_gpus(host)))
        return NULL;
    return arena_printf(
        "CUDA_VISIBLE_DEVICES starts with '%s', which is not a GPU here, so all GPUs are hidden",
        first);
}

const char *environment_mistake(const struct host *host)
{
    const char *order = host->CUDA_DEVICE_ORDER;
    char **items = split(or_else(host->CUDA_VISIBLE_DEVICES, ""), ',');

    if (order && !streq(order, "FASTEST_FIRST") && !streq(order, "PCI_BUS_ID"))
        return arena_printf(
            "CUDA_DEVICE_ORDER is '%s', which is neither FASTEST_FIRST nor PCI_BUS_ID", order);
    for (size_t i = 0; items[i] && i <= MAX_GPUS; i++) {
        int64_t index = leading_index(items[i]);

        if (index < 0 && !starts_with(items[i], "GPU-") && !starts_with(items[i], "MIG-"))
            break;
        for (size_t j = 0; j < i; j++)
            if (index >= 0 ? index == leading_index(items[j]) : streq(items[i], items[j]))
                return arena_printf("CUDA_VISIBLE_DEVICES names GPU %s twice", items[i]);
    }
    return NULL;
}
