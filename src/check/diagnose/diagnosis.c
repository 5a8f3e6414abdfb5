/* Why CUDA does not work, decided from the driver's answer and the evidence together. */
#include "check/diagnosis.h"
#include "base/arena.h"
#include "base/str.h"
#include "check/check.h"
#include "check/diagnose/explain.h"
#include "model/selector.h"

static const struct diagnosis {
    enum cause_id cause;
    enum step { ANSWER, SETUP, REST } step;
    const char *(*explain)(const struct host *host);
    const char *(*explain_cards)(const struct host *host, struct card_states cards);
} diagnoses[] = {
#define DIAGNOSIS(id, step, ...) {CAUSE_##id, step, explain_##id, NULL},
#define CARDS_DIAGNOSIS(id, step, ...) {CAUSE_##id, step, NULL, explain_##id},
#include "check/causes.def"
};

static const char *const pod_fixes[CAUSE_COUNT] = {
#define IN_A_POD(id, fix) [CAUSE_##id] = fix,
#include "check/causes.def"
};

static struct result *first_diagnosis(const struct host *host, struct card_states cards,
                                      enum step step)
{
    for (const struct diagnosis *row = diagnoses; row < diagnoses + COUNT(diagnoses); row++) {
        const char *message = row->step != step ? NULL
                              : row->explain    ? row->explain(host)
                                                : row->explain_cards(host, cards);

        if (message) {
            struct result *failure = failure_new(row->cause, message);

            failure->fix = or_else(host->pod == 1 ? pod_fixes[row->cause] : NULL, failure->fix);
            return failure;
        }
    }
    return NULL;
}

/* With of_all, a card explains the failure only if no other could have worked. */
static struct result *first_card_fault(const struct host *host, struct card_states cards,
                                       bool of_all)
{
    const struct result *certain = NULL, *unsupported = NULL;

    if (of_all ? !evidence_decides(host) : !error_is_vague(host))
        return NULL;
    for (size_t i = 0; i < cards.count; i++) {
        const struct card_state *state = &cards.at[i];
        bool may_work = state->status != CARD_DEAD && state->status != CARD_UNSUPPORTED;

        if (of_all && may_work && !is_passed_through(state->card))
            return NULL;
        if (!unsupported && state->status == CARD_UNSUPPORTED)
            unsupported = state->fault;
        if (!certain && (state->status == CARD_DEAD || state->status == CARD_SUSPECT))
            certain = state->fault;
    }
    if (!certain && !(of_all && unsupported))
        return NULL;

    struct result *failure = CLONE(*(certain ? certain : unsupported));
    /* A module that turns its only GPU down unloads itself, and scripts know that name. */
    if (host->nvidia_loaded == 0 && !is_gpu_lost(failure))
        failure->cause = &causes[CAUSE_no_module];
    return failure;
}

static bool is_unexplained(const struct result *failure)
{
    return has_cause(failure, CAUSE_nothing_bound) || has_cause(failure, CAUSE_maybe_suspended) ||
           has_cause(failure, CAUSE_unexplained_report) ||
           has_cause(failure, CAUSE_log_is_closed) || has_cause(failure, CAUSE_unexplained);
}

struct result *diagnose(const struct host *host, struct card_states cards)
{
    struct result *failure = first_diagnosis(host, cards, ANSWER);

    failure = failure ? failure : first_card_fault(host, cards, true);
    failure = failure ? failure : first_diagnosis(host, cards, SETUP);
    failure = failure ? failure : first_card_fault(host, cards, false);
    /* The last row explains anything. */
    failure = failure ? failure : first_diagnosis(host, cards, REST);
    failure->evidence = describe_evidence(host, is_unexplained(failure) || is_gpu_lost(failure));
    return failure;
}

/* A snapshot may hold a failure of cuInit that a look-up of cuda_version would never have met. */
static bool error_matters(const struct worker_error *error, unsigned fails_on)
{
    enum call call = failed_call(error);

    if (call == CALL_NONE || call == CALL_dlopen || call == CALL_cuDriverGetVersion ||
        error->code == CUDA_ERROR_STUB_LIBRARY)
        return fails_on & FAILS_ON_LIBRARY;
    return fails_on & (call == CALL_SYSINFO ? FAILS_ON_SYSTEM | FAILS_ON_INIT : FAILS_ON_INIT);
}

bool driver_fails(const struct host *host, unsigned fails_on)
{
    return host->damage || (is_error(host->error) && error_matters(host->error, fails_on)) ||
           (fails_on & FAILS_ON_INIT && !host->gpu_count && host->device_count <= 0) ||
           (fails_on & FAILS_ON_OFF_PATH && host->libcuda_off_path == 1);
}

void offer_cards(struct result *failure, const struct host *host, const char *arch_style)
{
    struct subjects cards = list_cards(host);

    if (!cards.count)
        return;
    for (size_t i = 0; i < cards.count; i++)
        if (!subject_capability(&cards.at[i]).major)
            return;
    failure->fix = arena_printf("%s\nA build needs no CUDA. This reads the GPUs from the PCI bus:\n"
                                " cuprobe --cards --arch %s",
                                failure->fix, arch_style);
}
