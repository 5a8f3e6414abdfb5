/* Finds what concerns GPUs among the records of /dev/kmsg, and keeps nothing else. */
#ifndef SYSINFO_KMSG_H
#define SYSINFO_KMSG_H

#include "sysinfo/event_list.h"

enum { MAX_KMSG_RECORD = 8192, LONGEST_LOG_LINE = 160 };

struct kmsg_gpu {
    char address[PCI_ADDRESS_SIZE], port[PCI_ADDRESS_SIZE]; /* the port is its parent in sysfs */
    char uuid[sizeof "GPU-01234567-89ab-cdef-0123-456789abcdef"];
};

/* Zero is the start of a log. */
struct kmsg {
    struct kmsg_gpu gpus[MAX_GPUS];
    size_t gpu_count;
    void (*read_uuids)(struct kmsg *log); /* called at most once, since it may block; or NULL */

    struct event_list events;
    char unknown_lines[MAX_LOG_LINES][LONGEST_LOG_LINE + 1]; /* oldest first */
    size_t unknown_count;

    char last_card[PCI_ADDRESS_SIZE]; /* that a "GPU at" line named */
    char unfinished[256];             /* a message that may go on in the next record */
};

/* The GPU is added if it is new. NULL if there is no room. */
struct kmsg_gpu *kmsg_gpu_at(struct kmsg *log, const char *address);

void kmsg_add(struct kmsg *log, const char *record);

/* For kmsg_add. Returns whether the line was understood. */
bool kmsg_read_line(struct kmsg *log, const char *line, int64_t microseconds);

#endif
