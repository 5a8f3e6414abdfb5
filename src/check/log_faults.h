/* The faults in the kernel log that still stand, as failures. Older ones than max_age are left out.
 */
#ifndef CHECK_LOG_FAULTS_H
#define CHECK_LOG_FAULTS_H

#include "check/causes.h"

/* The card's gravest, or NULL. */
struct result *logged_card_fault(const struct host *host, const struct card *card, int64_t max_age);

/* Those of the NVSwitches, and the gravest that names no card. */
struct result *logged_host_faults(const struct host *host, int64_t max_age);

/* Makes a card's failure call for all that the log does, and say how to lift what the log has. */
void add_logged_fault(struct result *failure, const struct host *host, const struct card *card);

#endif
