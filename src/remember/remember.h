/* Keeps the record of faults in step with this machine. */
#ifndef REMEMBER_REMEMBER_H
#define REMEMBER_REMEMBER_H

#include "record/record.h"
#include "supervisor/live.h"

/* remember.c: the file of this machine's record, or NULL if this run has none. */
const char *find_record_path(const struct live *live);

/* Returns the host with the remembered faults that still stand. A check also stores what it found. */
const struct host *remember_faults(const struct host *host, const struct live *live);

/* Runs the function in a child, since a disk may hang. Returns why it failed, or NULL. */
typedef int record_writer(const struct live *live, const void *argument); /* returns an errno */
const char *run_record_writer(record_writer *write, const struct live *live, const void *argument);

/* repaired.c: does --repaired. Returns why nothing was cleared; or NULL, and then the lines to print. */
const char *record_repairs(struct live live, struct strvec targets, struct strvec *lines);

/* settle.c: a copy of the host, in which each remembered fault is at its card's address, or lifted. */
struct host *settle_faults(const struct host *host);

/* Where the fault's card is now. NULL if another card is in its place, or if it names none. */
const char *present_address(const struct host *host, const struct event *fault);

/* The UUID of the physical card at this address, or NULL. */
const char *uuid_at(const struct host *host, const char *address);

bool has_passed_since(const struct host *host, const struct event *fault);

/* Whether a lifted fault stays in the record, to count again if its card comes back. */
bool awaits_its_card(const struct event *fault);

#endif
