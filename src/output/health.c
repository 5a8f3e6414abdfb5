/* --health for people: a line for each check, or for a fleet the hosts that share a verdict. */
#include <string.h>

#include "base/arena.h"
#include "base/hostlist.h"
#include "base/map.h"
#include "base/str.h"
#include "fields/value.h"
#include "output/grid.h"

/* The groups share so many lines for their different failures, so that they fit a screen. */
enum { FAILURE_LINES = 24 };

static void write_checks(const struct output_context *output, const struct verdict *verdict)
{
    struct grid grid = {.columns = 4};

    for (const struct result *result = verdict->results; result; result = result->next) {
        grid_text(&grid,
                  result->outcome == OUTCOME_PASS   ? STYLE_GOOD
                  : result->outcome == OUTCOME_FAIL ? STYLE_BAD
                                                    : STYLE_WARN,
                  outcome_name(result->outcome));
        grid_text(&grid, STYLE_PLAIN, check_name(verdict, result));
        grid_text(&grid, STYLE_PLAIN, or_else(result->subject, ""));
        grid_text(&grid, STYLE_PLAIN, or_else(result->finding, result->message));
    }
    grid_write(output, &grid);
}

/* Zero has none. The keys stay in the order in which they came. */
struct hosts_by_key {
    struct map map;
    struct strvec keys;
};

struct failed_hosts {
    struct strvec hosts;
    struct hosts_by_key messages;
};

static struct failed_hosts *hosts_of(const struct hosts_by_key *groups, const char *key)
{
    return map_get(&groups->map, key, strlen(key));
}

static struct failed_hosts *add_host(struct hosts_by_key *groups, const char *key, const char *host)
{
    if (!hosts_of(groups, key)) {
        *map_slot(&groups->map, key, strlen(key)) = NEW(struct failed_hosts, 1);
        strvec_push(&groups->keys, key);
    }
    strvec_push(&hosts_of(groups, key)->hosts, host);
    return hosts_of(groups, key);
}

static void write_group(const struct output_context *output, const char *title,
                        const struct failed_hosts *group, size_t lines)
{
    struct strvec messages = group->messages.keys;
    struct grid grid = {.columns = 2, .indent = 2};

    for (size_t i = 0; i < MIN(messages.count, lines); i++) {
        grid_text(&grid, STYLE_BAD,
                  hostlist_fold(hosts_of(&group->messages, messages.at[i])->hosts));
        grid_text(&grid, STYLE_PLAIN, messages.at[i]);
    }
    write_section(output, arena_printf("%s: %s", title, hostlist_fold(group->hosts)), grid);
    if (messages.count > lines)
        fprintf(output->out, "  and %zu more; --json has them all\n", messages.count - lines);
}

static void write_fleet(const struct output_context *output)
{
    const struct verdicts *verdicts = output->verdicts;
    struct hosts_by_key groups = {0};
    struct strvec passed = {0};

    for (size_t i = 0; i < verdicts->count; i++) {
        const struct verdict *verdict = verdicts->sorted[i];
        const struct result *failure = gravest_failure(verdict->results);

        if (!failure) {
            strvec_push(&passed, verdict->label);
            continue;
        }

        const char *title = arena_printf("fail  %s, action %s", cause_name(failure),
                                         or_else(host_action(verdict), UNAVAILABLE));
        struct failed_hosts *group = add_host(&groups, title, verdict->label);
        for (const struct result *result = verdict->results; result; result = result->next)
            if (result->outcome == OUTCOME_FAIL)
                add_host(&group->messages, result->message, verdict->label);
    }
    write_styled(output, passed.count ? STYLE_GOOD : STYLE_PLAIN, "pass");
    fprintf(output->out, "  %zu of %s%s", passed.count, plural(verdicts->count, "host"),
            passed.count ? ": " : "");
    write_styled(output, STYLE_PLAIN, hostlist_fold(passed));
    fputc('\n', output->out);
    for (size_t i = 0; i < groups.keys.count; i++)
        write_group(output, groups.keys.at[i], hosts_of(&groups, groups.keys.at[i]),
                    MAX(FAILURE_LINES / groups.keys.count, 1));
}

void write_health(const struct output_context *output)
{
    if (output->verdicts->count > 1)
        write_fleet(output);
    else
        write_checks(output, output->verdicts->hosts);
}
