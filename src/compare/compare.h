/* --compare. Its result is in an order that does not depend on the input's. */
#ifndef COMPARE_COMPARE_H
#define COMPARE_COMPARE_H

#include "base/map.h"
#include "fields/fields.h"

/* The GPUs of one name within a group. */
struct model {
    const char *name;
    const struct subject **members;
    size_t count;
    struct value *usual; /* for each field that stands side by side */
};

/* The hosts that have the same models of GPU. */
struct host_group {
    const char *name;
    const struct subject **hosts;
    size_t host_count;
    struct model **models;
    size_t model_count;
    size_t usual_gpus;
    bool is_one_host;   /* seen several times, so the oldest snapshot is the usual one */
    struct strvec like; /* the labels of the hosts that were compared in full, and are not odd */
    bool is_alone;      /* its one host is not odd, but had nothing to be compared with */
};

/* Hosts that are odd in the same way. */
struct outlier {
    const struct host_group *group;
    const struct field *field;
    const char *gpus; /* "0-3,5", or NULL for a host's field */
    struct value usual, found;
    bool tie;
    const char *why; /* what makes it odd that nothing was found */
    struct strvec hosts;
};

/* Hosts that failed in the same way. */
struct failure {
    const struct result *failure;
    struct strvec hosts;
};

struct comparison {
    struct host_group **groups;
    struct outlier **outliers;
    struct failure **failures;
    size_t group_count, outlier_count, failure_count;
    struct strvec odd_hosts, failed_hosts, missing_hosts, notes;
    struct strvec lone_hosts, untested_hosts;
    struct map outlier_index;
    struct result *results;
    struct fields side_by_side; /* those in which the models differ, with --all */
};

struct compare_options {
    struct fields chosen; /* none for all that a healthy fleet has in common */
    struct fields ignored;
    bool side_by_side;
    bool of_cards;
};

/* Any difference within a group is a finding. */
struct comparison *compare(const struct verdicts *verdicts, const struct compare_options *options);

/*
 * Its two steps: sorting hosts into groups and failures, and finding the odd ones of a group. With
 * by_name, a host that differs from more hosts in one GPU's model joins them, and is odd.
 */
void group_hosts(struct comparison *comparison, const struct verdicts *verdicts, bool by_name);
void find_outliers(struct comparison *comparison, struct host_group *group, struct fields fields,
                   bool all_named);

/* Adds the host to the outlier that is equal to this one. */
void record_outlier(struct comparison *comparison, const struct verdict *verdict,
                    struct outlier outlier);

#endif
