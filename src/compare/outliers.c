/* Finds the hosts that differ from their peers, field by field. */
#include <string.h>

#include "base/arena.h"
#include "base/hostlist.h"
#include "base/map.h"
#include "compare/compare.h"
#include "compare/vote.h"
#include "fields/value.h"
#include "model/card.h"
#include "model/derive.h"

enum { FIELDS_IN_A_NOTE = 4 };

/* The work on one set of members: a group's hosts, or the GPUs of one of its models. */
struct search {
    struct comparison *comparison;
    const struct host_group *group;
    const struct subject **members;
    size_t count;
    struct value *values, *scratch; /* one for each member */
    bool all_named;      /* so that even a field that is only noted otherwise makes a host odd */
    size_t most_attrs;   /* that a member answers, or 0 until that is needed */
    bool *is_mute;       /* for each member: it has been found to answer almost nothing */
    struct map *lacking; /* from a hostlist to the fields that those hosts do not state */
    struct strvec *hostlists;
};

/* Reading each member once saves cache misses, and nearly every field proves uniform. */
static bool *find_varying(const struct search *search, struct fields fields)
{
    struct value *first = NEW(struct value, fields.count);
    bool *varies = NEW(bool, fields.count);

    for (size_t f = 0; f < fields.count; f++)
        first[f] = field_value(fields.at[f], search->members[0]);
    for (size_t i = 1; i < search->count; i++)
        for (size_t f = 0; f < fields.count; f++)
            varies[f] =
                varies[f] || !same_value(first[f], field_value(fields.at[f], search->members[i]));
    return varies;
}

static bool has_usual_gpus(const struct search *search, size_t member)
{
    return search->members[member]->verdict->selected_count == search->group->usual_gpus;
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
    int64_t fastest[MAX_GPUS] = {0};

    for (size_t i = 0; i < search->count; i++)
        if (has_usual_gpus(search, i) && is_known(search->values[i])) {
            int index = search->members[i]->index;

            hosts[index]++;
            fastest[index] = MAX(fastest[index], search->values[i].number);
            has_overall[index] |= same_value(search->values[i], overall.usual);
        }
    for (int index = 0; index < MAX_GPUS; index++) {
        bool stands_apart = field->traits & TRAIT_POSITIONAL
                                ? hosts[index] > 0
                                : hosts[index] > 1 && !has_overall[index];
        size_t count = 0;

        by_index[index] = overall;
        by_index[index].fastest = fastest[index];
        if (!stands_apart || field->traits & TRAIT_MEASURED)
            continue;
        for (size_t i = 0; i < search->count; i++)
            if (has_usual_gpus(search, i) && search->members[i]->index == index)
                search->scratch[count++] = search->values[i];
        by_index[index] = vote(field, search->scratch, count, search->group->is_one_host);
    }
}

void record_outlier(struct comparison *comparison, const struct verdict *verdict,
                    struct outlier outlier)
{
    const struct {
        const void *group, *field, *gpus, *usual_text, *found_text, *why;
        int64_t usual, found;
    } key = {outlier.group,
             outlier.field,
             intern_text(outlier.gpus),
             intern_text(outlier.usual.text),
             intern_text(outlier.found.text),
             intern_text(outlier.why),
             outlier.usual.number,
             outlier.found.number};
    void **slot = map_slot(&comparison->outlier_index, &key, sizeof key);

    if (!*slot)
        *slot = PUSH(comparison->outliers, comparison->outlier_count) = CLONE(outlier);
    strvec_push(&((struct outlier *)*slot)->hosts, verdict->label);
}

/* An unavailable value is only a note, unless this returns why it is odd. */
static const char *odd_absence(struct search *search, const struct field *field, size_t member)
{
    const struct subject *subject = search->members[member];

    if (!field->id)
        return field == FIELD_NAMED(pcie_width) && link_reads_dead(subject->card)
                   ? "the link is down"
                   : NULL;
    if (!search->most_attrs)
        for (size_t i = 0; i < search->count; i++)
            if (!i || !same_attrs(search->members[i]->gpu, search->members[i - 1]->gpu))
                search->most_attrs = MAX(search->most_attrs, count_attrs(search->members[i]->gpu));
    /* A deviceQuery report states about a third of what a driver answers. */
    search->is_mute[member] = 5 * count_attrs(subject->gpu) < search->most_attrs;
    return search->is_mute[member] ? "the driver returns almost no attributes" : NULL;
}

/* Returns whether one of the members from first to end lacks the value for no grave reason. */
static bool judge_absences(struct search *search, const struct field *field, size_t first,
                           size_t end, struct value usual)
{
    bool lacks = false;

    for (size_t i = first; i < end; i++) {
        if (is_known(search->values[i]) || search->is_mute[i])
            continue;

        const char *why = odd_absence(search, field, i);
        lacks |= !why;
        if (why)
            record_outlier(search->comparison, search->members[i]->verdict,
                           (struct outlier){.group = search->group,
                                            .field = field,
                                            .gpus = arena_printf("%d", search->members[i]->index),
                                            .usual = usual,
                                            .found = search->values[i],
                                            .why = why});
    }
    return lacks;
}

/* Judges the members from first to end, which are one host's. Like GPUs share an outlier. */
static void judge_host(struct search *search, const struct field *field, size_t first, size_t end,
                       const struct vote *const *votes)
{
    const struct value *values = search->values;
    bool done[MAX_GPUS] = {0};

    for (size_t i = first; i < end; i++) {
        const struct vote *norm = votes[i - first];

        if (done[i - first] || !is_known(values[i]) || !is_odd(field, values[i], norm))
            continue;

        struct value usual = held_against(field, values[i], norm);
        bool alike[MAX_GPUS] = {0};
        for (size_t j = i; j < end && search->members[j]->card; j++)
            if (same_value(values[j], values[i]) && is_odd(field, values[j], votes[j - first]) &&
                same_value(held_against(field, values[j], votes[j - first]), usual))
                done[j - first] = alike[search->members[j]->index] = true;
        record_outlier(
            search->comparison, search->members[i]->verdict,
            (struct outlier){.group = search->group,
                             .field = field,
                             .gpus = search->members[i]->card ? indexes_fold(alike) : NULL,
                             .usual = usual,
                             .found = values[i],
                             .tie = norm->tie});
    }
}

static void note_lack(struct search *search, const struct field *field, struct strvec hosts)
{
    const char *hostlist = hostlist_fold(hosts);
    void **slot = map_slot(search->lacking, hostlist, strlen(hostlist));

    if (!*slot) {
        *slot = NEW(struct strvec, 1);
        strvec_push(search->hostlists, hostlist);
    }
    strvec_push(*slot, field->name);
}

static void judge_field(struct search *search, const struct field *field)
{
    struct vote by_index[MAX_GPUS];
    struct strvec lacking = {0};

    for (size_t i = 0; i < search->count; i++)
        search->values[i] = field_value(field, search->members[i]);

    struct vote overall = vote(field, search->values, search->count, search->group->is_one_host);
    if (!is_host_field(field))
        vote_by_index(search, field, overall, by_index);

    for (size_t first = 0, end = 0; first < search->count; first = end) {
        const struct verdict *verdict = search->members[first]->verdict;
        bool in_place = !is_host_field(field) && has_usual_gpus(search, first);
        const struct vote *votes[MAX_GPUS];

        for (; end < search->count && search->members[end]->verdict == verdict; end++)
            votes[end - first] = in_place ? &by_index[search->members[end]->index] : &overall;
        if (judge_absences(search, field, first, end, overall.usual))
            strvec_push(&lacking, verdict->label);
        if (in_place || !(field->traits & TRAIT_POSITIONAL))
            judge_host(search, field, first, end, votes);
    }
    if (lacking.count)
        note_lack(search, field, lacking);
}

/* Judges the field apart from the comparison, and makes a note of each outlier. */
static void note_field(struct search *search, const struct field *field)
{
    struct comparison apart = {0};
    struct search aside = *search;

    aside.comparison = &apart;
    aside.lacking = &(struct map){0};
    aside.hostlists = &(struct strvec){0};
    judge_field(&aside, field);
    for (size_t i = 0; i < apart.outlier_count; i++) {
        const struct outlier *odd = apart.outliers[i];

        strvec_push(&search->comparison->notes,
                    arena_printf("%s: %s of GPU %s is %s, and usually %s",
                                 hostlist_fold(odd->hosts), field->name, odd->gpus,
                                 value_short(field, odd->found), value_short(field, odd->usual)));
    }
}

static void search_members(struct search search, struct fields all, bool of_hosts)
{
    struct fields fields = {0};

    for (size_t f = 0; f < all.count; f++)
        if (is_host_field(all.at[f]) == of_hosts)
            PUSH(fields.at, fields.count) = all.at[f];

    const bool *varies = find_varying(&search, fields);
    search.values = NEW(struct value, search.count);
    search.is_mute = NEW(bool, search.count);
    search.scratch = NEW(struct value, search.group->host_count);
    for (size_t f = 0; f < fields.count; f++)
        if (varies[f])
            (fields.at[f]->traits & TRAIT_NOTED && !search.all_named ? note_field : judge_field)(
                &search, fields.at[f]);
}

static size_t usual_gpus(const struct host_group *group)
{
    struct value *counts = NEW(struct value, group->host_count);

    for (size_t i = 0; i < group->host_count; i++)
        counts[i].number = (int64_t)group->hosts[i]->verdict->selected_count;
    return (size_t)vote(FIELD_NAMED(device_count), counts, group->host_count, group->is_one_host)
        .usual.number;
}

void find_outliers(struct comparison *comparison, struct host_group *group, struct fields fields,
                   bool all_named)
{
    struct map lacking = {0};
    struct strvec hostlists = {0};
    struct search search = {.comparison = comparison,
                            .group = group,
                            .members = group->hosts,
                            .count = group->host_count,
                            .all_named = all_named,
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
        const struct strvec *names = map_get(&lacking, hostlists.at[i], strlen(hostlists.at[i]));
        struct strvec shown = {names->at, MIN(names->count, FIELDS_IN_A_NOTE)};

        strvec_push(&comparison->notes,
                    arena_printf("%s: no value for %s%s", hostlists.at[i], strvec_join(shown, ", "),
                                 names->count > shown.count
                                     ? arena_printf(" and %zu more", names->count - shown.count)
                                     : ""));
    }
}
