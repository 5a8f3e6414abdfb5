#include "model/verdict.h"

#include <string.h>

#include "base/arena.h"
#include "base/map.h"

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

void results_add(struct result **list, struct result *more)
{
    while (*list && more)
        list = &(*list)->next;
    if (more)
        *list = more;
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
            "%d %s %s\n%s", rank, result->subject && rank == RANK_NOTE ? result->subject : "",
            result->message,
            rank < RANK_OK && result->evidence.count ? strvec_join(result->evidence, "\n") : "");
        void **slot = map_slot(&groups->by_text, key, strlen(key));

        if (!*slot) {
            *slot = *groups->tail = CLONE(((struct shared_result){.result = result}));
            groups->tail = &(*groups->tail)->next;
        }

        struct strvec *hosts = &((struct shared_result *)*slot)->hosts;
        if (host && (!hosts->count || hosts->at[hosts->count - 1] != host))
            strvec_push(hosts, host);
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
