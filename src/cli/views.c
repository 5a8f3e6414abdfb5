/* For each view: what it must ask of the machine, which fields it shows, and who writes it. */
#include "base/arena.h"
#include "cli/plan.h"
#include "model/lookup.h"
#include "model/report.h"

#define SUMMARY                                                                                \
    "index,name,architecture,compute_capability,multiprocessor_count,cuda_cores,total_memory," \
    "peak_bandwidth_gbs,pci_address"
#define TESTED "index,name,pci_address"

static void ask_for(struct plan *plan, struct fields fields)
{
    for (size_t i = 0; i < fields.count; i++) {
        query_add(&plan->live.query, fields.at[i]);
        plan->checks.shows_cores |= fields.at[i]->traits & TRAIT_FROM_ARCH;
    }
}

static void ask_for_named(struct plan *plan, const char *names)
{
    struct fields fields = {0};

    fields_lookup(names, &fields);
    ask_for(plan, fields);
}

static void ask_for_report(struct plan *plan)
{
    ask_for_named(plan, "name,total_memory,peers,cuda_cores");
    for (const struct report_row *row = report_rows; row->label; row++)
        for (size_t i = 0; i < MAX_ROW_ATTRS && row->printed; i++)
            plan->live.query.attrs[row->attrs[i]] = true;
}

static void ask_for_everything(struct plan *plan)
{
    plan->live.query.needs |= NEED_DEVICES | NEED_SYSTEM;
    for (enum attr_id id = 1; id < ATTR_LIMIT; id++)
        plan->live.query.attrs[id] = true;
    plan->checks.shows_cores = plan->view == VIEW_ALL || plan->compare.side_by_side;
}

/* Returns whether one of them needs to know about every GPU, selected or not. */
static bool ask_for_requirements(struct plan *plan)
{
    bool whole_host = false;

    for (size_t i = 0; i < plan->checks.requirements.count; i++) {
        const struct requirement *requirement = &plan->checks.requirements.at[i];

        ask_for(plan,
                (struct fields){(const struct field *[]){requirement->field, requirement->other},
                                requirement->other ? 2 : 1});
        plan->live.query.needs |= NEED_CUDA | NEED_ON_PATH;
        whole_host |= counts_devices(requirement);
    }
    if (whole_host)
        plan->live.query.needs |= NEED_ADDRESS | NEED_SYSTEM;
    return whole_host;
}

void gather_needs(struct plan *plan)
{
    struct query *query = &plan->live.query;

    if (plan->view == VIEW_ALL || plan->view == VIEW_SNAPSHOT || plan->view == VIEW_COMPARE)
        ask_for_everything(plan);
    else if (plan->view == VIEW_REPORT)
        ask_for_report(plan);
    else if (plan->view == VIEW_SUMMARY)
        ask_for_named(plan, SUMMARY);
    ask_for(plan, plan->fields);

    bool whole_host = ask_for_requirements(plan) || plan->view == VIEW_SNAPSHOT;
    if (query->needs & NEED_TEST) {
        ask_for_named(plan, TESTED ",compute_mode");
        query->needs |= NEED_ON_PATH;
    }
    if (query->needs & NEED_MEASURE)
        ask_for_named(plan, "peak_bandwidth_gbs,peak_fp32_gflops");
    query_add_selectors(query, plan->checks.devices, whole_host);
    plan->checks.needs = query->needs;
}

struct fields view_fields(const struct plan *plan, const struct fleet *fleet)
{
    struct fields fields = {0};

    if (plan->view != VIEW_ALL && plan->view != VIEW_SUMMARY && plan->view != VIEW_SELF_TEST)
        return plan->fields;

    struct fields all = fleet_fields(fleet);
    if (plan->view == VIEW_ALL)
        return all;
    if (fleet->count > 1)
        fields_lookup("host", &fields);
    if (view_writer(plan) != write_groups)
        fields_lookup(plan->view == VIEW_SUMMARY ? SUMMARY : TESTED, &fields);
    for (size_t i = 0; i < all.count; i++)
        if (all.at[i]->group == GROUP_TEST && !(all.at[i]->needs & ~plan->checks.needs))
            PUSH(fields.at, fields.count) = all.at[i];
    return fields;
}

writer *view_writer(const struct plan *plan)
{
    const struct format *chosen = plan->format;
    writer *const writers[] = {
        [VIEW_NOTHING] = NULL,
        [VIEW_REPORT] = write_report,
        [VIEW_NAMED] = chosen->fields,
        [VIEW_ALL] = chosen->for_people ? write_groups : chosen->fields,
        [VIEW_SUMMARY] = chosen->for_people ? write_table : chosen->fields,
        [VIEW_SELF_TEST] = plan->checks.needs & NEED_MEASURE ? write_groups : write_table,
        [VIEW_ARCH] = write_arch,
        [VIEW_SNAPSHOT] = write_snapshot,
        [VIEW_COMPARE] = chosen->comparison,
        [VIEW_LIST] = chosen->list,
    };

    return writers[plan->view];
}
