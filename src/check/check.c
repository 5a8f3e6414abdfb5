#include "check/check.h"

#include <string.h>

#include "base/map.h"
#include "base/text.h"
#include "model/derive.h"
#include "model/fault.h"
#include "model/problem.h"

/* A fleet would repeat the same note for each of its GPUs. */
struct notes {
    struct fleet *fleet;
    struct map made;
};

static void note_once(struct notes *notes, const char *text)
{
    void **made = map_slot(&notes->made, text, strlen(text));

    if (!*made)
        add_text(&notes->fleet->notes, text);
    *made = notes;
}

static void add_notes(struct notes *notes, const struct host *host, const struct checks *checks)
{
    if (host->libcuda_off_path == 1 && !equal(host_status(host), "libcuda-off-path") &&
        checks->needs & NEED_LIBRARY)
        note_once(notes, format("%s is off the loader's path, so other programs will not find it",
                                or_else(host->libcuda_path, "libcuda")));
    for (size_t i = 0; i < host->selected_count; i++) {
        const struct gpu *gpu = host->selected[i];

        if (checks->shows_cores && !gpu_architecture(gpu) && gpu_capability(gpu))
            note_once(notes, format("compute capability %s is not in this cuprobe's table, so its "
                                    "cores, architecture and peak rates are n/a",
                                    gpu_capability(gpu)));
        if (gpu->measured == 1 && gpu->device_mbs == UNKNOWN && test_result(gpu) == TEST_PASS)
            note_once(notes, "a GPU has too little free memory to measure its bandwidth");
    }
}

static void check_selection(struct host *host, struct selectors devices)
{
    static const char fix[] = "cuprobe -a index,uuid,pci_address,device_file lists what can be "
                              "selected. Indexes follow CUDA_VISIBLE_DEVICES.";
    const char *error = select_gpus(host, devices);

    if (error)
        problem_add(&host->problems, (struct problem){.cause = "no-such-device",
                                                      .status = STATUS_NO_GPU,
                                                      .message = error,
                                                      .fix = fix});
}

static const char *first_unavailable(const struct host *host, struct fields named)
{
    for (size_t i = 0; i < named.count; i++) {
        const struct field *field = named.at[i];

        if (is_host_field(field) && !is_known(field_value(field, host, NULL)))
            return format("%s is unavailable", field->name);
        for (size_t j = 0; j < host->selected_count && !is_host_field(field); j++)
            if (!is_known(field_value(field, host, host->selected[j])))
                return format("%s is unavailable on GPU %d", field->name, host->selected[j]->index);
    }
    return NULL;
}

static void check_host(struct host *host, const struct checks *checks, unsigned needs)
{
    host->unjudged = !(needs & NEED_INIT);
    if (!host->problems)
        check_driver(host, needs);
    if (!host->problems && !host->unjudged)
        check_selection(host, checks->devices);
    host->down = host->problems;
    if (host->down)
        return;

    check_self_test(host, needs);
    check_requirements(host, checks->requirements);

    const char *unavailable = first_unavailable(host, checks->named);
    if (unavailable)
        problem_add(&host->problems, (struct problem){.cause = "field-unavailable",
                                                      .status = STATUS_UNAVAILABLE,
                                                      .message = unavailable});
}

void check_fleet(struct fleet *fleet, const struct checks *checks)
{
    struct notes notes = {.fleet = fleet};

    call_roll(fleet, checks->expected);
    for (size_t i = 0; i < fleet->count; i++) {
        struct host *host = fleet->hosts[i];
        /* A lone snapshot answers as its machine would have. In a fleet, no failure is hidden. */
        bool judge_wholly = fleet->count > 1 || host->from_report == 1;

        check_host(host, checks, checks->needs | (judge_wholly ? NEED_CUDA : 0U));
        add_notes(&notes, host, checks);
    }
}

static enum status host_exit_status(const struct fleet *fleet, const struct host *host)
{
    if (!host->problems)
        return STATUS_OK;
    return fleet->count > 1 && !host_is_sound(host) ? STATUS_CHECK_FAILED : host->problems->status;
}

enum status fleet_exit_status(const struct fleet *fleet)
{
    enum status gravest = fleet->problems ? fleet->problems->status : STATUS_OK;

    for (size_t i = 0; i < fleet->count; i++) {
        enum status status = host_exit_status(fleet, fleet->hosts[i]);

        if (status_rank(status) < status_rank(gravest))
            gravest = status;
    }
    return gravest;
}
