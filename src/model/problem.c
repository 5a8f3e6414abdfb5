#include "model/problem.h"

#include <string.h>

#include "base/arena.h"
#include "base/map.h"

int status_rank(enum status status)
{
    static const int ranks[] = {
        [STATUS_USAGE] = 0,         [STATUS_NO_LIBCUDA] = 1,  [STATUS_NO_GPU] = 2,
        [STATUS_DRIVER_FAILED] = 3, [STATUS_HUNG] = 4,        [STATUS_CHECK_FAILED] = 5,
        [STATUS_BUSY] = 6,          [STATUS_UNAVAILABLE] = 7, [STATUS_OK] = 8,
    };

    return ranks[status];
}

void problem_add(struct problem **list, struct problem problem)
{
    while (*list && status_rank((*list)->status) <= status_rank(problem.status))
        list = &(*list)->next;
    problem.next = *list;
    *list = NEW(struct problem, 1);
    **list = problem;
}

const struct problem *host_problem(const struct host *host)
{
    return host->problems && host->problems->status != STATUS_UNAVAILABLE ? host->problems : NULL;
}

bool host_is_sound(const struct host *host)
{
    return !host_problem(host) || host->problems->status == STATUS_BUSY;
}

const char *host_status(const struct host *host)
{
    if (host_problem(host))
        return host->problems->cause;
    return host->unjudged ? NULL : "ok";
}

static void complain(struct complaint ***tail, struct map *made, const struct problem *problem,
                     const char *host)
{
    const char *key =
        format("%s\n%s\n%s", problem->cause, problem->message, join(problem->evidence, "\n"));
    void **slot = map_slot(made, key, strlen(key));

    if (!*slot) {
        *slot = **tail = NEW(struct complaint, 1);
        (**tail)->problem = problem;
        *tail = &(**tail)->next;
    }
    if (host)
        add_text(&((struct complaint *)*slot)->hosts, host);
}

const struct complaint *gather_complaints(const struct fleet *fleet)
{
    struct complaint *first = NULL, **tail = &first;
    struct host **hosts = hosts_in_order(fleet);
    struct map made = {0};

    for (int rank = 0; rank < status_rank(STATUS_OK); rank++) {
        for (const struct problem *problem = fleet->problems; problem; problem = problem->next)
            if (status_rank(problem->status) == rank)
                complain(&tail, &made, problem, NULL);
        for (size_t i = 0; i < fleet->count; i++)
            for (const struct problem *problem = hosts[i]->problems; problem;
                 problem = problem->next)
                if (status_rank(problem->status) == rank)
                    complain(&tail, &made, problem, hosts[i]->label);
    }
    return first;
}
