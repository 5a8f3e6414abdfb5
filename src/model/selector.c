#include "model/selector.h"

#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/pci.h"
#include "base/str.h"
#include "model/card.h"

static bool is_uuid_prefix(const char *text)
{
    return (skip_prefix_nocase(&text, "GPU-") || skip_prefix_nocase(&text, "MIG-")) && *text &&
           !text[strspn(text, "0123456789abcdefABCDEF-")];
}

static bool parse(const char *typed, struct selector *selector)
{
    const char *minor = typed;
    char address[PCI_ADDRESS_SIZE];

    if (is_uuid_prefix(typed))
        *selector = (struct selector){BY_UUID, typed, typed, 0};
    else if (pci_address_parse(typed, address))
        *selector = (struct selector){BY_ADDRESS, typed, arena_printf("%s", address), 0};
    else if (skip_prefix(&minor, "/dev/nvidia"))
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
            return arena_printf(
                "'%s' is not an index, a UUID (GPU-...), a PCI address (0000:3b:00.0) or "
                "a device file (/dev/nvidia0)",
                *item);
        PUSH(selectors->at, selectors->count) = selector;
    }
    return NULL;
}

void query_add_selectors(struct query *query, struct selectors selectors, bool whole_host)
{
    static const unsigned fetch[] = {
        [BY_INDEX] = 0,
        [BY_UUID] = FETCH_UUID | FETCH_NAME,
        [BY_ADDRESS] = FETCH_ADDRESS,
        [BY_DEVICE_FILE] = FETCH_ADDRESS | FETCH_BUS,
    };

    for (size_t i = 0; i < selectors.count; i++) {
        query->fetch |= FETCH_CUDA | fetch[selectors.at[i].kind];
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

/* The UUID that starts with the prefix, or NULL. A MIG instance answers to its GPU's too. */
static const char *matching_uuid(const struct subject *subject, const char *prefix)
{
    const char *physical = subject->gpu ? subject->gpu->physical_uuid : NULL;
    const char *uuids[] = {subject_uuid(subject),
                           physical ? arena_printf("GPU-%s", physical) : NULL};

    for (size_t i = 0; i < COUNT(uuids); i++)
        if (uuids[i] && find_nocase(uuids[i], prefix) == uuids[i])
            return uuids[i];
    return NULL;
}

static bool matches(const struct selector *selector, const struct subject *subject)
{
    switch (selector->kind) {
    case BY_UUID:
        return matching_uuid(subject, selector->text);
    case BY_ADDRESS:
        return streq(subject_address(subject), selector->text);
    case BY_DEVICE_FILE:
        return subject->card->minor == selector->number;
    default:
        return subject->index == selector->number;
    }
}

static const char *apply(const struct selector *selector, struct subjects all, bool *taken,
                         struct subjects *chosen)
{
    const struct subject *found = NULL;

    for (size_t i = 0; i < all.count; i++) {
        const struct subject *subject = &all.at[i];

        if (!matches(selector, subject))
            continue;
        if (found && selector->kind == BY_UUID &&
            !streq(matching_uuid(found, selector->text), matching_uuid(subject, selector->text)))
            return arena_printf("'%s' starts the UUID of both GPU %d and GPU %d", selector->typed,
                                found->index, subject->index);
        found = subject;
        if (!taken[i])
            chosen->at[chosen->count++] = *subject;
        taken[i] = true;
    }
    return found ? NULL
                 : arena_printf("no GPU matches '%s'; %s sees %s", selector->typed,
                                all.count && !all.at->gpu ? "the kernel" : "CUDA",
                                plural(all.count, "GPU"));
}

struct subjects list_gpus(const struct host *host)
{
    struct subjects all = {NEW(struct subject, host->gpu_count), 0};

    for (size_t i = 0; i < host->gpu_count; i++) {
        const struct gpu *gpu = host->gpus[i];

        if (gpu->present)
            all.at[all.count++] =
                (struct subject){NULL, host, gpu, gpu_card(host, gpu), gpu->index};
    }
    return all;
}

static int address_order(const void *left, const void *right)
{
    const char *a = ((const struct subject *)left)->card->address,
               *b = ((const struct subject *)right)->card->address;

    return strlen(a) != strlen(b) ? ORDER(strlen(a), strlen(b)) : strcmp(a, b);
}

struct subjects list_cards(const struct host *host)
{
    struct subjects all = {NEW(struct subject, host->card_count), 0};

    for (size_t i = 0; i < host->card_count && all.count < MAX_GPUS; i++)
        if (card_is_physical_gpu(host->cards[i]))
            all.at[all.count++] = (struct subject){.host = host, .card = host->cards[i]};
    qsort(all.at, all.count, sizeof *all.at, address_order);
    for (size_t i = 0; i < all.count; i++)
        all.at[i].index = (int)i;
    return all;
}

const char *select_from(struct subjects all, struct selectors selectors, struct subjects *chosen)
{
    bool taken[MAX_GPUS] = {0};
    const char *error = NULL;

    *chosen = selectors.count ? (struct subjects){NEW(struct subject, all.count), 0} : all;
    for (size_t i = 0; i < selectors.count && !error; i++)
        error = apply(&selectors.at[i], all, taken, chosen);
    if (error)
        chosen->count = 0;
    return error;
}
