/* Did the driver give what the question needs, and if not, why? */
#include "base/text.h"
#include "check/causes.h"
#include "check/check.h"
#include "check/evidence.h"
#include "model/cuda_errors.h"
#include "model/fault.h"
#include "model/problem.h"

/* A snapshot may hold a failure of cuInit that a look-up of cuda_version would never have met. */
static bool fault_matters(const struct fault *fault, unsigned needs)
{
    bool in_loading = !fault->call || equal(fault->call, "dlopen") ||
                      equal(fault->call, "cuDriverGetVersion") ||
                      fault->error == CUDA_ERROR_STUB_LIBRARY;

    if (!starts_with(fault->call, "cu") && !in_loading)
        return needs & (NEED_SYSTEM | NEED_INIT);
    return needs & (in_loading ? NEED_LIBRARY : NEED_INIT);
}

void check_driver(struct host *host, unsigned needs)
{
    bool no_gpus = !host->gpu_count && host->device_count <= 0;
    const char *message;

    if (!host->damage && !(is_fault(host->fault) && fault_matters(host->fault, needs)) &&
        !(needs & NEED_INIT && no_gpus) && !(needs & NEED_ON_PATH && host->libcuda_off_path == 1))
        return;

    const struct cause *cause = find_cause(host, &message);
    problem_add(&host->problems, (struct problem){cause->name, cause->status, message,
                                                  describe_evidence(host), cause->fix, NULL});
}
