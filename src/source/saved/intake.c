#include "source/saved/intake.h"

#include "base/arena.h"

/* A GPU brings an audio function, a share of the NVSwitches and a node along. */
enum { MAX_OTHER_RECORDS = 5 * MAX_FLEET_GPUS };

void intake_refuse(struct intake *intake, const char *pattern, ...)
{
    struct buffer text = {0};
    va_list args;

    if (intake->refusal)
        return;
    append(&text, "%s: ", intake->origin);
    va_start(args, pattern);
    append_va(&text, pattern, args);
    va_end(args);
    intake->refusal = text.text;
}

struct host *intake_host(struct intake *intake, const char *name, const char *run)
{
    struct host *host = host_new(name, run);

    host->origin = intake->origin;
    PUSH(intake->fleet->hosts, intake->fleet->count) = host;
    if (intake->fleet->count > MAX_HOSTS)
        intake_refuse(intake, "there are more hosts than the limit of %d", MAX_HOSTS);
    return host;
}

void intake_count(struct intake *intake, size_t gpus, size_t other_records)
{
    intake->gpus += gpus;
    intake->other_records += other_records;
    if (intake->gpus > MAX_FLEET_GPUS)
        intake_refuse(intake, "there are more GPUs than the limit of %d", MAX_FLEET_GPUS);
    if (intake->other_records > MAX_OTHER_RECORDS)
        intake_refuse(intake, "there are more PCI devices and nodes than the limit of %d",
                      MAX_OTHER_RECORDS);
}
