/* The dynamic build can load libcuda itself, so the child just calls the worker. */
#include "supervisor/live.h"
#include "worker/worker.h"

void launch_worker(const void *argument)
{
    const struct launch *launch = argument;

    worker_run(&launch->query, launch->libcuda);
}
