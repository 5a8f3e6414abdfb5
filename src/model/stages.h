/* The GPU tests of stages.def, and what a GPU's record says of them. */
#ifndef MODEL_STAGES_H
#define MODEL_STAGES_H

#include "model/host.h"
#include "model/query.h"

enum sharing {
    SHARING_SHARED,   /* it starts at once, whatever the other GPUs do */
    SHARING_ALONE,    /* it needs the links to itself, so GPUs take turns */
    SHARING_TOGETHER, /* all GPUs start it at the same time */
    SHARING_PEERS,    /* it needs the other GPUs too, so it comes last, in a worker of its own */
};

enum stage_trait {
    IS_IN_HEALTH = 1 << 0,     /* --health runs it where that can harm no job */
    IS_IN_EVERY_FULL = 1 << 1, /* a saved --health=full is incomplete without it */
    NEEDS_FLAG = 1 << 2,       /* naming one of its fields does not start it */
    NEEDS_IDLE_GPU = 1 << 3,
};

/* The values of a stage's key. The supervisor writes the first, and the worker the others. */
#define STAGE_ASKED "asked"
#define STAGE_WAITING "waiting"
#define STAGE_RUNNING "running"
#define STAGE_PASSED "passed"

/* The step that follows the last stage. */
#define STEP_DONE "done"

extern const struct stage_info {
    const char *name;
    enum key key;
    enum sharing sharing;
    unsigned traits;
    int64_t default_amount, budget_ms, unit_ms;
} stages[STAGE_COUNT];

static inline bool takes_turns(enum stage stage)
{
    return stages[stage].sharing == SHARING_ALONE || stages[stage].sharing == SHARING_PEERS;
}

static inline bool health_runs(enum health_level level, enum stage stage)
{
    return level == HEALTH_FULL || (level && stages[stage].traits & IS_IN_HEALTH);
}

void stage_list_add(struct stage_list *list, enum stage stage);
int64_t stage_budget(const struct stage_list *list, enum stage stage);

const char *stage_state(const struct gpu *gpu, enum stage stage);

bool stage_was_asked(const struct gpu *gpu, enum stage stage);

/* The first stage of the list that was not asked of the GPU, or STAGE_NONE. */
enum stage missing_stage(const struct gpu *gpu, const struct stage_list *list);

/* A stage has passed only if the worker said so, never because no error was seen. */
bool stage_passed(const struct gpu *gpu, enum stage stage);

/* What the host lacked, if that is why the GPU's tests stopped; or NULL. */
const char *host_shortage(const struct gpu *gpu);

/* Whether the deadline stopped a test that was making progress. */
bool ran_out_of_time(const struct gpu *gpu);

/* Why --health takes no context on the GPU, whose half a GiB could fail a job; or NULL. */
const char *why_skip_selftest(const struct host *host, const struct gpu *gpu);

/* The rate of the copy to a peer in MB/s, or with -1 that of the slowest; or UNKNOWN. */
int64_t peer_rate(const struct gpu *gpu, int peer);

bool counted_errors(const struct gpu *gpu);

/* The outcome of all of a GPU's stages together. */
enum test_result { TEST_NOT_RUN, TEST_PASS, TEST_FAIL, TEST_BUSY };
enum test_result test_result(const struct gpu *gpu);
const char *test_result_name(enum test_result result);

#endif
