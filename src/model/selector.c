#include "model/selector.h"

#include <string.h>

#include "base/arena.h"
#include "base/pci.h"
#include "base/text.h"
#include "model/derive.h"
#include "model/machine.h"

static bool is_uuid_prefix(const char *text)
{
    return (take_any_case(&text, "GPU-") || take_any_case(&text, "MIG-")) && *text &&
           !text[strspn(text, "0123456789abcdefABCDEF-")];
}

static bool parse(const char *typed, struct selector *selector)
{
    const char *minor = typed;
    char address[PCI_ADDRESS_SIZE];

    if (is_uuid_prefix(typed))
        *selector = (struct selector){BY_UUID, typed, typed, 0};
    else if (pci_address_parse(typed, address))
        *selector = (struct selector){BY_ADDRESS, typed, format("%s", address), 0};
    else if (take(&minor, "/dev/nvidia"))
        *selector = (struct selector){BY_DEVICE_FILE, typed, NULL, to_integer(minor)};
    else
        *selector = (struct selector){BY_INDEX, typed, NULL, to_integer(typed)};
    return selector->number >= 0;
}

const char *selectors_parse(const char *list, struct selectors *selectors)
{
    for (char **item = split(list, ','); *item; item++) {
        struct selector selector;

        if (!parse(trimmed(*item), &selector))
            return format("'%s' is not an index, a UUID (GPU-...), a PCI address (0000:3b:00.0) or "
                          "a device file (/dev/nvidia0)",
                          *item);
        PUSH(selectors->at, selectors->count) = selector;
    }
    return NULL;
}

void query_add_selectors(struct query *query, struct selectors selectors, bool whole_host)
{
    static const unsigned needs[] = {
        [BY_INDEX] = 0,
        [BY_UUID] = NEED_UUID | NEED_NAME,
        [BY_ADDRESS] = NEED_ADDRESS,
        [BY_DEVICE_FILE] = NEED_ADDRESS | NEED_BUS,
    };

    for (size_t i = 0; i < selectors.count; i++) {
        query->needs |= NEED_CUDA | needs[selectors.at[i].kind];
        whole_host |= selectors.at[i].kind != BY_INDEX;
    }
    if (whole_host || !selectors.count)
        return;
    for (size_t index = 0; index < MAX_GPUS; index++)
        query->skipped_gpus[index] = true;
    for (size_t i = 0; i < selectors.count; i++)
        if (selectors.at[i].number < MAX_GPUS)
            query->skipped_gpus[selectors.at[i].number] = false;
}

/* The GPU's UUID that starts with the prefix, or NULL. A MIG instance answers to its GPU's too. */
static const char *matching_uuid(const struct gpu *gpu, const char *prefix)
{
    const char *uuids[] = {gpu_uuid(gpu),
                           gpu->physical_uuid ? format("GPU-%s", gpu->physical_uuid) : NULL};

    for (size_t i = 0; i < COUNT(uuids); i++)
        if (uuids[i] && find_any_case(uuids[i], prefix) == uuids[i])
            return uuids[i];
    return NULL;
}

static bool matches(const struct selector *selector, const struct host *host, const struct gpu *gpu)
{
    switch (selector->kind) {
    case BY_UUID:
        return matching_uuid(gpu, selector->text);
    case BY_ADDRESS:
        return equal(gpu->pci_address, selector->text);
    case BY_DEVICE_FILE:
        return gpu_card(host, gpu)->minor == selector->number;
    default:
        return gpu->index == selector->number;
    }
}

static const char *apply(const struct selector *selector, struct host *host, bool *taken)
{
    const struct gpu *found = NULL;

    for (size_t i = 0; i < host->gpu_count; i++) {
        const struct gpu *gpu = host->gpus[i];

        if (!gpu->present || !matches(selector, host, gpu))
            continue;
        if (found && selector->kind == BY_UUID &&
            !equal(matching_uuid(found, selector->text), matching_uuid(gpu, selector->text)))
            return format("'%s' starts the UUID of both GPU %d and GPU %d", selector->typed,
                          found->index, gpu->index);
        found = gpu;
        if (!taken[i])
            host->selected[host->selected_count++] = gpu;
        taken[i] = true;
    }
    return found ? NULL
                 : format("no GPU matches '%s'; CUDA sees %s", selector->typed,
                          plural(host->gpu_count, "GPU"));
}

const char *select_gpus(struct host *host, struct selectors selectors)
{
    bool taken[MAX_GPUS] = {0};
    const char *error = NULL;

    host->selected = NEW(const struct gpu *, host->gpu_count);
    host->selected_count = 0;
    for (size_t i = 0; i < host->gpu_count && !selectors.count; i++)
        if (host->gpus[i]->present)
            host->selected[host->selected_count++] = host->gpus[i];
    for (size_t i = 0; i < selectors.count && !error; i++)
        error = apply(&selectors.at[i], host, taken);
    if (error)
        host->selected_count = 0;
    return error;
}
