#include "check/check.h"

#include "base/arena.h"
#include "base/str.h"
#include "check/asked.h"
#include "check/describe.h"
#include "check/diagnosis.h"
#include "check/past_faults.h"
#include "model/card.h"
#include "model/derive.h"
#include "model/events.h"
#include "model/worker_error.h"

static void add_note(struct verdict *verdict, const char *text)
{
    results_add(&verdict->results, result_new(OUTCOME_NOTE, "%s", text));
}

static void add_notes(struct verdict *verdict, const struct checks *checks)
{
    const struct host *host = verdict->host;

    if (host->libcuda_off_path == 1 && !has_cause(host_failure(verdict), CAUSE_off_path) &&
        checks->fails_on & FAILS_ON_LIBRARY)
        add_note(
            verdict,
            arena_printf("%s is not on the library search path, so other programs will not find it",
                         or_else(host->libcuda_path, "libcuda")));
    if (checks->fails_on & FAILS_ON_LIBRARY)
        results_add(&verdict->results, warn_of_stub(host));
    if (verdict->cuda_unchecked && !host_failure(verdict) && describe_report_gap(host))
        add_note(verdict, describe_report_gap(host));
    if (checks->of_cards && host->sysinfo_cut == 1 && !verdict->down)
        add_note(verdict,
                 "the nvidia module's files in /proc did not respond; the driver may be hung");
    for (size_t i = 0; i < verdict->selected_count && checks->shows_cores; i++) {
        struct capability capability = subject_capability(&verdict->selected[i]);

        if (capability.major && !architecture_name(capability))
            add_note(
                verdict,
                arena_printf("compute capability %s is unknown to this version of cuprobe, so its "
                             "cores, architecture and peak rates are n/a",
                             capability_text(capability)));
    }
}

static const char *why_unavailable(const struct host *host, const struct field *field)
{
    return field->fetch & FETCH_LOG && describe_closed_log(host)
               ? arena_printf(": the kernel log is %s", describe_closed_log(host))
               : "";
}

static struct result *check_available(const struct verdict *verdict, struct fields named)
{
    for (size_t i = 0; i < named.count; i++) {
        const struct field *field = named.at[i];

        if (is_host_field(field) && !is_known(field_value(field, &verdict->self)))
            return failure_new(CAUSE_field_unavailable,
                               arena_printf("%s is unavailable%s", field->name,
                                            why_unavailable(verdict->host, field)));
        for (size_t j = 0; j < verdict->selected_count && !is_host_field(field); j++)
            if (!is_known(field_value(field, &verdict->selected[j])))
                return failure_new(CAUSE_field_unavailable,
                                   arena_printf("%s is unavailable on %s%s", field->name,
                                                subject_title(&verdict->selected[j]),
                                                why_unavailable(verdict->host, field)));
    }
    return NULL;
}

/* A GPU may call every question unknown, and then no error shows that it is dead. */
static struct result *check_answers(const struct subject *subject)
{
    if (subject->gpu->name || count_attrs(subject->gpu))
        return NULL;

    struct result *failure = failure_new(
        CAUSE_gpu_mute, arena_printf("the driver returns no name and no attributes for %s",
                                     subject_title(subject)));
    failure->subject = subject_title(subject);
    return failure;
}

/* An incomplete report answers a look-up, but proves nothing. */
static struct result *check_whole(struct verdict *verdict, const struct checks *checks)
{
    const struct host *host = verdict->host;
    const char *gap = describe_report_gap(host);
    bool lacks_gpus = host->device_count > (int64_t)list_gpus(host).count;

    verdict->cuda_unchecked |= gap != NULL;
    if (gap && (checks->fails_on & FAILS_ON_PARTIAL_REPORT || (lacks_gpus && checks->every_gpu)))
        return failure_new(CAUSE_report_incomplete, gap);
    return NULL;
}

static struct result *select_devices(struct verdict *verdict, struct selectors devices, bool cards)
{
    const struct host *host = verdict->host;
    struct subjects all = (cards ? list_cards : list_gpus)(host), chosen;

    if (cards && !all.count)
        return failure_new(CAUSE_no_cards,
                           arena_printf("the kernel shows no card; the PCI bus %s %s",
                                        host->bus_devices > 0 ? "has" : "is", describe_bus(host)));

    const char *error = select_from(all, devices, &chosen);
    verdict->selected = chosen.at;
    verdict->selected_count = chosen.count;
    for (size_t i = 0; i < chosen.count; i++)
        chosen.at[i].verdict = verdict;
    return error ? failure_new(CAUSE_no_such_device, error) : NULL;
}

/* Whether a card's fault is shown as a warning. Otherwise --health fails for it, or it is left out.
 */
static bool is_warning(const struct card_state *state, const struct checks *checks)
{
    if (!state->fault)
        return false;
    if (!card_fails(state))
        return true;
    if (state->status == CARD_FAULTY)
        return checks->warns_of_log && !checks->health;
    /* -d can only select GPUs that CUDA has, so it always leaves a dead card out. */
    return !checks->health || checks->devices.count;
}

static void add_warnings(struct verdict *verdict, const struct checks *checks)
{
    for (size_t i = 0; i < verdict->cards.count; i++) {
        const struct card_state *state = &verdict->cards.at[i];

        if (is_warning(state, checks))
            results_add(&verdict->results, result_copy(state->fault, OUTCOME_WARNING));
    }
    if (checks->health || !checks->warns_of_log)
        return;
    for (const struct result *fault = verdict->host_faults; fault; fault = fault->next)
        results_add(&verdict->results, result_copy(fault, OUTCOME_WARNING));
}

static void check_host(struct verdict *verdict, const struct checks *checks)
{
    const struct host *host = verdict->host;
    bool uses_cuda = checks->fails_on & FAILS_ON_INIT, has_rows = uses_cuda || checks->of_cards;
    enum cuda_state cuda = driver_fails(host, checks->fails_on) ? CUDA_FAILS
                           : uses_cuda                          ? CUDA_WORKS
                                                                : CUDA_UNTRIED;

    verdict->cuda_unchecked = !uses_cuda;
    verdict->cards = find_card_states(host, cuda, checks->filter);
    verdict->host_faults = past_host_faults(host, checks->filter);
    if (verdict->missing)
        verdict->results =
            failure_new(CAUSE_host_missing, "the input has no snapshot of this host");
    else if (cuda == CUDA_FAILS)
        verdict->results = diagnose(host, verdict->cards);
    else if (checks->health && host->from_report == 1)
        verdict->results = failure_new(
            CAUSE_bad_input, arena_printf("--health needs a snapshot, and %s is a deviceQuery "
                                          "report; run cuprobe --health --snapshot on that machine",
                                          or_else(host->origin, "this")));
    else if (has_rows)
        verdict->results = select_devices(verdict, checks->devices, checks->of_cards);
    if (cuda == CUDA_FAILS && checks->arch_style)
        offer_cards(verdict->results, host, checks->arch_style);
    verdict->down = verdict->results;
    if (cuda != CUDA_FAILS && has_rows)
        add_warnings(verdict, checks);
    if (verdict->down)
        return;

    if (host->from_report == 1)
        results_add(&verdict->results, check_whole(verdict, checks));
    for (size_t i = 0; i < verdict->selected_count && !checks->of_cards; i++) {
        if (checks->fails_on & FAILS_ON_MUTE_GPU)
            results_add(&verdict->results, check_answers(&verdict->selected[i]));
        if (!checks->health)
            results_add(&verdict->results, check_test(&verdict->selected[i], &checks->stages));
    }
    if (checks->health)
        results_add(&verdict->results, check_health(verdict, checks));
    results_add(&verdict->results, check_requirements(verdict, checks->requirements));
    results_add(&verdict->results, check_available(verdict, checks->named));
}

static bool is_same_finding(const struct result *a, const struct result *b)
{
    return a->cause == b->cause && streq(or_else(a->subject, ""), or_else(b->subject, "")) &&
           streq(or_else(a->requirement, ""), or_else(b->requirement, ""));
}

static struct result *find_same(struct result *list, const struct result *wanted)
{
    for (struct result *result = list; result; result = result->next)
        if (is_same_finding(result, wanted))
            return result;
    return NULL;
}

/* A failure that the verdict already has, as a warning or as a failure, stands once. */
static void add_failures(struct verdict *verdict, const struct result *list)
{
    struct result *others = NULL;

    for (const struct result *result = list; result; result = result->next) {
        if (result->outcome != OUTCOME_FAIL)
            continue;

        struct result *same = find_same(verdict->results, result);
        if (same)
            same->outcome = OUTCOME_FAIL;
        else
            results_add(&others, result_copy(result, OUTCOME_FAIL));
    }
    results_add(&verdict->results, others);
}

/* A snapshot fails wherever it is read if it failed on its node. -d and --since may narrow that. */
static void check_as_saved(struct verdict *verdict, const struct saved_checks *saved,
                           const struct checks *checks)
{
    struct arena mark = arena_mark();
    struct verdict *then = NEW(struct verdict, 1);
    struct checks asked = saved->checks;

    then->host = verdict->host;
    then->self = (struct subject){.verdict = then, .host = then->host};
    asked.filter = checks->filter;
    asked.devices = asked.devices.count ? asked.devices : checks->devices;
    if (saved->error)
        then->results = failure_new(CAUSE_bad_input, saved->error);
    else
        check_host(then, &asked);

    if (!gravest_failure(then->results)) {
        arena_rewind(mark);
        return;
    }
    add_failures(verdict, then->results);
}

static bool cuda_has(const struct verdict *verdict, const struct card *card)
{
    return !is_error(verdict->host->error) && card_gpu(verdict->host, card);
}

/* The card that most needs an action is often one that CUDA lacks, so those get rows as well. */
static void add_card_rows(struct verdict *verdict, struct fields named)
{
    struct subject *rows = NEW(struct subject, verdict->selected_count + verdict->cards.count);
    int index = (int)verdict->host->gpu_count;

    for (size_t i = 0; i < verdict->selected_count; i++)
        rows[i] = verdict->selected[i];
    for (const struct card_state *state = verdict->cards.at;
         state < verdict->cards.at + verdict->cards.count; state++)
        if (!cuda_has(verdict, state->card) && (state->fault || verdict->down))
            rows[verdict->selected_count++] =
                (struct subject){verdict, verdict->host, NULL, state->card, index++};
    verdict->selected = rows;
    /* A script must not take n/a in one of these rows for a value. */
    if (!gravest_failure(verdict->results))
        results_add(&verdict->results, check_available(verdict, named));
}

static void judge(struct verdict *verdict, const struct checks *given, unsigned fails_on,
                  struct saved_checks *saved)
{
    struct checks checks = *given;
    bool as_saved = !given->ignores_saved && !given->of_cards;

    checks.fails_on = fails_on;
    read_saved_checks(verdict->host, saved);
    if (as_saved && !checks.filter.since)
        checks.filter.since = saved->checks.filter.since;
    if (as_saved && !checks.filter.ignored_xids)
        checks.filter.ignored_xids = saved->checks.filter.ignored_xids;
    check_host(verdict, &checks);
    if (as_saved && !verdict->down && (has_checks(&saved->checks) || saved->error))
        check_as_saved(verdict, saved, &checks);
    if (as_saved && !verdict->down)
        results_add(&verdict->results,
                    check_amounts(verdict->host, &saved->checks, &checks.stages));
    results_add(&verdict->results, check_record(verdict->host));
    add_notes(verdict, given);
    if (fields_have(checks.named, FIELD_NAMED(action)) && fails_on & FAILS_ON_INIT &&
        !checks.devices.count && verdict->cards.count)
        add_card_rows(verdict, checks.named);
}

static struct result *check_input(const struct fleet *fleet)
{
    struct result *results = NULL;

    for (size_t i = 0; i < fleet->bad_files.count; i++)
        results_add(&results, failure_new(CAUSE_bad_input, fleet->bad_files.at[i]));
    if (fleet->stalled_file)
        results_add(&results, failure_new(CAUSE_stalled_input,
                                          arena_printf("%s had not ended by the deadline",
                                                       fleet->stalled_file)));
    for (size_t i = 0; i < fleet->notes.count; i++)
        results_add(&results, result_new(OUTCOME_NOTE, "%s", fleet->notes.at[i]));
    return results;
}

struct verdicts check_fleet(const struct fleet *fleet, const struct checks *checks)
{
    struct verdicts verdicts = check_expected_hosts(fleet, checks->expected);

    struct saved_checks saved = {0};

    verdicts.results = check_input(fleet);

    for (size_t i = 0; i < verdicts.count; i++) {
        struct verdict *verdict = &verdicts.hosts[i];
        /* A lone snapshot answers as its machine would have. In a fleet, no failure is hidden. */
        bool always_cuda =
            (verdicts.count > 1 || verdict->host->from_report == 1) && !checks->of_cards;

        judge(verdict, checks, checks->fails_on | (always_cuda ? FAILS_ON_CUDA : 0U), &saved);
    }
    return verdicts;
}
