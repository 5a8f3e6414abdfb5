/* What the checks conclude. It refers to the observations and never changes them. */
#ifndef MODEL_VERDICT_H
#define MODEL_VERDICT_H

#include "hardware/xids.h"
#include "model/host.h"

/* Only a failure changes the exit status. */
enum outcome { OUTCOME_PASS, OUTCOME_NOTE, OUTCOME_WARNING, OUTCOME_FAIL };

/* What a check found. Lists of them are in the order of the checks. */
struct result {
    enum outcome outcome;
    const char *check, *subject; /* those of --health have them; the host is no subject */
    const char *message;

    /* Of a warning or a failure. */
    const char *cause;
    enum status status;
    enum action action;
    const char *address; /* of the card or the switch that the action is for, or NULL */
    struct strvec evidence;
    const char *fix; /* a line that starts with a space is a command */

    struct result *next;
};

enum card_fault_kind {
    FAULT_UNSUPPORTED, /* it is too old for this driver, as a display card may well be */
    FAULT_CERTAIN,
    FAULT_SUSPECT, /* the sign may be old, or have a harmless reason */
    FAULT_LOGGED,  /* it may still answer, and only the kernel log shows the fault */
};

#define HIDDEN_BY_MIG "a MIG instance hides other GPUs"

/* A card may be hidden or in use, and have a fault as well. */
struct card_state {
    const struct card *card;
    const char *hidden_by; /* what keeps CUDA from it, if that is no fault */
    struct result *fault;
    enum card_fault_kind fault_kind;
    bool in_use;         /* CUDA has it */
    bool is_unexplained; /* CUDA lacks it, and the evidence that would tell why was not saved */
    bool only_warns;     /* the card is of no concern to this process, so its fault fails nothing */
};

struct card_states {
    struct card_state *at;
    size_t count;
};

/* What a field is read from: a host, or one of its GPUs or cards. */
struct subject {
    const struct verdict *verdict;
    const struct host *host;
    const struct gpu *gpu;   /* NULL for a card, and for the host */
    const struct card *card; /* NULL for the host; blank_card for a GPU without one */
    int index;
};

struct verdict {
    const struct host *host;
    const char *label;   /* the name, numbered if the fleet has it more than once */
    bool missing;        /* expected by --hosts, and not in the input */
    bool cuda_unchecked; /* the question did not involve cuInit, so nothing says that CUDA works */
    bool down;           /* it cannot answer what was asked, so no GPU is selected */
    struct card_states cards;
    struct result *host_faults; /* in the kernel log: of the NVSwitches, or of no one card */
    struct result *results;
    struct subject self, *selected;
    size_t selected_count;
};

struct verdicts {
    struct verdict *hosts;   /* in the order of the input */
    struct verdict **sorted; /* in host_order */
    size_t count;
    struct result *results; /* of the run as a whole */
};

struct result *result_new(enum outcome outcome, const char *pattern, ...) PRINTF_LIKE(2);

/* A list of one. */
struct result *result_copy(const struct result *result, enum outcome outcome);

/* Appends the second list to the first. */
void results_add(struct result **list, struct result *more);

/* As the table of --health has them, to which a warning is a note. */
const char *outcome_name(enum outcome outcome);
const char *check_name(const struct verdict *verdict, const struct result *result);

/* NULL if the list has no failure. */
const struct result *gravest_failure(const struct result *list);

/* The gravest failure of the host itself, as opposed to one of the question; or NULL. */
const struct result *host_failure(const struct verdict *verdict);

/* Whether CUDA works and every check holds. A GPU that is merely busy leaves a host sound. */
bool host_is_sound(const struct verdict *verdict);

/* "ok", or the cause; or NULL if CUDA was not checked. */
const char *host_status(const struct verdict *verdict);

/* The name of the gravest action that is called for; NULL if none is, but the log was not read. */
const char *card_action(const struct verdict *verdict, const char *address);
const char *host_action(const struct verdict *verdict);

/* Among several hosts, one that is down counts as a failed check. */
enum status exit_status(const struct verdicts *verdicts);

/* A result, and all the hosts that have that same one; or no host, if it is the run's. */
struct shared_result {
    const struct result *result;
    struct strvec hosts;
    bool has_other_subjects;
    struct shared_result *next;
};

/* All but the passes, gravest first, in an order that does not depend on the input's. */
const struct shared_result *group_results(const struct verdicts *verdicts);

#endif
