/* What --compare finds. Everything in it is in an order that does not depend on the input's. */
#ifndef MODEL_COMPARISON_H
#define MODEL_COMPARISON_H

#include "model/fields.h"

struct member {
    const struct host *host;
    const struct gpu *gpu;
};

/* The GPUs of one name within a group. */
struct model {
    const char *name;
    struct member *members;
    size_t count;
    struct value *usual; /* for each field that stands side by side */
};

/* The hosts that have the same models of GPU. */
struct peer_group {
    const char *name;
    struct member *hosts; /* without a GPU */
    size_t host_count;
    struct model **models;
    size_t model_count;
    size_t usual_gpus;
    bool is_one_host;  /* seen several times, so the oldest snapshot is the usual one */
    struct texts like; /* the labels of the hosts that are neither odd nor failed */
};

/* Hosts that are odd in the same way. */
struct oddity {
    const struct peer_group *group;
    const struct field *field;
    const char *gpus; /* "0-3,5", or NULL for a host's field */
    struct value usual, found;
    bool tie;
    struct texts hosts;
};

/* Hosts that failed in the same way. */
struct failure {
    const struct problem *problem;
    struct texts hosts;
};

struct comparison {
    struct peer_group **groups;
    struct oddity **oddities;
    struct failure **failures;
    size_t group_count, oddity_count, failure_count;
    struct texts odd_hosts, failed_hosts, missing_hosts, notes;
    struct fields side_by_side; /* those in which the models differ, with --all */
};

#endif
