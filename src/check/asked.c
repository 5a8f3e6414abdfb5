#include "check/asked.h"

#include "base/arena.h"
#include "base/str.h"
#include "model/stages.h"
#include "model/worker_error.h"

enum { MOST_PASSES = 100000 };

bool is_check_flag(const char *flag)
{
    return stage_named(flag) || streq(flag, "health") || streq(flag, "require") ||
           streq(flag, "device") || streq(flag, "since") || streq(flag, "ignore-xid");
}

/* "2h", "1.5 days" or "1h30m". */
static const char *read_duration(const char *text, int64_t *seconds)
{
    static const struct {
        const char *names;
        int64_t seconds;
    } units[] = {{" s sec secs second seconds ", 1},
                 {" m min mins minute minutes ", 60},
                 {" h hr hrs hour hours ", 3600},
                 {" d day days ", 86400},
                 {" w week weeks ", 604800}};

    for (*seconds = 0; *(text = skip_spaces(text));) {
        struct decimal number;
        size_t length = 0, unit = 0;

        if (!parse_decimal(&text, &number) || number.whole < 0 || number.whole > INT32_MAX)
            return "it takes a duration, such as 30m, 2h or 7d";
        for (text = skip_spaces(text); is_letter(text[length]);)
            length++;
        while (unit < COUNT(units) &&
               !find_nocase(units[unit].names, arena_printf(" %.*s ", (int)length, text)))
            unit++;
        if (unit == COUNT(units))
            return "each number needs one of the units s, m, h, d and w, as in 2h";
        decimal_scale(&number, units[unit].seconds);
        *seconds = MIN(*seconds + number.whole, INT32_MAX);
        text += length;
    }
    return *seconds ? NULL : "it takes a duration of at least a second, such as 2h";
}

static const char *add_ignored_xids(const char *text, struct fault_filter *filter)
{
    enum { LARGEST_XID = 9999 };
    struct strbuf list = {0};

    if (filter->ignored_xids)
        strbuf_add_item(&list, ",", filter->ignored_xids);
    for (char **item = split(text, ','); *item; item++) {
        int64_t code = to_integer(trimmed(*item));

        if (code < 1 || code > LARGEST_XID)
            return "it takes the numbers of Xids, with commas, such as 63,94";
        strbuf_add_item(&list, ",", arena_printf("%" PRId64, code));
    }
    filter->ignored_xids = list.text;
    return NULL;
}

static const char *add_stage(struct stage_list *list, enum stage stage, const char *text)
{
    int64_t *amount = &list->amounts[stage];

    stage_list_add(list, stage);
    if (stage == STAGE_BURN)
        return parse_milliseconds(text, amount) && *amount
                   ? NULL
                   : "it takes a number of seconds above 0, such as 60";
    if (!*text)
        return NULL;
    *amount = to_integer(text);
    return *amount < 1 || *amount > MOST_PASSES
               ? arena_printf("it takes from 1 to %d passes", MOST_PASSES)
               : NULL;
}

const char *checks_add(struct checks *checks, const char *flag, const char *argument)
{
    if (streq(flag, "require"))
        return requirement_parse(argument,
                                 &PUSH(checks->requirements.at, checks->requirements.count));
    if (streq(flag, "device"))
        return selectors_parse(argument, &checks->devices);
    if (streq(flag, "since"))
        return read_duration(argument, &checks->filter.since);
    if (streq(flag, "ignore-xid"))
        return add_ignored_xids(argument, &checks->filter);
    if (stage_named(flag))
        return add_stage(&checks->stages, stage_named(flag), argument);
    if (!streq(flag, "health"))
        return "this release has no such check";

    checks->health = *argument ? HEALTH_FULL : HEALTH_QUICK;
    FOR_EACH_STAGE (stage)
        if (*argument && stages[stage].traits & IS_IN_EVERY_FULL)
            stage_list_add(&checks->stages, stage);
    return *argument && !streq(argument, "full") ? "write --health or --health=full" : NULL;
}

static bool asked_the_same(const struct host *a, const struct host *b)
{
    size_t i = 0;

    while (i < MIN(a->check_count, b->check_count) &&
           streq(a->checks[i]->flag, b->checks[i]->flag) &&
           streq(or_else(a->checks[i]->argument, ""), or_else(b->checks[i]->argument, "")))
        i++;
    return i == a->check_count && i == b->check_count;
}

void read_saved_checks(const struct host *host, struct saved_checks *saved)
{
    if (saved->host && asked_the_same(host, saved->host))
        return;
    *saved = (struct saved_checks){{.fails_on = FAILS_A_CHECK, .only_failures = true}, host, NULL};
    for (size_t i = 0; i < host->check_count && !saved->error; i++) {
        const char *flag = or_else(host->checks[i]->flag, ""),
                   *argument = or_else(host->checks[i]->argument, "");
        const char *error = checks_add(&saved->checks, flag, argument);

        if (error)
            saved->error = arena_printf(
                "the snapshot was taken with --%s %s, which only a newer cuprobe can check: %s",
                flag, argument, error);
    }
}

static const char *flag_text(enum stage stage, int64_t amount)
{
    if (stage == STAGE_BURN)
        return arena_printf("--burn %g", (double)amount / 1000);
    return arena_printf(amount > 1 || (amount && stage == STAGE_MEMTEST) ? "--%s=%" PRId64 : "--%s",
                        stages[stage].name, amount);
}

static int64_t amount_of(const struct checks *saved, enum stage stage)
{
    return saved->stages.amounts[stage] ? saved->stages.amounts[stage]
                                        : stages[stage].default_amount;
}

/* Release 1.1.0 saved no checks, and then nothing is known to be short. */
static enum stage short_stage(const struct host *host, const struct checks *saved,
                              const struct stage_list *asked)
{
    FOR_EACH_STAGE (stage)
        if (host->check_count && amount_of(saved, stage) < asked->amounts[stage])
            return stage;
    return STAGE_NONE;
}

struct result *check_amounts(const struct host *host, const struct checks *saved,
                             const struct stage_list *asked)
{
    enum stage stage = short_stage(host, saved, asked);

    if (stage)
        return failure_new(CAUSE_field_unavailable,
                           arena_printf("the snapshot holds a shorter test than %s",
                                        flag_text(stage, asked->amounts[stage])));
    if (!host->check_count && (asked->amounts[STAGE_BURN] || asked->amounts[STAGE_MEMTEST]))
        return result_new(
            OUTCOME_NOTE,
            "the snapshot is of release 1.1.0, which did not record how long its tests ran");
    return NULL;
}

const char *why_input_lacks_tests(const struct fleet *fleet, const struct checks *checks)
{
    struct saved_checks saved = {0};
    struct strvec flags = {0};

    if (!checks->stages.has[STAGE_TEST] || !fleet->count)
        return NULL;
    for (size_t i = 0; i < fleet->count; i++) {
        const struct host *host = fleet->hosts[i];

        /* Its tests may have been asked for, and it has a failure to report in any case. */
        if (!host->gpu_count || host->damage || is_error(host->error))
            return NULL;
        read_saved_checks(host, &saved);
        for (size_t j = 0; j < host->gpu_count; j++)
            if (!missing_stage(host->gpus[j], &checks->stages) &&
                (!short_stage(host, &saved.checks, &checks->stages) ||
                 test_result(host->gpus[j]) == TEST_FAIL))
                return NULL;
    }
    FOR_EACH_STAGE (stage)
        if (stage != STAGE_TEST && checks->stages.has[stage] &&
            (checks->health != HEALTH_FULL ||
             checks->stages.amounts[stage] > stages[stage].default_amount))
            strvec_push(&flags, flag_text(stage, checks->stages.amounts[stage]));
    if (checks->health == HEALTH_FULL || !flags.count)
        strvec_push(&flags, checks->health == HEALTH_FULL ? "--health=full" : "--test");
    return arena_printf("the snapshot lacks this test or holds a shorter one, and tests cannot run "
                        "on a file; take the snapshot with %s",
                        strvec_join(flags, " "));
}
