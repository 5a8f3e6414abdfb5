/* Who answered: hosts that did so twice, and hosts that never did. */
#include <string.h>

#include "base/arena.h"
#include "base/map.h"
#include "base/text.h"
#include "check/check.h"
#include "model/problem.h"

/* Snapshots of one name are numbered from the oldest. */
static void label_hosts(const struct fleet *fleet)
{
    struct host **sorted = hosts_in_order(fleet);

    for (size_t first = 0, end = 0; first < fleet->count; first = end) {
        while (end < fleet->count && equal(sorted[end]->name, sorted[first]->name))
            end++;
        for (size_t i = first; i < end; i++)
            sorted[i]->label = end - first == 1 ? sorted[i]->name
                                                : format("%s#%zu", sorted[i]->name, i - first + 1);
    }
}

/* An address has no short form. */
static size_t short_length(const char *name)
{
    return is_version(name) ? strlen(name) : strcspn(name, ".");
}

/* gpu7 answers for gpu7.example.org, and gpu7.example.org or gpu7.txt for gpu7. */
static void add_silent_hosts(struct fleet *fleet, struct texts expected)
{
    struct map names = {0}, stems = {0};

    for (size_t i = 0; i < fleet->count; i++) {
        const char *name = fleet->hosts[i]->name;

        *map_slot(&names, name, strlen(name)) = fleet;
        *map_slot(&stems, name, short_length(name)) = fleet;
    }
    for (size_t i = 0; i < expected.count; i++) {
        const char *name = expected.at[i];

        if (map_get(&names, name, strlen(name)) || map_get(&names, name, short_length(name)) ||
            map_get(&stems, name, strlen(name)))
            continue;

        struct host *host = PUSH(fleet->hosts, fleet->count) = host_new(name, "0");
        *map_slot(&stems, name, strlen(name)) = fleet;
        host->silent = true;
        problem_add(&host->problems,
                    (struct problem){.cause = "hosts-missing",
                                     .status = STATUS_CHECK_FAILED,
                                     .message = "no answer came",
                                     .fix = "See what the launcher said of it. A host that goes by "
                                            "another name there needs --hostname."});
    }
}

void call_roll(struct fleet *fleet, struct texts expected)
{
    if (expected.count)
        add_silent_hosts(fleet, expected);
    label_hosts(fleet);
}
