/* The dynamic build can load libcuda itself, so the child just calls the worker. */
#include "driver/worker.h"
#include "source/live/launch.h"

void become_worker(const void *argument)
{
    const struct launch *launch = argument;

    worker_run(&launch->query, launch->libcuda);
}
