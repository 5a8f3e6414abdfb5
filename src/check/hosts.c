/*
 * Gives each host of the input an empty verdict and a label, and adds one for each host that
 * --hosts expects in vain. Names are matched loosely, since a launcher, a host and a file may each
 * have the short or the long form of one name.
 */
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/map.h"
#include "base/str.h"
#include "check/check.h"

/* The snapshots that came under one name. */
struct answers {
    const struct host *last;
    size_t spare_machines; /* that have not yet been taken for an expected host */
};

struct answer_index {
    struct map by_name; /* to struct answers */
    struct map short_names;
};

static const char *short_name(const char *name)
{
    /* An IP address has no short form. */
    if (is_version(name))
        return name;
    return arena_strndup(name, strcspn(name, "."));
}

/* A second snapshot under one name is of another machine only if it shows another GPU. */
static bool is_other_machine(const struct host *last, const struct host *host)
{
    if (!last->gpu_count || !host->gpu_count || !last->gpus[0]->uuid)
        return false;
    return !streq(last->gpus[0]->uuid, host->gpus[0]->uuid);
}

static void add_answer(struct answer_index *index, const char *name, const struct host *host)
{
    void **slot = map_slot(&index->by_name, name, strlen(name));
    struct answers *answers = *slot;

    if (!answers)
        answers = *slot = NEW(struct answers, 1);
    if (!answers->last || is_other_machine(answers->last, host))
        answers->spare_machines++;
    answers->last = host;
    map_add(&index->short_names, short_name(name));
}

/* Returns whether a host has answered for the expected name. */
static bool take_answer(struct answer_index *index, const char *name)
{
    /* gpu7.example.org or gpu7.txt answers for gpu7. */
    if (map_has(&index->by_name, name) || map_has(&index->short_names, name))
        return true;

    /* gpu7 answers for gpu7.example.org, but then not for gpu7.example.com as well. */
    const char *stem = short_name(name);
    struct answers *answers = map_get(&index->by_name, stem, strlen(stem));
    if (!answers || !answers->spare_machines)
        return false;
    answers->spare_machines--;
    return true;
}

static struct strvec missing_names(const struct fleet *fleet, struct strvec expected)
{
    struct answer_index index = {0};
    struct map seen = {0};
    struct strvec missing = {0};

    if (!expected.count)
        return missing;
    for (size_t i = 0; i < fleet->count; i++) {
        const struct host *host = fleet->hosts[i];

        add_answer(&index, host->name, host);
        if (host->report_prefix)
            add_answer(&index, host->report_prefix, host);
    }
    for (size_t i = 0; i < expected.count; i++) {
        bool is_repeat = !map_add(&seen, expected.at[i]);

        if (!is_repeat && !take_answer(&index, expected.at[i]))
            strvec_push(&missing, expected.at[i]);
    }
    return missing;
}

static int verdict_order(const void *a, const void *b)
{
    const struct verdict *const *left = a, *const *right = b;

    return host_order((*left)->host, (*right)->host);
}

static bool have_same_name(const struct verdict *a, const struct verdict *b)
{
    return streq(a->host->name, b->host->name);
}

/* Snapshots that share a name are numbered from the oldest, as in gpu7#2. */
static void label_hosts(struct verdict **sorted, size_t count)
{
    size_t number = 0;

    for (size_t i = 0; i < count; i++) {
        const char *name = sorted[i]->host->name;
        bool follows_one = i > 0 && have_same_name(sorted[i], sorted[i - 1]);
        bool precedes_one = i + 1 < count && have_same_name(sorted[i], sorted[i + 1]);

        number = follows_one ? number + 1 : 1;
        if (follows_one || precedes_one)
            sorted[i]->label = arena_printf("%s#%zu", name, number);
        else
            sorted[i]->label = name;
    }
}

static struct verdict *add_verdict(struct verdicts *verdicts, const struct host *host)
{
    struct verdict *verdict = &verdicts->hosts[verdicts->count];

    verdict->host = host;
    verdict->self = (struct subject){.verdict = verdict, .host = host};
    verdicts->sorted[verdicts->count++] = verdict;
    return verdict;
}

struct verdicts check_expected_hosts(const struct fleet *fleet, struct strvec expected)
{
    struct strvec missing = missing_names(fleet, expected);
    size_t count = fleet->count + missing.count;
    struct verdicts verdicts = {.hosts = NEW(struct verdict, count),
                                .sorted = NEW(struct verdict *, count)};

    for (size_t i = 0; i < fleet->count; i++)
        add_verdict(&verdicts, fleet->hosts[i]);
    for (size_t i = 0; i < missing.count; i++)
        add_verdict(&verdicts, host_new(missing.at[i], "0"))->missing = true;
    qsort(verdicts.sorted, count, sizeof(struct verdict *), verdict_order);
    label_hosts(verdicts.sorted, count);
    return verdicts;
}
