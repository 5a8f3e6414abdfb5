/* What a run has to find out. Whatever it does not name is never asked, and so costs nothing. */
#ifndef MODEL_QUERY_H
#define MODEL_QUERY_H

#include "attrs.h"
#include "base/base.h"

enum stage {
    STAGE_NONE,
#define STAGE(id, ...) STAGE_##id,
#include "model/stages.def"
    STAGE_COUNT
};

#define FOR_EACH_STAGE(stage) for (enum stage stage = STAGE_TEST; (stage) < STAGE_COUNT; (stage)++)

struct stage_list {
    bool has[STAGE_COUNT];
    int64_t amounts[STAGE_COUNT]; /* passes or milliseconds, as stages.def says */
};

enum need {
    NEED_LIBRARY = 1 << 0,
    NEED_INIT = 1 << 1,
    NEED_NAME = 1 << 2,
    NEED_UUID = 1 << 3,
    NEED_ADDRESS = 1 << 4,
    NEED_MEMORY = 1 << 5,
    NEED_PEERS = 1 << 6,
    NEED_KERNEL = 1 << 7,
    NEED_BUS = 1 << 8,
    NEED_ON_PATH = 1 << 9, /* a libcuda that other programs would not find is a failure */
    NEED_ANSWER = 1 << 10, /* so is a GPU that gives neither its name nor an attribute */
    NEED_WHOLE = 1 << 11,  /* and so is a saved report that is incomplete */
    NEED_LOG = 1 << 12,
    NEED_CARDS = 1 << 13, /* the rows are cards, and CUDA is left alone */

    NEED_CUDA = NEED_LIBRARY | NEED_INIT,
    NEED_DEVICES = NEED_CUDA | NEED_NAME | NEED_UUID | NEED_ADDRESS | NEED_MEMORY | NEED_PEERS,
    NEED_SYSTEM = NEED_KERNEL | NEED_BUS,
};

enum health_level { HEALTH_NONE, HEALTH_QUICK, HEALTH_FULL };

/* It has no pointers, because it crosses an exec on its way to the worker. */
struct query {
    unsigned needs;
    bool attrs[ATTR_LIMIT];
    bool skipped_gpus[MAX_GPUS];
    bool keeps_cuda_started; /* the probe stays after its answer, until it is killed */

    /* For a worker that runs stages. */
    struct stage_list stages;
    int tested_gpu;
    bool has_display;
    int64_t cuda_in_use;      /* whether another program may use that GPU, or UNKNOWN */
    int64_t memory_available; /* as in the host's record */
    char card_folder[1024];   /* in sysfs, or empty */
};

#endif
