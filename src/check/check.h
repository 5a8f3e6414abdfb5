/* Judges every host of the fleet, from its snapshot alone. */
#ifndef CHECK_CHECK_H
#define CHECK_CHECK_H

#include "check/requirement.h"
#include "model/selector.h"

struct checks {
    unsigned needs;
    struct selectors devices;
    struct requirements requirements;
    struct fields named;   /* these must be available */
    struct texts expected; /* hosts that must have answered */
    bool shows_cores;
};

void check_fleet(struct fleet *fleet, const struct checks *checks);

/* Among several hosts, one that is down is a failed check. */
enum status fleet_exit_status(const struct fleet *fleet);

/* The single checks. Each adds what it finds to the host's problems. */
void check_driver(struct host *host, unsigned needs);
void check_self_test(struct host *host, unsigned needs);
void check_requirements(struct host *host, struct requirements requirements);

/* Labels the hosts, and adds a silent one for each that was expected and is not there. */
void call_roll(struct fleet *fleet, struct texts expected);

#endif
