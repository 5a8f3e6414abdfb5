#include "check/compare.h"

#include <string.h>

#include "base/arena.h"
#include "base/hostlist.h"
#include "base/map.h"
#include "base/text.h"
#include "check/vote.h"
#include "model/problem.h"

enum { MOST_LABELS_EXPLAINED = 8 };

static struct fields choose_fields(const struct fleet *fleet, const struct compare_options *options,
                                   unsigned unwanted)
{
    struct fields all = options->chosen.count ? options->chosen : fleet_fields(fleet), kept = {0};

    for (size_t i = 0; i < all.count; i++) {
        const struct field *field = all.at[i];
        bool wanted =
            options->chosen.count || !(field->traits & unwanted || field->group == GROUP_PLACE);

        if (wanted && !fields_have(options->ignored, field))
            PUSH(kept.at, kept.count) = field;
    }
    return kept;
}

static struct value usual_value(const struct field *field, const struct model *model,
                                struct value *scratch)
{
    for (size_t i = 0; i < model->count; i++)
        scratch[i] = field_value(field, model->members[i].host, model->members[i].gpu);
    return vote(field, scratch, model->count, true).usual;
}

/* Keeps the fields whose usual value is not the same for every model, and those values. */
static void set_side_by_side(struct comparison *comparison, struct fields fields)
{
    struct model **models = NULL;
    size_t count = 0, most = 0;

    for (size_t g = 0; g < comparison->group_count; g++)
        for (size_t m = 0; m < comparison->groups[g]->model_count; m++) {
            struct model *model = PUSH(models, count) = comparison->groups[g]->models[m];

            model->usual = NEW(struct value, fields.count);
            most = MAX(most, model->count);
        }

    struct value *scratch = NEW(struct value, most);
    for (size_t f = 0; f < fields.count && count > 1; f++) {
        size_t row = comparison->side_by_side.count;
        bool differs = false;

        for (size_t m = 0; m < count; m++) {
            models[m]->usual[row] = usual_value(fields.at[f], models[m], scratch);
            differs |= !same_value(models[m]->usual[row], models[0]->usual[row]);
        }
        if (differs && !equal(fields.at[f]->name, "name") &&
            !(fields.at[f]->traits & TRAIT_POSITIONAL))
            PUSH(comparison->side_by_side.at, comparison->side_by_side.count) = fields.at[f];
    }
}

/* A number after a name means nothing until it is tied to a time or a file. */
static void explain_label(struct comparison *comparison, const struct host *host)
{
    add_text(&comparison->notes,
             host->time
                 ? format("%s is the snapshot of %s, run %s", host->label, host->time, host->run)
                 : format("%s is a report in %s", host->label, host->origin));
}

static void sort_out_hosts(struct comparison *comparison)
{
    struct map odd = {0};
    struct texts busy = {0};
    size_t explained = 0;

    for (size_t i = 0; i < comparison->oddity_count; i++) {
        struct texts labels = comparison->oddities[i]->hosts;

        for (size_t j = 0; j < labels.count; j++)
            *map_slot(&odd, labels.at[j], strlen(labels.at[j])) = comparison;
    }
    for (size_t g = 0; g < comparison->group_count; g++)
        for (size_t i = 0; i < comparison->groups[g]->host_count; i++) {
            const struct host *host = comparison->groups[g]->hosts[i].host;
            bool is_odd_host = map_get(&odd, host->label, strlen(host->label));

            if (is_odd_host)
                add_text(&comparison->odd_hosts, host->label);
            else if (host_is_sound(host))
                add_text(&comparison->groups[g]->like, host->label);
            if (is_odd_host && host->label != host->name && explained++ < MOST_LABELS_EXPLAINED)
                explain_label(comparison, host);
            if (host_is_sound(host) && host_problem(host))
                add_text(&busy, host->label);
        }
    if (busy.count)
        add_text(&comparison->notes, format("%s: a GPU was too busy to test", hostlist_fold(busy)));
}

struct comparison *compare(struct fleet *fleet, const struct compare_options *options)
{
    struct comparison *comparison = NEW(struct comparison, 1);
    struct fields fields = choose_fields(fleet, options, TRAIT_VARIES | TRAIT_DERIVED);

    group_hosts(comparison, fleet);
    for (size_t i = 0; i < comparison->group_count; i++)
        find_oddities(comparison, comparison->groups[i], fields);
    sort_out_hosts(comparison);
    if (options->side_by_side)
        set_side_by_side(comparison, choose_fields(fleet, options, TRAIT_VARIES));

    if (comparison->oddity_count)
        problem_add(&fleet->problems,
                    (struct problem){.cause = "hosts-differ",
                                     .status = STATUS_CHECK_FAILED,
                                     .message = format("%s unlike the others of the same model: %s",
                                                       plural(comparison->odd_hosts.count, "host"),
                                                       hostlist_fold(comparison->odd_hosts))});
    return comparison;
}
