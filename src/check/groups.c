/* Sorts hosts into groups of peers by their models of GPU, and failed hosts by their failure. */
#include <string.h>

#include "base/arena.h"
#include "base/map.h"
#include "base/text.h"
#include "check/compare.h"
#include "model/problem.h"
#include "model/value.h"

static const char *model_name(const struct gpu *gpu)
{
    return or_else(gpu->name, UNAVAILABLE);
}

/* The count of each model is left out, so that a host that has lost a GPU stays among its peers. */
static const char *group_name(const struct host *host)
{
    struct texts names = {0};

    for (size_t i = 0; i < host->selected_count; i++) {
        size_t j = 0;

        while (j < names.count && !equal(names.at[j], model_name(host->selected[i])))
            j++;
        if (j == names.count)
            add_text(&names, model_name(host->selected[i]));
    }
    sort_texts(names);
    return names.count == 1 ? names.at[0] : join(names, " + ");
}

static void add_member(struct peer_group *group, struct member member)
{
    size_t i = 0;

    while (i < group->model_count && !equal(group->models[i]->name, model_name(member.gpu)))
        i++;
    if (i == group->model_count) {
        PUSH(group->models, group->model_count) = NEW(struct model, 1);
        group->models[i]->name = model_name(member.gpu);
    }
    PUSH(group->models[i]->members, group->models[i]->count) = member;
}

static void add_to_group(struct comparison *comparison, struct map *groups, const struct host *host)
{
    const char *name = group_name(host);
    void **slot = map_slot(groups, name, strlen(name));

    if (!*slot)
        *slot = PUSH(comparison->groups, comparison->group_count) = NEW(struct peer_group, 1);

    struct peer_group *group = *slot;
    group->name = name;
    PUSH(group->hosts, group->host_count) = (struct member){host, NULL};
    group->is_one_host = equal(group->hosts[0].host->name, host->name);
    for (size_t i = 0; i < host->selected_count; i++)
        add_member(group, (struct member){host, host->selected[i]});
}

static void add_failure(struct comparison *comparison, struct map *failures,
                        const struct host *host)
{
    const char *key = format("%s %s", host->problems->cause, host->problems->message);
    void **slot = map_slot(failures, key, strlen(key));

    if (!*slot)
        *slot = PUSH(comparison->failures, comparison->failure_count) = NEW(struct failure, 1);

    struct failure *failure = *slot;
    failure->problem = host->problems;
    add_text(&failure->hosts, host->label);
    add_text(&comparison->failed_hosts, host->label);
}

void group_hosts(struct comparison *comparison, const struct fleet *fleet)
{
    struct host **hosts = hosts_in_order(fleet);
    struct map groups = {0}, failures = {0};

    for (size_t i = 0; i < fleet->count; i++) {
        if (hosts[i]->silent)
            add_text(&comparison->missing_hosts, hosts[i]->label);
        else if (!host_is_sound(hosts[i]))
            add_failure(comparison, &failures, hosts[i]);
        if (hosts[i]->selected_count)
            add_to_group(comparison, &groups, hosts[i]);
    }
}
