/* Which hosts answered twice, and which never did. */
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/map.h"
#include "base/str.h"
#include "check/check.h"

static int verdict_order(const void *a, const void *b)
{
    return host_order((*(struct verdict *const *)a)->host, (*(struct verdict *const *)b)->host);
}

/* Snapshots of one name are numbered from the oldest. */
static void label_hosts(struct verdict **sorted, size_t count)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        const char *name = sorted[first]->host->name;

        while (end < count && streq(sorted[end]->host->name, name))
            end++;
        for (size_t i = first; i < end; i++)
            sorted[i]->label =
                end - first == 1 ? name : arena_printf("%s#%zu", name, i - first + 1);
    }
}

/* An address has no short form. */
static size_t short_length(const char *name)
{
    return is_version(name) ? strlen(name) : strcspn(name, ".");
}

/* The answers that came under one name, or under one short name. */
struct answers {
    const struct host *last;
    size_t machines; /* that are not yet taken for an expected host */
};

static void add_answer(struct map *map, const char *name, size_t length, const struct host *host)
{
    void **slot = map_slot(map, name, length);
    struct answers *answers = *slot ? *slot : (*slot = NEW(struct answers, 1));
    const struct host *last = answers->last;

    /* A second snapshot is of another machine only if it shows other GPUs. */
    answers->machines += !last || (last->gpu_count && host->gpu_count && last->gpus[0]->uuid &&
                                   !streq(last->gpus[0]->uuid, host->gpus[0]->uuid));
    answers->last = host;
}

/*
 * gpu7.example.org or gpu7.txt answers for gpu7. And gpu7 answers for gpu7.example.org, but then
 * not for gpu7.example.com as well.
 */
static struct strvec missing_names(const struct fleet *fleet, struct strvec expected)
{
    struct map names = {0}, stems = {0}, seen = {0};
    struct strvec missing = {0};

    for (size_t i = 0; i < fleet->count && expected.count; i++) {
        const struct host *host = fleet->hosts[i];

        for (const char **name = (const char *[]){host->name, host->report_prefix, NULL}; *name;
             name++) {
            add_answer(&names, *name, strlen(*name), host);
            add_answer(&stems, *name, short_length(*name), host);
        }
    }
    for (size_t i = 0; i < expected.count; i++) {
        const char *name = expected.at[i];
        struct answers *by_stem = map_get(&names, name, short_length(name));
        void **repeated = map_slot(&seen, name, strlen(name));

        if (*repeated || map_get(&names, name, strlen(name)) || map_get(&stems, name, strlen(name)))
            continue;
        *repeated = &seen;
        if (by_stem && by_stem->machines)
            by_stem->machines--;
        else
            strvec_push(&missing, name);
    }
    return missing;
}

struct verdicts check_expected_hosts(const struct fleet *fleet, struct strvec expected)
{
    struct strvec missing = missing_names(fleet, expected);
    size_t count = fleet->count + missing.count;
    struct verdicts verdicts = {.hosts = NEW(struct verdict, count),
                                .sorted = NEW(struct verdict *, count),
                                .count = count};

    for (size_t i = 0; i < count; i++) {
        struct verdict *verdict = verdicts.sorted[i] = &verdicts.hosts[i];

        verdict->missing = i >= fleet->count;
        verdict->host =
            verdict->missing ? host_new(missing.at[i - fleet->count], "0") : fleet->hosts[i];
        verdict->self = (struct subject){.verdict = verdict, .host = verdict->host};
    }
    qsort(verdicts.sorted, count, sizeof(struct verdict *), verdict_order);
    label_hosts(verdicts.sorted, count);
    return verdicts;
}
