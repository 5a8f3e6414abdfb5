#include "cli/plan.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/clock.h"
#include "base/die.h"
#include "base/hostlist.h"
#include "base/str.h"
#include "base/unicode.h"
#include "check/asked.h"
#include "fields/lookup.h"
#include "model/stages.h"
#include "output/outfile.h"
#include "snapshot/line_writer.h"

enum {
    TIMEOUT_MS = 50000, /* Slurm kills a health check at 60 s */
    TURNS = 10,         /* that the default deadline allows a stage in which GPUs take turns */

    QUOTED_IN_ERROR = 80,
};

static bool has(const struct options *options, enum flag flag)
{
    return options->given[flag].count;
}

static const char *argument(const struct options *options, enum flag flag)
{
    return has(options, flag) ? options->given[flag].at[0] : NULL;
}

static const char *choose_format(const char *name, const struct format **row)
{
    struct strvec names = {0};

    for (*row = formats; (*row)->name && !streq((*row)->name, name); ++*row)
        strvec_push(&names, (*row)->name);
    if (starts_with(name, "csv,"))
        return "that is nvidia-smi's; use -f csv, or no -f for values without a header or units";
    return (*row)->name ? NULL : arena_printf("the formats are %s", strvec_join(names, ", "));
}

static int64_t default_timeout(const struct stage_list *list)
{
    int64_t ms = TIMEOUT_MS;

    FOR_EACH_STAGE (stage)
        if (list->has[stage] && (!(stages[stage].traits & IS_IN_HEALTH) ||
                                 list->amounts[stage] > stages[stage].default_amount))
            ms += stage_budget(list, stage) * (takes_turns(stage) ? TURNS : 1);
    return ms;
}

static const char *list_matching(const char *pattern, struct fields *found)
{
    struct fields all = known_fields();

    for (size_t i = 0; i < all.count; i++)
        if (field_matches(all.at[i], pattern))
            PUSH(found->at, found->count) = all.at[i];
    return found->count ? NULL : field_lookup(pattern, found);
}

/* A snapshot records each of these. */
static const char *add_check(struct plan *plan, const char *flag, const char *text)
{
    if (plan->live.check_count == MAX_CHECKS || strlen(text) > MAX_VALUE)
        return arena_printf("checks are limited to %d flags of %d bytes each", MAX_CHECKS,
                            MAX_VALUE);
    PUSH(plan->live.checks, plan->live.check_count) =
        CLONE(((struct check){flag, *text ? text : NULL}));
    return checks_add(&plan->checks, flag, text);
}

/* Returns what is wrong with the flag's argument, or NULL. */
static const char *read_argument(struct plan *plan, enum flag flag, const char *text)
{
    if (is_check_flag(flag_name(flag) + strlen("--")))
        return add_check(plan, flag_name(flag) + strlen("--"), text);
    switch (flag) {
    case FLAG_ATTR:
        return fields_lookup(text, &plan->fields);
    case FLAG_LIST:
        return list_matching(text, &plan->fields);
    case FLAG_IGNORE:
        return plan->binaries.paths.count ? NULL : fields_lookup(text, &plan->compare.ignored);
    case FLAG_FOR:
        return describe_host(text, &plan->fit);
    case FLAG_HOSTS:
        return hostlist_expand(text, &plan->checks.expected);
    case FLAG_FORMAT:
        return choose_format(text, &plan->format);
    case FLAG_JSON:
        return choose_format("json", &plan->format);
    case FLAG_ARCH:
        plan->checks.arch_style = text;
        return arch_choice_parse(text, &plan->arch);
    case FLAG_TIMEOUT:
        return parse_milliseconds(text, &plan->live.timeout_ms)
                   ? NULL
                   : "it takes from 0 to 2147483647 seconds, such as 2.5";
    case FLAG_HOSTNAME:
        return strlen(text) > MAX_HOST_NAME
                   ? arena_printf("it is longer than the limit of %d bytes", MAX_HOST_NAME)
                   : NULL;
    case FLAG_SYSROOT:
        return access(arena_printf("%s/.", text), X_OK) == 0 ? NULL : strerror(errno);
    case FLAG_DIFF:
        return streq(text, "-") || access(text, R_OK) == 0 ? NULL : strerror(errno);
    case FLAG_OUTPUT:
        return outfile_check(text);
    default:
        return NULL;
    }
}

static struct fields without_repeats(struct fields fields)
{
    struct fields kept = {0};

    for (size_t i = 0; i < fields.count; i++) {
        size_t j = 0;

        while (j < kept.count && kept.at[j] != fields.at[i])
            j++;
        if (j == kept.count)
            PUSH(kept.at, kept.count) = fields.at[i];
    }
    return kept;
}

/* The input that --output would replace, or NULL. */
static const char *replaced_input(const struct options *options)
{
    static const enum flag inputs[] = {FLAG_FROM, FLAG_LIBCUDA, FLAG_CAN_RUN, FLAG_DIFF};
    const char *output = argument(options, FLAG_OUTPUT);

    for (size_t i = 0; i < COUNT(inputs) && output; i++)
        for (size_t j = 0; j < options->given[inputs[i]].count; j++)
            if (outfile_would_replace(output, options->given[inputs[i]].at[j]))
                return options->given[inputs[i]].at[j];
    return NULL;
}

const char *plan_polled_file(const struct options *options)
{
    const struct format *format;

    if (choose_format(argument(options, FLAG_FORMAT), &format) || !format->is_polled ||
        replaced_input(options))
        return NULL;
    return argument(options, FLAG_OUTPUT);
}

static _Noreturn void die_of_format(const struct plan *plan)
{
    struct strvec names = {0};

    for (const struct format *format = formats; format->name; format++)
        if (format->writers[plan->view->content] && (format == formats || !format->for_people))
            strvec_push(&names, format->name);
    die("%s has no %s form; it has %s", flag_name(plan->view->flag), plan->format->name,
        strvec_join(names, ", "));
}

struct plan plan_make(const struct options *options)
{
    struct plan plan = {
        .format = formats,
        .files = options->given[FLAG_FROM],
        .earlier = options->given[FLAG_DIFF],
        .binaries = {.paths = options->given[FLAG_CAN_RUN],
                     .ignored = options->given[FLAG_IGNORE],
                     .output = argument(options, FLAG_OUTPUT)},
        .fit = {.is_strict = has(options, FLAG_STRICT),
                .is_this_machine = !has(options, FLAG_FROM) && !has(options, FLAG_FOR)},
        .output = argument(options, FLAG_OUTPUT),
        .quiet = has(options, FLAG_QUIET),
        .cards = has(options, FLAG_CARDS)};
    const char *libcuda = argument(options, FLAG_LIBCUDA);

    check_conflicts(options);
    if (replaced_input(options))
        die("--output %s would replace the input %s", printable(plan.output),
            printable(replaced_input(options)));
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++)
        for (size_t i = 0; i < options->given[flag].count; i++) {
            const char *typed = options->given[flag].at[i],
                       *error = read_argument(&plan, flag, typed);

            if (error)
                die("%s '%s': %s", flag_name(flag), shorten(typed, QUOTED_IN_ERROR),
                    printable(error));
        }

    for (size_t i = 0; i < plan.checks.requirements.count; i++)
        if (likely_mistake(&plan.checks.requirements.at[i]))
            strvec_push(&plan.warnings, likely_mistake(&plan.checks.requirements.at[i]));

    plan.view = choose_view(options, &plan);
    if (!view_writer(&plan))
        die_of_format(&plan);
    if (plan.format->has_keys || plan.view->flag != FLAG_ATTR)
        plan.fields = without_repeats(plan.fields);
    plan.compare.of_cards = plan.cards;
    plan.compare.chosen = plan.fields;
    plan.compare.side_by_side = has(options, FLAG_ALL);

    plan.live.hostname = argument(options, FLAG_HOSTNAME);
    plan.live.sysroot = argument(options, FLAG_SYSROOT);
    plan.live.libcuda = libcuda ? arena_printf("%s", libcuda) : NULL;

    gather_needs(&plan);
    if (plan.checks.since && !(plan.checks.needs & NEED_LOG) && !plan.files.count)
        die("--since has no effect here; use it with --health, --cards, or the field action or "
            "host_action");
    plan.checks.ignores_saved = !plan.files.count;
    plan.live.devices = plan.checks.devices;
    plan.live.stages = plan.checks.stages;
    plan.live.health = plan.checks.health;

    plan.input_deadline = plan.live.timeout_ms ? now_ms() + plan.live.timeout_ms : NEVER;
    /* A launcher that feeds a pipe takes as long as its slowest host, so only -t hurries it. */
    if (!has(options, FLAG_TIMEOUT) && !plan.files.count)
        plan.live.timeout_ms = default_timeout(&plan.checks.stages);
    if (!plan.files.count && plan.checks.stages.has[STAGE_BURN] && plan.live.timeout_ms &&
        plan.live.timeout_ms <= plan.checks.stages.amounts[STAGE_BURN])
        die("the burn takes %g s, so it cannot end within --timeout %g; raise the timeout or leave "
            "it out",
            (double)plan.checks.stages.amounts[STAGE_BURN] / 1000,
            (double)plan.live.timeout_ms / 1000);
    plan.live.deadline = plan.live.timeout_ms ? now_ms() + plan.live.timeout_ms : NEVER;
    return plan;
}
