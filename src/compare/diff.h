/* --diff: hosts against their own earlier snapshots. */
#ifndef COMPARE_DIFF_H
#define COMPARE_DIFF_H

#include "compare/compare.h"

/* One change, and all the hosts that share it. */
struct change {
    enum change_kind { CHANGE_LOST, CHANGE_NEW, CHANGE_SWAPPED, CHANGE_VALUE } kind;
    const struct field *field;
    const char *address; /* of a card; NULL for a value of the host or of CUDA's GPUs */
    const char *gpus;    /* the indexes of those: "0-3,5" */
    struct value before, after;
    struct strvec hosts;
};

struct difference {
    struct change **changes; /* by kind, and then by their first host */
    size_t change_count;
    struct strvec changed_hosts, same_hosts, missing_hosts, new_hosts;
    struct result *results;
};

/* Unless is_fleet, the earlier hosts that are not there now were not asked for. */
struct difference *diff(const struct verdicts *before, const struct verdicts *after,
                        const struct compare_options *options, bool is_fleet);

#endif
