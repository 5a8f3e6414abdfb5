/* The checks that flags ask for, on the command line or when a snapshot was taken. */
#ifndef CHECK_ASKED_H
#define CHECK_ASKED_H

#include "check/check.h"

/* The flag is a long name without its dashes. */
bool is_check_flag(const char *flag);

/* Returns what is wrong with the argument, or NULL. */
const char *checks_add(struct checks *checks, const char *flag, const char *argument);

static inline bool has_checks(const struct checks *checks)
{
    return checks->health || checks->stages.has[STAGE_TEST] || checks->requirements.count;
}

/* Those that a snapshot records. Like hosts share the result, so it must outlast their verdicts. */
struct saved_checks {
    struct checks checks;
    const struct host *host;
    const char *error;
};

void read_saved_checks(const struct host *host, struct saved_checks *saved);

/* Fails a snapshot whose tests were shorter than those that are asked for now. */
struct result *check_amounts(const struct host *host, const struct checks *saved,
                             const struct stage_list *asked);

/* Why none of the saved hosts can answer what is asked, or NULL. */
const char *why_input_lacks_tests(const struct fleet *fleet, const struct checks *checks);

#endif
