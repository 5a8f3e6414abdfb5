/*
 * Keeps the record of faults in step with this machine. A run meets the record in this order:
 *
 *     sysinfo/kmsg_record.c   reads its entries among the lines of the kernel log
 *     sysinfo/kmsg_lift.c     lifts those that a later line or a recorded repair has cured
 *     settle.c                lifts those that a restart, another card or a passed test has
 *     remember.c              takes the lifted ones out of the file, and puts new faults in
 *
 * The checks then see the faults that stand as events of the host, like those of the log.
 */
#ifndef REMEMBER_REMEMBER_H
#define REMEMBER_REMEMBER_H

#include "record/record.h"
#include "supervisor/live.h"

/* remember.c: the file of this machine's record, or NULL if this run has none. */
const char *find_record_path(const struct live *live);

/* Returns the host with the remembered faults that still stand. A check also stores what
 * it found. */
const struct host *remember_faults(const struct host *host, const struct live *live);

/* Stores the faults of the log ahead of the tests, which a watchdog may kill with the whole run. */
void remember_logged_faults(const struct host *host, const struct live *live);

/* Runs the function in a child, since a disk may hang. Returns why it failed, or NULL. */
typedef int record_writer(const struct live *live, const void *argument); /* returns an errno */
const char *run_record_writer(record_writer *write, const struct live *live, const void *argument);

/* repaired.c: does --repaired. Returns why nothing was cleared; or NULL, and then the lines to
 * print. */
const char *record_repairs(struct live live, struct strvec targets, struct strvec *lines);

/* settle.c: a copy of the host, in which each remembered fault is at its card's address,
 * or lifted. */
struct host *settle_faults(const struct host *host);

/* Where the fault's card is now. NULL if another card is in its place, or if it names none. */
const char *present_address(const struct host *host, const struct event *fault);

/* The UUID of the physical card at this address, or NULL. */
const char *uuid_at(const struct host *host, const char *address);

bool has_passed_since(const struct host *host, const struct event *fault);

/* Whether a lifted fault stays in the record, to count again if its card comes back. */
bool awaits_its_card(const struct event *fault);

#endif
