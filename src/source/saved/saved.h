/* --from: hosts out of saved snapshots and saved deviceQuery reports. */
#ifndef SOURCE_SAVED_SAVED_H
#define SOURCE_SAVED_SAVED_H

#include "model/snapshot.h"

/*
 * Adds the hosts of each file, "-" being stdin, in order of name within a file. A file that cannot
 * be used is a problem of the fleet, and spoils no other. Returns why all is refused, or NULL.
 */
const char *saved_read(struct texts paths, int64_t deadline, struct fleet *fleet);

#endif
