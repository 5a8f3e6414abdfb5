/* Sorts hosts into groups of peers by their models of GPU, and failed hosts by their failure. */
#include <string.h>

#include "base/arena.h"
#include "base/map.h"
#include "base/str.h"
#include "compare/compare.h"
#include "fields/value.h"
#include "model/card.h"

/* The hosts that have the same number of each model. */
struct makeup {
    struct strvec names; /* one for each GPU, sorted */
    const struct verdict *example;
    size_t host_count;

    /* A commoner makeup that has the model wanted in place of one GPU of the model found. */
    const struct makeup *usual;
    const char *found, *wanted;
};

static const char *model_name(const struct subject *subject)
{
    const char *name = subject_name(subject);

    /* A card without a driver has no name. */
    return or_else(name || subject->gpu ? name : subject_pci_id(subject), UNAVAILABLE);
}

/* A key for the names, with all but the one at this position. */
static void **slot_without(struct map *map, struct strvec names, size_t position)
{
    const char *key[MAX_GPUS];
    size_t count = 0;

    for (size_t i = 0; i < names.count; i++)
        if (i != position)
            key[count++] = names.at[i];
    return map_slot(map, key, count * sizeof *key);
}

static struct makeup *count_makeup(struct map *makeups, const struct verdict *verdict)
{
    const char *at[MAX_GPUS];
    struct strvec names = {at, verdict->selected_count};

    for (size_t i = 0; i < names.count; i++)
        at[i] = intern_text(model_name(&verdict->selected[i]));
    strvec_sort(names);

    void **slot = slot_without(makeups, names, SIZE_MAX);
    if (!*slot) {
        struct makeup *makeup = *slot = NEW(struct makeup, 1);

        makeup->names = (struct strvec){
            memcpy(NEW(const char *, names.count), at, names.count * sizeof *at), names.count};
        makeup->example = verdict;
    }
    ((struct makeup *)*slot)->host_count++;
    return *slot;
}

/* Two makeups differ in one GPU if they are equal once each has lost one. */
static void match_makeups(struct makeup **makeups, size_t count)
{
    struct rest {
        const struct makeup *commonest;
        const char *left_out;
    };
    struct map rests = {0};

    for (int pass = 0; pass < 2; pass++)
        for (size_t m = 0; m < count; m++)
            for (size_t i = 0; i < makeups[m]->names.count && makeups[m]->names.count > 1; i++) {
                struct makeup *makeup = makeups[m];
                const char *name = makeup->names.at[i];

                if (i && name == makeup->names.at[i - 1])
                    continue;

                void **slot = slot_without(&rests, makeup->names, i);
                struct rest *rest = *slot ? *slot : (*slot = CLONE(((struct rest){makeup, name})));
                if (makeup->host_count > rest->commonest->host_count)
                    *rest = (struct rest){makeup, name};
                if (pass && rest->commonest->host_count >
                                (makeup->usual ? makeup->usual : makeup)->host_count) {
                    makeup->usual = rest->commonest;
                    makeup->found = name;
                    makeup->wanted = rest->left_out;
                }
            }
}

/* The count of each model is left out, so that a host that has lost a GPU stays among its peers. */
static const char *group_name(const struct makeup *makeup)
{
    struct strbuf name = {0};

    for (size_t i = 0; i < makeup->names.count; i++)
        if (!i || makeup->names.at[i] != makeup->names.at[i - 1])
            strbuf_add_item(&name, " + ", makeup->names.at[i]);
    return name.text;
}

static void record_swap(struct comparison *comparison, const struct host_group *group,
                        const struct verdict *verdict, const struct makeup *makeup)
{
    const struct subject *usual = makeup->usual->example->selected;
    int index = -1;

    for (size_t i = 0; i < verdict->selected_count; i++)
        if (streq(model_name(&verdict->selected[i]), makeup->found) &&
            (index < 0 || streq(model_name(&usual[i]), makeup->wanted)))
            index = verdict->selected[i].index;
    record_outlier(comparison, verdict,
                   (struct outlier){.group = group,
                                    .field = FIELD_NAMED(name),
                                    .gpus = arena_printf("%d", index),
                                    .usual = {UNKNOWN, makeup->wanted},
                                    .found = {UNKNOWN, makeup->found}});
}

static void add_member(struct host_group *group, const struct subject *member)
{
    size_t i = 0;

    while (i < group->model_count && !streq(group->models[i]->name, model_name(member)))
        i++;
    if (i == group->model_count) {
        PUSH(group->models, group->model_count) = NEW(struct model, 1);
        group->models[i]->name = model_name(member);
    }
    PUSH(group->models[i]->members, group->models[i]->count) = member;
}

static void add_to_group(struct comparison *comparison, struct map *groups,
                         const struct verdict *verdict, const struct makeup *makeup)
{
    const char *name = group_name(makeup->usual ? makeup->usual : makeup);
    void **slot = map_slot(groups, name, strlen(name));

    if (!*slot)
        *slot = PUSH(comparison->groups, comparison->group_count) = NEW(struct host_group, 1);

    struct host_group *group = *slot;
    group->name = name;
    PUSH(group->hosts, group->host_count) = &verdict->self;
    group->is_one_host = streq(group->hosts[0]->host->name, verdict->host->name);
    for (size_t i = 0; i < verdict->selected_count; i++)
        add_member(group, &verdict->selected[i]);
    if (makeup->usual)
        record_swap(comparison, group, verdict, makeup);
}

static void add_failure(struct comparison *comparison, struct map *failures,
                        const struct verdict *verdict)
{
    const char *key =
        arena_printf("%s %s", cause_name(host_failure(verdict)), host_failure(verdict)->message);
    void **slot = map_slot(failures, key, strlen(key));

    if (!*slot)
        *slot = PUSH(comparison->failures, comparison->failure_count) = NEW(struct failure, 1);

    struct failure *failure = *slot;
    failure->failure = host_failure(verdict);
    strvec_push(&failure->hosts, verdict->label);
    strvec_push(&comparison->failed_hosts, verdict->label);
}

void group_hosts(struct comparison *comparison, const struct verdicts *verdicts, bool by_name)
{
    struct makeup **makeup_of = NEW(struct makeup *, verdicts->count), **makeups = NULL;
    struct map groups = {0}, failures = {0}, by_names = {0};
    size_t makeup_count = 0;

    for (size_t i = 0; i < verdicts->count; i++) {
        makeup_of[i] = count_makeup(&by_names, verdicts->sorted[i]);
        if (makeup_of[i]->host_count == 1)
            PUSH(makeups, makeup_count) = makeup_of[i];
    }
    if (by_name)
        match_makeups(makeups, makeup_count);
    for (size_t i = 0; i < verdicts->count; i++) {
        const struct verdict *verdict = verdicts->sorted[i];

        if (verdict->missing)
            strvec_push(&comparison->missing_hosts, verdict->label);
        else if (!host_is_sound(verdict))
            add_failure(comparison, &failures, verdict);
        if (verdict->selected_count)
            add_to_group(comparison, &groups, verdict, makeup_of[i]);
    }
}
