/* The views: what each asks of the machine, which fields it shows, and which writer prints it. */
#include "base/arena.h"
#include "base/die.h"
#include "base/str.h"
#include "base/unicode.h"
#include "check/asked.h"
#include "cli/plan.h"
#include "compare/diff.h"
#include "fields/lookup.h"
#include "hardware/releases.h"
#include "input/files.h"
#include "model/card.h"
#include "model/stages.h"

#define SUMMARY                                                                                \
    "index,name,architecture,compute_capability,multiprocessor_count,cuda_cores,total_memory," \
    "peak_bandwidth_gbs,pci_address"
#define CARDS "index,pci_address,name,chip,compute_capability,pcie_width,kernel_driver,slot"
#define TESTED "index,name,pci_address"

static void ask_for_stage(struct plan *plan, enum stage stage)
{
    if (plan->cards || plan->view->traits & VIEW_NO_HOSTS)
        return;
    if (stages[stage].traits & NEEDS_FLAG && !plan->checks.stages.has[stage] && !plan->files.count)
        die("a field that you named comes from a test; add --%s to run it", stages[stage].name);
    plan->checks.stages.has[stage] = plan->checks.stages.has[STAGE_TEST] = true;
}

static void ask_for(struct plan *plan, struct fields fields)
{
    for (size_t i = 0; i < fields.count; i++) {
        query_add(&plan->live.query, fields.at[i]);
        if (fields.at[i]->stage)
            ask_for_stage(plan, fields.at[i]->stage);
        plan->checks.shows_cores |= fields.at[i]->traits & TRAIT_FROM_ARCH;
    }
}

static void ask_for_named(struct plan *plan, const char *names)
{
    struct fields fields = {0};

    fields_lookup(names, &fields);
    ask_for(plan, fields);
}

/* Whatever gives a verdict asks the same, so that no format finds a failure which another misses.
 */
static void ask_all_of_cuda(struct plan *plan)
{
    plan->live.query.needs |= NEED_DEVICES | NEED_ANSWER;
    for (enum attr_id id = 1; id < ATTR_LIMIT; id++)
        plan->live.query.attrs[id] = true;
}

static void ask_for_report(struct plan *plan)
{
    ask_all_of_cuda(plan);
    plan->live.query.needs |= NEED_WHOLE;
    plan->checks.shows_cores = true;
}

static void ask_for_everything(struct plan *plan)
{
    ask_all_of_cuda(plan);
    plan->live.query.needs |= NEED_SYSTEM | NEED_LOG;
}

static void ask_for_all_fields(struct plan *plan)
{
    ask_for_everything(plan);
    plan->checks.shows_cores = true;
}

static void ask_for_comparison(struct plan *plan)
{
    ask_for_everything(plan);
    plan->live.query.needs |= NEED_WHOLE;
    plan->checks.shows_cores = plan->compare.side_by_side;
    plan->checks.warns_of_log = true;
}

/* Scripts count on the columns of the other formats. */
static const char *summary_columns(const struct plan *plan)
{
    return !plan->cards ? SUMMARY : plan->format->for_people ? CARDS ",action" : CARDS;
}

static void ask_for_summary(struct plan *plan)
{
    ask_for_named(plan, summary_columns(plan));
    plan->checks.warns_of_log = plan->cards && plan->format->for_people;
}

static void ask_for_arch(struct plan *plan)
{
    /* Half a list of targets would build a program that fails on the other GPUs. */
    PUSH(plan->fields.at, plan->fields.count) = FIELD_NAMED(compute_capability);
    plan->checks.every_gpu = true;
}

static void ask_for_fits(struct plan *plan)
{
    /* The driver's version comes with the environment, which can rule out cubins or PTX. */
    ask_for_named(plan, "compute_capability,driver_version");
    plan->live.query.needs |= NEED_ANSWER;
    plan->checks.every_gpu = true;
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

        whole_host |= counts_devices(requirement);
    }
    if (whole_host)
        plan->live.query.needs |= NEED_ADDRESS | NEED_SYSTEM;
    return whole_host;
}

static void check_on_cards(const struct field *field)
{
    if (field && !is_on_cards(field))
        die("%s comes from CUDA, which --cards does not use%s", field->name,
            field == FIELD_NAMED(device_count) ? "; pci_gpu_count counts the cards" : "");
}

static void ask_only_the_kernel(struct plan *plan)
{
    for (size_t i = 0; i < plan->fields.count; i++)
        check_on_cards(plan->fields.at[i]);
    for (size_t i = 0; i < plan->checks.requirements.count; i++) {
        check_on_cards(plan->checks.requirements.at[i].field);
        check_on_cards(plan->checks.requirements.at[i].other);
    }
    plan->live.query.needs =
        (plan->live.query.needs & (NEED_KERNEL | NEED_LOG)) | NEED_BUS | NEED_CARDS;
}

void gather_needs(struct plan *plan)
{
    struct query *query = &plan->live.query;

    if (plan->view->ask)
        plan->view->ask(plan);
    ask_for(plan, plan->fields);

    bool whole_host = ask_for_requirements(plan) || plan->view->traits & VIEW_EVERY_GPU;
    if (has_checks(&plan->checks)) {
        ask_all_of_cuda(plan);
        query->needs |= NEEDS_OF_A_CHECK;
    }
    if (plan->checks.health) {
        ask_for_everything(plan);
        whole_host = true;
    }
    if (plan->checks.stages.has[STAGE_MEASURE] || plan->checks.stages.has[STAGE_MEMTEST] ||
        plan->checks.stages.has[STAGE_BURN])
        query->needs |= NEED_BUS;
    if (plan->checks.expected.count)
        query->needs |= NEED_WHOLE;
    query_add_selectors(query, plan->checks.devices, whole_host);
    if (plan->format->has_status && query->needs & NEED_INIT)
        query->needs |= NEED_ANSWER;
    if (query->needs & NEED_ANSWER)
        ask_for_named(plan, "name,multiprocessor_count");
    if (plan->cards)
        ask_only_the_kernel(plan);
    plan->checks.needs = query->needs;
    if (plan->view->traits & VIEW_NAMES_FIELDS)
        plan->checks.named = plan->fields;
}

static void prepare_all(const struct plan *plan, struct verdicts *verdicts,
                        struct output_context *output)
{
    output->fields = fleet_fields(verdicts, plan->cards);
    output->short_titles = true;
}

/* The named columns, then those of the stages that were asked for; in a table, the main ones. */
static void add_columns(const char *names, const struct plan *plan, struct output_context *output)
{
    struct fields all = fleet_fields(output->verdicts, plan->cards);

    output->short_titles = true;
    if (output->verdicts->count > 1)
        PUSH(output->fields.at, output->fields.count) = FIELD_NAMED(host);
    if (names)
        fields_lookup(names, &output->fields);
    for (size_t i = 0; i < all.count; i++)
        if (plan->checks.stages.has[all.at[i]->stage] &&
            !(names && all.at[i]->traits & TRAIT_NOTED))
            PUSH(output->fields.at, output->fields.count) = all.at[i];
}

static void prepare_summary(const struct plan *plan, struct verdicts *verdicts,
                            struct output_context *output)
{
    (void)verdicts;
    add_columns(summary_columns(plan), plan, output);
}

static void prepare_tests(const struct plan *plan, struct verdicts *verdicts,
                          struct output_context *output)
{
    (void)verdicts;
    add_columns(plan->view->for_people == write_groups ? NULL : TESTED, plan, output);
}

static void prepare_comparison(const struct plan *plan, struct verdicts *verdicts,
                               struct output_context *output)
{
    struct comparison *comparison = compare(verdicts, &plan->compare);

    results_add(&verdicts->results, comparison->results);
    output->comparison = comparison;
}

static void prepare_difference(const struct plan *plan, struct verdicts *verdicts,
                               struct output_context *output)
{
    struct checks checks = {.needs = (plan->cards ? NEED_CARDS : NEED_CUDA) | NEED_WHOLE,
                            .ignores_saved = plan->checks.ignores_saved};
    struct fleet fleet = {0};
    const char *error =
        read_files((struct strvec){plan->earlier.at, 1}, plan->input_deadline, &fleet);

    if (error)
        die("%s", printable(error));

    struct verdicts before = check_fleet(&fleet, &checks);
    struct difference *difference = diff(&before, verdicts, &plan->compare, plan->files.count);
    results_add(&verdicts->results, before.results);
    results_add(&verdicts->results, difference->results);
    output->difference = difference;
}

static void prepare_fits(const struct plan *plan, struct verdicts *verdicts,
                         struct output_context *output)
{
    struct fits *fits = find_kinds(verdicts, &plan->fit);
    struct search_options search = plan->binaries;

    search.deadline = plan->input_deadline;
    search.progress = plan->live.progress;
    search.wants_static_runtime = static_runtime_matters(fits, &plan->fit);

    struct binaries binaries = read_binaries(&search);
    if (binaries.replaced)
        die("--output %s would replace the input %s", printable(plan->output),
            printable(binaries.replaced));
    check_binaries(fits, binaries, &plan->fit, verdicts->count > 1);
    results_add(&verdicts->results, fits->results);
    output->fits = fits;
}

/* Not every toolkit builds for every target. */
static void prepare_arch(const struct plan *plan, struct verdicts *verdicts,
                         struct output_context *output)
{
    FOR_EACH_ROW (row, output) {
        struct capability capability = subject_capability(row);
        const char *text = NULL;

        if (plan->arch.f && has_feature_of(capability, 10, 0) == 1)
            text = plan->arch.style->refuses_f ? "PyTorch refuses the suffix f, so it is left out"
                                               : "the suffix f needs CUDA 12.9 or later";
        else if (last_toolkit(capability) != UNKNOWN &&
                 row->host->cuda_version / 1000 > last_toolkit(capability) / 1000)
            text =
                arena_printf("sm_%d needs CUDA %s or earlier, though the driver is newer",
                             capability_number(capability), release_text(last_toolkit(capability)));
        if (text && !(verdicts->results && streq(verdicts->results->message, text))) {
            struct result *note = result_new(OUTCOME_NOTE, "%s", text);

            note->next = verdicts->results;
            verdicts->results = note;
        }
    }
}

/* The first whose flag is given wins. */
static const struct view views[] = {
    {FLAG_LIST, CONTENT_LIST, NULL, NULL, NULL, VIEW_NO_HOSTS},
    {FLAG_COMPARE, CONTENT_COMPARISON, ask_for_comparison, NULL, prepare_comparison,
     VIEW_SHOWS_FAILURES},
    {FLAG_DIFF, CONTENT_DIFFERENCE, ask_for_comparison, NULL, prepare_difference, 0},
    {FLAG_FOR, CONTENT_FITS, NULL, NULL, prepare_fits, VIEW_NO_HOSTS},
    {FLAG_CAN_RUN, CONTENT_FITS, ask_for_fits, NULL, prepare_fits, 0},
    {FLAG_SNAPSHOT, CONTENT_FIELDS, ask_for_everything, write_snapshot, NULL, VIEW_EVERY_GPU},
    {FLAG_ARCH, CONTENT_FIELDS, ask_for_arch, write_arch, prepare_arch,
     VIEW_NAMES_FIELDS | VIEW_ALL_OR_NONE},
    {FLAG_ATTR, CONTENT_FIELDS, NULL, NULL, NULL, VIEW_NAMES_FIELDS},
    {FLAG_SUMMARY, CONTENT_FIELDS, ask_for_summary, write_table, prepare_summary, 0},
    {FLAG_ALL, CONTENT_FIELDS, ask_for_all_fields, write_groups, prepare_all, 0},
    {FLAG_CARDS, CONTENT_FIELDS, ask_for_summary, write_table, prepare_summary, 0},
    {FLAG_HEALTH, CONTENT_FIELDS, NULL, write_health, NULL, 0},
    {FLAG_P2P, CONTENT_FIELDS, NULL, write_peer_matrix, prepare_tests, 0},
    {FLAG_BURN, CONTENT_FIELDS, NULL, write_groups, prepare_tests, 0},
    {FLAG_MEMTEST, CONTENT_FIELDS, NULL, write_groups, prepare_tests, 0},
    {FLAG_MEASURE, CONTENT_FIELDS, NULL, write_groups, prepare_tests, 0},
    {FLAG_SMTEST, CONTENT_FIELDS, NULL, write_groups, prepare_tests, 0},
    {FLAG_TEST, CONTENT_FIELDS, NULL, write_table, prepare_tests, 0},
    {FLAG_FORMAT, CONTENT_FIELDS, ask_for_report, write_report, NULL, 0},
    {FLAG_REQUIRE, CONTENT_FIELDS, NULL, NULL, NULL, VIEW_SILENT},
    {FLAG_COUNT, CONTENT_FIELDS, ask_for_report, write_report, NULL, 0},
};

static bool is_chosen(enum flag flag, const struct options *options, const struct plan *plan)
{
    /* A requirement alone prints nothing, and any format but text implies --all. */
    if (flag == FLAG_CARDS && plan->checks.requirements.count && !options->given[FLAG_FORMAT].count)
        return false;
    if (flag == FLAG_ALL && plan->format != formats && !(plan->cards && plan->format->for_people))
        return true;
    return flag == FLAG_COUNT || options->given[flag].count;
}

const struct view *choose_view(const struct options *options, const struct plan *plan)
{
    const struct view *view = views;

    while (!is_chosen(view->flag, options, plan))
        view++;
    return view;
}

writer *view_writer(const struct plan *plan)
{
    if (plan->format->for_people && plan->view->for_people)
        return plan->view->for_people;
    return plan->format->writers[plan->view->content];
}
