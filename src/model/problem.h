/* A reason for the run to fail. Checks make problems; writers show the gravest. */
#ifndef MODEL_PROBLEM_H
#define MODEL_PROBLEM_H

#include "model/snapshot.h"

struct problem {
    const char *cause;
    enum status status;
    const char *message;
    struct texts evidence;
    const char *fix;
    struct problem *next;
};

/* Smaller is graver. */
int status_rank(enum status status);

/* Adds a copy to a list that is kept with the gravest first. */
void problem_add(struct problem **list, struct problem problem);

/* The gravest problem of the host itself, as opposed to one of the question; or NULL. */
const struct problem *host_problem(const struct host *host);

/* Whether CUDA works and every check holds. A GPU that is merely busy leaves a host sound. */
bool host_is_sound(const struct host *host);

/* "ok", or the cause; or NULL if the host is unjudged. */
const char *host_status(const struct host *host);

/* A problem, and all the hosts that have just that one; or no host, if it is the run's. */
struct complaint {
    const struct problem *problem;
    struct texts hosts;
    struct complaint *next;
};

/* Gravest first, in an order that does not depend on the input's. */
const struct complaint *gather_complaints(const struct fleet *fleet);

#endif
