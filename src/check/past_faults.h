/* The faults of the kernel log and of the record of faults that still stand, as failures. */
#ifndef CHECK_PAST_FAULTS_H
#define CHECK_PAST_FAULTS_H

#include "check/causes.h"
#include "model/events.h"

/* The card's gravest, or NULL. */
struct result *past_card_fault(const struct host *host, const struct card *card,
                               struct fault_filter filter);

/* Those of the NVSwitches, and the gravest that names no card. */
struct result *past_host_faults(const struct host *host, struct fault_filter filter);

/* The addresses of the NVSwitches that have a fault, with commas. */
const char *faulty_switches(const struct host *host);

/* Makes the failure of a card that CUDA lacks call for all that its past faults do. */
void add_past_fault(struct result *failure, const struct host *host, const struct card *card);

/* Takes the reset out of the fix of any card whose --repaired would also clear a graver fault. */
void guard_graver_faults(struct result *results, const struct host *host);

/* What follows the card's name in a message: "needs a reset after Xid 48 (...) 5 min ago". */
const char *describe_fault(const struct event *fault);

/* What the record is to keep of the GPU's tests, or NULL. It has no time or UUID yet. */
struct event *find_test_fault(const struct host *host, const struct gpu *gpu);

#endif
