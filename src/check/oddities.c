/* Finds the hosts that differ from their peers, field by field. */
#include <string.h>

#include "base/arena.h"
#include "base/hostlist.h"
#include "base/map.h"
#include "check/compare.h"
#include "check/vote.h"
#include "model/lookup.h"

enum { FIELDS_IN_A_NOTE = 4 };

/* The work on one set of members: a group's hosts, or the GPUs of one of its models. */
struct search {
    struct comparison *comparison;
    const struct peer_group *group;
    const struct member *members;
    size_t count;
    struct value *values, *scratch; /* one for each member */
    struct map oddities;
    struct map *lacking; /* from a hostlist to the fields that those hosts do not state */
    struct texts *hostlists;
};

static struct value value_of(const struct field *field, struct member member)
{
    return field_value(field, member.host, member.gpu);
}

/* Reading each member once is far kinder to the cache, and nearly every field proves uniform. */
static bool *find_varying(const struct search *search, struct fields fields)
{
    struct value *first = NEW(struct value, fields.count);
    bool *varies = NEW(bool, fields.count);

    for (size_t f = 0; f < fields.count; f++)
        first[f] = value_of(fields.at[f], search->members[0]);
    for (size_t i = 1; i < search->count; i++)
        for (size_t f = 0; f < fields.count; f++)
            varies[f] =
                varies[f] || !same_value(first[f], value_of(fields.at[f], search->members[i]));
    return varies;
}

static bool has_usual_gpus(const struct search *search, size_t member)
{
    return search->members[member].host->selected_count == search->group->usual_gpus;
}

/*
 * What is usual at each index. That is what is usual overall, unless no host has it there: a slot
 * that is narrower in every host is how they were built. Indexes shift on a host that lacks a GPU.
 */
static void vote_by_index(const struct search *search, const struct field *field,
                          struct vote overall, struct vote by_index[static MAX_GPUS])
{
    size_t hosts[MAX_GPUS] = {0};
    bool has_overall[MAX_GPUS] = {0};

    for (size_t i = 0; i < search->count; i++)
        if (has_usual_gpus(search, i) && is_known(search->values[i])) {
            hosts[search->members[i].gpu->index]++;
            has_overall[search->members[i].gpu->index] |=
                same_value(search->values[i], overall.usual);
        }
    for (int index = 0; index < MAX_GPUS; index++) {
        bool stands_apart = field->traits & TRAIT_POSITIONAL
                                ? hosts[index] > 0
                                : hosts[index] > 1 && !has_overall[index];
        size_t count = 0;

        by_index[index] = overall;
        if (!stands_apart || field->traits & TRAIT_MEASURED)
            continue;
        for (size_t i = 0; i < search->count; i++)
            if (has_usual_gpus(search, i) && search->members[i].gpu->index == index)
                search->scratch[count++] = search->values[i];
        by_index[index] = vote(field, search->scratch, count, search->group->is_one_host);
    }
}

static void record(struct search *search, const struct host *host, struct oddity oddity)
{
    struct comparison *comparison = search->comparison;
    const struct {
        const void *field, *gpus, *usual_text, *found_text;
        int64_t usual, found;
    } key = {oddity.field,
             intern_text(oddity.gpus),
             intern_text(oddity.usual.text),
             intern_text(oddity.found.text),
             oddity.usual.number,
             oddity.found.number};
    void **slot = map_slot(&search->oddities, &key, sizeof key);

    if (!*slot) {
        *slot = PUSH(comparison->oddities, comparison->oddity_count) = NEW(struct oddity, 1);
        *(struct oddity *)*slot = oddity;
    }
    add_text(&((struct oddity *)*slot)->hosts, host->label);
}

/* Judges the members from first to end, which are one host's. Like GPUs share an oddity. */
static void judge_host(struct search *search, const struct field *field, size_t first, size_t end,
                       const struct vote *const *votes)
{
    const struct value *values = search->values;
    bool done[MAX_GPUS] = {0};

    for (size_t i = first; i < end; i++) {
        const struct vote *norm = votes[i - first];

        if (done[i - first] || !is_known(values[i]) || !is_odd(field, values[i], norm->usual))
            continue;

        bool alike[MAX_GPUS] = {0};
        for (size_t j = i; j < end && search->members[j].gpu; j++)
            if (same_value(values[j], values[i]) &&
                same_value(votes[j - first]->usual, norm->usual))
                done[j - first] = alike[search->members[j].gpu->index] = true;
        record(search, search->members[i].host,
               (struct oddity){search->group,
                               field,
                               search->members[i].gpu ? indexes_fold(alike) : NULL,
                               norm->usual,
                               values[i],
                               norm->tie,
                               {0}});
    }
}

static void note_lack(struct search *search, const struct field *field, struct texts hosts)
{
    const char *hostlist = hostlist_fold(hosts);
    void **slot = map_slot(search->lacking, hostlist, strlen(hostlist));

    if (!*slot) {
        *slot = NEW(struct texts, 1);
        add_text(search->hostlists, hostlist);
    }
    add_text(*slot, field->name);
}

static void judge_field(struct search *search, const struct field *field)
{
    struct vote by_index[MAX_GPUS];
    struct texts lacking = {0};

    for (size_t i = 0; i < search->count; i++)
        search->values[i] = value_of(field, search->members[i]);

    struct vote overall = vote(field, search->values, search->count, search->group->is_one_host);
    if (!is_host_field(field))
        vote_by_index(search, field, overall, by_index);

    for (size_t first = 0, end = 0; first < search->count; first = end) {
        const struct host *host = search->members[first].host;
        bool in_place = !is_host_field(field) && has_usual_gpus(search, first), lacks = false;
        const struct vote *votes[MAX_GPUS];

        for (; end < search->count && search->members[end].host == host; end++) {
            votes[end - first] = in_place ? &by_index[search->members[end].gpu->index] : &overall;
            lacks |= !is_known(search->values[end]);
        }
        if (lacks)
            add_text(&lacking, host->label);
        if (in_place || !(field->traits & TRAIT_POSITIONAL))
            judge_host(search, field, first, end, votes);
    }
    if (lacking.count)
        note_lack(search, field, lacking);
}

static void search_members(struct search search, struct fields all, bool of_hosts)
{
    struct fields fields = {0};

    for (size_t f = 0; f < all.count; f++)
        if (is_host_field(all.at[f]) == of_hosts)
            PUSH(fields.at, fields.count) = all.at[f];

    const bool *varies = find_varying(&search, fields);
    search.values = NEW(struct value, search.count);
    search.scratch = NEW(struct value, search.group->host_count);
    for (size_t f = 0; f < fields.count; f++)
        if (varies[f])
            judge_field(&search, fields.at[f]);
}

static size_t usual_gpus(const struct peer_group *group)
{
    struct value *counts = NEW(struct value, group->host_count);

    for (size_t i = 0; i < group->host_count; i++)
        counts[i].number = (int64_t)group->hosts[i].host->selected_count;
    return (size_t)vote(field_named("device_count"), counts, group->host_count, group->is_one_host)
        .usual.number;
}

void find_oddities(struct comparison *comparison, struct peer_group *group, struct fields fields)
{
    struct map lacking = {0};
    struct texts hostlists = {0};
    struct search search = {.comparison = comparison,
                            .group = group,
                            .members = group->hosts,
                            .count = group->host_count,
                            .lacking = &lacking,
                            .hostlists = &hostlists};

    group->usual_gpus = usual_gpus(group);
    search_members(search, fields, true);
    for (size_t i = 0; i < group->model_count; i++) {
        search.members = group->models[i]->members;
        search.count = group->models[i]->count;
        search_members(search, fields, false);
    }
    for (size_t i = 0; i < hostlists.count; i++) {
        const struct texts *names = map_get(&lacking, hostlists.at[i], strlen(hostlists.at[i]));
        struct texts shown = {names->at, MIN(names->count, FIELDS_IN_A_NOTE)};

        add_text(&comparison->notes,
                 format("%s: no value for %s%s", hostlists.at[i], join(shown, ", "),
                        names->count > shown.count
                            ? format(" and %zu more", names->count - shown.count)
                            : ""));
    }
}
