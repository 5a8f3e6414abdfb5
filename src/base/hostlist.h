/* Hostlists, as Slurm, pdsh and ClusterShell write them: gpu[001-512],login1. */
#ifndef BASE_HOSTLIST_H
#define BASE_HOSTLIST_H

#include "base/format.h"

/* Adds the list's names. Returns what is wrong with it, or NULL. */
const char *hostlist_expand(const char *list, struct texts *names);

/* The shortest usual spelling of the names, whatever their order. */
const char *hostlist_fold(struct texts names);

/* "0-3,5", for the flags that are set. */
const char *indexes_fold(const bool set[static MAX_GPUS]);

#endif
