#ifndef CHECK_COMPARE_H
#define CHECK_COMPARE_H

#include "model/comparison.h"

struct compare_options {
    struct fields chosen; /* none for all that a healthy fleet has in common */
    struct fields ignored;
    bool side_by_side;
};

/* Compares a checked fleet, and makes any difference within a group a problem of the fleet. */
struct comparison *compare(struct fleet *fleet, const struct compare_options *options);

/* Its two stages: sorting hosts into groups and failures, and finding the odd ones of a group. */
void group_hosts(struct comparison *comparison, const struct fleet *fleet);
void find_oddities(struct comparison *comparison, struct peer_group *group, struct fields fields);

#endif
