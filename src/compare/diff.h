/* --diff: hosts against their own earlier snapshots. */
#ifndef COMPARE_DIFF_H
#define COMPARE_DIFF_H

#include "compare/compare.h"

enum change_kind { CHANGE_LOST, CHANGE_NEW, CHANGE_SWAPPED, CHANGE_VALUE, CHANGE_KIND_COUNT };

/* One change, and all the hosts that share it. */
struct change {
    enum change_kind kind;
    const struct field *field;
    const char *address; /* of a card; NULL for a value of the host or of CUDA's GPUs */
    const char *gpus;    /* the indexes of those GPUs, such as "0-3,5"; or NULL */
    struct value before, after;
    struct strvec hosts;
};

struct difference {
    struct change **changes; /* by kind, and then by their first host */
    size_t change_count;
    struct strvec changed_hosts, same_hosts, missing_hosts, new_hosts;
    struct result *results;
};

/* The hosts of the earlier snapshots, judged twice. Both lists are in the same order. */
struct earlier_hosts {
    struct verdicts as_saved;
    struct verdicts as_asked; /* with the checks of this run as well */
};

/* Unless is_fleet, an earlier host that is not there now was not asked for, and is not missing. */
struct difference *diff(const struct earlier_hosts *earlier, const struct verdicts *after,
                        const struct compare_options *options, bool is_fleet);

#endif
