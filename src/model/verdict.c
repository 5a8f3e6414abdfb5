#include "model/verdict.h"

#include <string.h>

#include "base/arena.h"
#include "base/map.h"
#include "base/str.h"

enum { RANK_OK = 8, RANK_WARNING, RANK_NOTE, RANK_PASS };

/* Smaller is graver. */
static int status_rank(enum status status)
{
    static const int ranks[] = {
        [STATUS_USAGE] = 0,         [STATUS_NO_LIBCUDA] = 1,  [STATUS_NO_GPU] = 2,
        [STATUS_DRIVER_FAILED] = 3, [STATUS_HUNG] = 4,        [STATUS_CHECK_FAILED] = 5,
        [STATUS_BUSY] = 6,          [STATUS_UNAVAILABLE] = 7, [STATUS_OK] = RANK_OK,
    };

    return ranks[status];
}

static int result_rank(const struct result *result)
{
    return result->outcome == OUTCOME_FAIL ? status_rank(result->status)
                                           : RANK_PASS - (int)result->outcome;
}

struct result *result_new(enum outcome outcome, const char *pattern, ...)
{
    struct strbuf message = {0};
    va_list args;

    va_start(args, pattern);
    strbuf_vprintf(&message, pattern, args);
    va_end(args);
    return CLONE(((struct result){.outcome = outcome, .message = message.text}));
}

struct result *result_copy(const struct result *result, enum outcome outcome)
{
    struct result *copy = CLONE(*result);

    copy->outcome = outcome;
    copy->next = NULL;
    return copy;
}

void results_add(struct result **list, struct result *more)
{
    while (*list && more)
        list = &(*list)->next;
    if (more)
        *list = more;
}

const char *outcome_name(enum outcome outcome)
{
    return outcome == OUTCOME_PASS ? "pass" : outcome == OUTCOME_FAIL ? "fail" : "note";
}

const char *check_name(const struct verdict *verdict, const struct result *result)
{
    return or_else(result->check, verdict->down ? "CUDA" : or_else(result->cause, "other"));
}

const struct result *gravest_failure(const struct result *list)
{
    const struct result *gravest = NULL;

    for (; list; list = list->next)
        if (result_rank(list) < (gravest ? result_rank(gravest) : RANK_OK))
            gravest = list;
    return gravest;
}

const struct result *host_failure(const struct verdict *verdict)
{
    const struct result *gravest = gravest_failure(verdict->results);

    return gravest && gravest->status != STATUS_UNAVAILABLE ? gravest : NULL;
}

bool host_is_sound(const struct verdict *verdict)
{
    return !host_failure(verdict) || host_failure(verdict)->status == STATUS_BUSY;
}

const char *host_status(const struct verdict *verdict)
{
    if (host_failure(verdict))
        return host_failure(verdict)->cause;
    return verdict->cuda_unchecked ? NULL : "ok";
}

static enum action graver(enum action action, const struct result *result, const char *address)
{
    return result && (!address || streq(result->address, address)) ? MAX(action, result->action)
                                                                   : action;
}

/* With NULL for the whole host. */
static const char *find_action(const struct verdict *verdict, const char *address)
{
    enum action action = ACTION_NONE;

    for (size_t i = 0; i < verdict->cards.count; i++)
        if (address || !verdict->cards.at[i].only_warns)
            action = graver(action, verdict->cards.at[i].fault, address);
    for (const struct result *result = verdict->results; result; result = result->next)
        if (result->outcome == OUTCOME_FAIL)
            action = graver(action, result, address);
    /* An NVSwitch is reset together with all GPUs. */
    for (const struct result *fault = verdict->host_faults; fault; fault = fault->next)
        action = graver(action, fault, fault->address ? NULL : address);
    return action || verdict->host->log_error == 0 ? action_name(action) : NULL;
}

const char *card_action(const struct verdict *verdict, const char *address)
{
    return address ? find_action(verdict, address) : NULL;
}

const char *host_action(const struct verdict *verdict)
{
    return find_action(verdict, NULL);
}

static enum status status_of(const struct result *list)
{
    return gravest_failure(list) ? gravest_failure(list)->status : STATUS_OK;
}

enum status exit_status(const struct verdicts *verdicts)
{
    enum status gravest = status_of(verdicts->results);

    for (size_t i = 0; i < verdicts->count; i++) {
        const struct verdict *verdict = &verdicts->hosts[i];
        enum status status = verdicts->count > 1 && !host_is_sound(verdict)
                                 ? STATUS_CHECK_FAILED
                                 : status_of(verdict->results);

        if (status_rank(status) < status_rank(gravest))
            gravest = status;
    }
    return gravest;
}

struct grouping {
    struct shared_result **tail;
    struct map by_text;
};

static void group_rank(struct grouping *groups, int rank, const struct result *result,
                       const char *host)
{
    for (; result; result = result->next) {
        if (result_rank(result) != rank)
            continue;

        /* Hosts share a warning whatever their evidence. */
        const char *key = arena_printf(
            "%d %s %s\n%s", rank, rank == RANK_NOTE ? or_else(result->check, "") : "",
            result->message,
            rank < RANK_OK && result->evidence.count ? strvec_join(result->evidence, "\n") : "");
        void **slot = map_slot(&groups->by_text, key, strlen(key));

        if (!*slot) {
            *slot = *groups->tail = CLONE(((struct shared_result){.result = result}));
            groups->tail = &(*groups->tail)->next;
        }

        struct shared_result *shared = *slot;
        shared->has_other_subjects |=
            result->subject && !streq(result->subject, shared->result->subject);
        if (host && (!shared->hosts.count || shared->hosts.at[shared->hosts.count - 1] != host))
            strvec_push(&shared->hosts, host);
    }
}

const struct shared_result *group_results(const struct verdicts *verdicts)
{
    struct shared_result *first = NULL;
    struct grouping groups = {.tail = &first};

    for (int rank = 0; rank < RANK_PASS; rank++) {
        group_rank(&groups, rank, verdicts->results, NULL);
        for (size_t i = 0; i < verdicts->count; i++)
            group_rank(&groups, rank, verdicts->sorted[i]->results, verdicts->sorted[i]->label);
    }
    return first;
}
