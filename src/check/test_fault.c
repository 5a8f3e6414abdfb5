/* Which failures of a GPU's tests the record of faults keeps: the REMEMBER rows of causes.def. */
#include "base/arena.h"
#include "check/check.h"
#include "check/past_faults.h"
#include "model/card.h"
#include "model/derive.h"
#include "model/stages.h"
#include "model/worker_error.h"

static const struct {
    enum cause_id cause;
    enum event_kind kind;
} remembered_causes[] = {
#define REMEMBER(id, kind) {CAUSE_##id, EVENT_##kind},
#include "check/causes.def"
};

struct event *find_test_fault(const struct host *host, const struct gpu *gpu)
{
    struct verdict verdict = {.host = host};
    struct subject subject = {&verdict, host, gpu, gpu_card(host, gpu), gpu->index};

    if (test_result(gpu) != TEST_FAIL)
        return NULL;

    const struct result *failure = check_test(&subject, &(struct stage_list){0});
    for (size_t i = 0; i < COUNT(remembered_causes); i++) {
        if (!has_cause(failure, remembered_causes[i].cause))
            continue;

        struct event *fault = CLONE(blank_event);
        fault->kind = event_kinds[remembered_causes[i].kind].name;
        fault->address = gpu->pci_address;
        fault->test = stages[failed_stage(gpu)].name;
        if (gpu_is_mig(gpu) == 1)
            fault->instance = gpu->uuid;
        if (is_error(gpu->error))
            fault->detail = error_summary(gpu->error);
        return fault;
    }
    return NULL;
}
