/*
 * The view of --can-run. Reading the files and cuInit each take a long time, so they run side by
 * side. How much of a file is read depends on the GPUs, so that early reading goes by a forecast.
 * It is used only if the forecast was right, and so it never changes a file's verdict.
 */
#include "base/clock.h"
#include "base/die.h"
#include "base/unicode.h"
#include "cli/plan.h"
#include "fields/lookup.h"

static struct {
    const struct host *host;
    bool wants_versions, is_complete;
    struct binaries binaries;
} early;

static struct search_options search_of(const struct plan *plan, bool wants_versions)
{
    struct search_options search = plan->binaries;

    search.deadline = plan->input_deadline;
    search.progress = plan->live.progress;
    search.wants_versions = wants_versions;
    search.only_verdicts = plan->format->for_people;
    return search;
}

/* The forecast is for a driver that works. */
static bool is_forecast_void(void)
{
    return probe_has_failed(early.host);
}

static void read_early(const struct host *host, const void *argument)
{
    const struct plan *plan = argument;

    /* Early reading does not count towards the deadline, so a run could outlast its --timeout. */
    if (plan->input_deadline != NEVER)
        return;

    struct search_options search = search_of(plan, toolkit_will_matter(host));
    search.should_stop = is_forecast_void;
    early.host = host;
    early.wants_versions = search.wants_versions;
    early.binaries = read_binaries(&search);
    early.is_complete = !early.binaries.timed_out;
}

void set_up_fits(struct plan *plan)
{
    /* The driver's version comes with the environment, which can rule out cubins or PTX. */
    fields_lookup("compute_capability,driver_version", &plan->view_fields);
    plan->checks.every_gpu = true;
    plan->live.during_init = read_early;
}

void prepare_fits(const struct plan *plan, struct verdicts *verdicts, struct output_context *output)
{
    struct fits *fits = find_kinds(verdicts, &plan->fit);
    struct search_options search = search_of(plan, toolkit_matters(fits));
    struct binaries binaries = early.binaries;

    if (!early.is_complete || early.wants_versions != search.wants_versions)
        binaries = read_binaries(&search);
    if (binaries.replaced)
        die("--output %s would replace the input %s", printable(plan->output),
            printable(binaries.replaced));
    check_binaries(fits, binaries, &plan->fit, verdicts->count > 1);
    results_add(&verdicts->results, fits->results);
    output->fits = fits;
}
