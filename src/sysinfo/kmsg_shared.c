/* What the readers of a line share. */
#include <string.h>

#include "base/str.h"
#include "sysinfo/kmsg.h"

struct kmsg_gpu *kmsg_gpu_at(struct kmsg *log, const char *address)
{
    for (size_t i = 0; i < log->gpu_count; i++)
        if (streq(log->gpus[i].address, address))
            return &log->gpus[i];
    if (log->gpu_count == MAX_GPUS)
        return NULL;

    struct kmsg_gpu *gpu = &log->gpus[log->gpu_count++];
    memcpy(gpu->address, address, MIN(strlen(address), sizeof gpu->address - 1));
    return gpu;
}

void copy_detail(struct kmsg_event *event, const char *text, const char *others)
{
    size_t length = 0;

    for (; length < MAX_EVENT_DETAIL; length++)
        if (!text[length] || (!is_alnum(text[length]) && !strchr(others, text[length])))
            break;
    if (length && text[length - 1] == '.')
        length--;
    memcpy(event->detail, text, length);
}
