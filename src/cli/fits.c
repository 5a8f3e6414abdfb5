/*
 * The view of --can-run. Reading the files and cuInit each take a long time, so they run side by
 * side. How much of a file is read depends on the GPUs, so that early reading goes by a forecast.
 * It is used only if the forecast was right, and so it never changes a result.
 */
#include "base/clock.h"
#include "base/die.h"
#include "base/unicode.h"
#include "cli/plan.h"
#include "fields/lookup.h"

static struct {
    bool was_read, has_versions;
    struct binaries binaries;
} early;

static struct binaries read_paths(const struct plan *plan, bool wants_versions)
{
    struct search_options search = plan->binaries;

    search.deadline = plan->input_deadline;
    search.progress = plan->live.progress;
    search.wants_versions = wants_versions;
    search.only_verdicts = plan->format->for_people;
    return read_binaries(&search);
}

static void read_early(const struct host *host, const void *argument)
{
    const struct plan *plan = argument;

    /* The supervisor stops the clock for this, but --timeout must bound the whole run. */
    if (plan->input_deadline != NEVER)
        return;
    early.has_versions = toolkit_will_matter(host);
    early.binaries = read_paths(plan, early.has_versions);
    early.was_read = true;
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
    bool wants_versions = toolkit_matters(fits);
    struct binaries binaries = early.binaries;

    if (!early.was_read || early.has_versions != wants_versions)
        binaries = read_paths(plan, wants_versions);
    if (binaries.replaced)
        die("--output %s would replace the input %s", printable(plan->output),
            printable(binaries.replaced));
    check_binaries(fits, binaries, &plan->fit, verdicts->count > 1);
    results_add(&verdicts->results, fits->results);
    output->fits = fits;
}
