#include "compare/compare.h"

#include <string.h>

#include "base/arena.h"
#include "base/hostlist.h"
#include "base/map.h"
#include "base/str.h"
#include "check/causes.h"
#include "compare/vote.h"
#include "model/stages.h"

enum { MOST_LABELS_EXPLAINED = 8 };

static struct fields choose_fields(const struct verdicts *verdicts,
                                   const struct compare_options *options, unsigned unwanted)
{
    struct fields all = options->chosen.count ? options->chosen
                                              : fleet_fields(verdicts, options->of_cards),
                  kept = {0};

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
        scratch[i] = field_value(field, model->members[i]);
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
        if (differs && fields.at[f] != FIELD_NAMED(name) &&
            !(fields.at[f]->traits & TRAIT_POSITIONAL))
            PUSH(comparison->side_by_side.at, comparison->side_by_side.count) = fields.at[f];
    }
}

/* A number after a name means nothing until it is tied to a time or a file. */
static void explain_label(struct comparison *comparison, const struct verdict *verdict)
{
    const struct host *host = verdict->host;

    strvec_push(&comparison->notes,
                host->time ? arena_printf("%s is the snapshot of %s, run %s", verdict->label,
                                          host->time, host->run)
                           : arena_printf("%s is a report in %s", verdict->label, host->origin));
}

/* Sets the stages that one of the host's GPUs has passed, or with passed false has not. */
static void find_stages(const struct verdict *verdict, bool passed, struct stage_list *list)
{
    for (size_t i = 0; i < verdict->selected_count && verdict->selected[i].gpu; i++)
        FOR_EACH_STAGE (stage)
            list->has[stage] |= stage_passed(verdict->selected[i].gpu, stage) == passed;
}

static bool lacks_a_stage(const struct verdict *verdict, const struct stage_list *tested)
{
    struct stage_list lacking = {0};

    if (tested->has[STAGE_TEST])
        find_stages(verdict, false, &lacking);
    FOR_EACH_STAGE (stage)
        if (tested->has[stage] && lacking.has[stage])
            return true;
    return false;
}

static void sort_out_group(struct comparison *comparison, struct host_group *group,
                           const struct map *odd)
{
    struct stage_list tested = {0};

    for (size_t i = 0; i < group->host_count; i++)
        find_stages(group->hosts[i]->verdict, true, &tested);
    for (size_t i = 0; i < group->host_count; i++) {
        const struct verdict *verdict = group->hosts[i]->verdict;

        if (map_get(odd, verdict->label, strlen(verdict->label))) {
            strvec_push(&comparison->odd_hosts, verdict->label);
            if (verdict->label != verdict->host->name &&
                comparison->odd_hosts.count <= MOST_LABELS_EXPLAINED)
                explain_label(comparison, verdict);
        } else if (!host_is_sound(verdict)) {
            continue;
        } else if (host_failure(verdict) || lacks_a_stage(verdict, &tested)) {
            strvec_push(&comparison->untested_hosts, verdict->label);
        } else {
            group->is_alone = group->host_count == 1;
            strvec_push(group->is_alone ? &comparison->lone_hosts : &group->like, verdict->label);
        }
    }
}

static void sort_out_hosts(struct comparison *comparison, const struct verdicts *verdicts)
{
    struct map odd = {0};
    struct strvec busy = {0};

    for (size_t i = 0; i < comparison->outlier_count; i++) {
        struct strvec labels = comparison->outliers[i]->hosts;

        for (size_t j = 0; j < labels.count; j++)
            *map_slot(&odd, labels.at[j], strlen(labels.at[j])) = comparison;
    }
    for (size_t g = 0; g < comparison->group_count; g++)
        sort_out_group(comparison, comparison->groups[g], &odd);
    for (size_t i = 0; i < verdicts->count; i++)
        if (has_cause(host_failure(verdicts->sorted[i]), CAUSE_gpu_busy))
            strvec_push(&busy, verdicts->sorted[i]->label);
    if (busy.count)
        strvec_push(&comparison->notes,
                    arena_printf("%s: a GPU was too busy to test", hostlist_fold(busy)));
}

/* Comparing by a field that no host has would prove nothing. */
static struct result *check_stated(const struct verdicts *verdicts, const struct field *field)
{
    for (size_t i = 0; i < verdicts->count; i++)
        for (size_t j = 0; j < verdicts->hosts[i].selected_count; j++)
            if (is_known(field_value(field, &verdicts->hosts[i].selected[j])))
                return NULL;
    return failure_new(CAUSE_field_unavailable,
                       arena_printf("%s is unavailable on every host", field->name));
}

struct comparison *compare(const struct verdicts *verdicts, const struct compare_options *options)
{
    struct comparison *comparison = NEW(struct comparison, 1);
    struct fields fields = choose_fields(verdicts, options, TRAIT_VARIES | TRAIT_DERIVED);

    group_hosts(comparison, verdicts, fields_have(fields, FIELD_NAMED(name)));
    for (size_t i = 0; i < comparison->group_count; i++)
        find_outliers(comparison, comparison->groups[i], fields, options->chosen.count);
    sort_out_hosts(comparison, verdicts);
    if (options->side_by_side)
        set_side_by_side(comparison, choose_fields(verdicts, options, TRAIT_VARIES));

    if (comparison->outlier_count)
        comparison->results = failure_new(
            CAUSE_hosts_differ, arena_printf("%s %s from the others of the same model: %s",
                                             plural(comparison->odd_hosts.count, "host"),
                                             comparison->odd_hosts.count > 1 ? "differ" : "differs",
                                             hostlist_fold(comparison->odd_hosts)));
    for (size_t i = 0; i < fields.count && options->chosen.count; i++)
        results_add(&comparison->results, check_stated(verdicts, fields.at[i]));
    return comparison;
}
