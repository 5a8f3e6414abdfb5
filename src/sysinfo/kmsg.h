/*
 * Finds what concerns GPUs among the records of /dev/kmsg, and keeps nothing else.
 *
 * The entries of the record of faults join the log's lines, each at its own position. So a line
 * lifts a remembered fault just as it would have if the log had never lost that fault's line.
 */
#ifndef SYSINFO_KMSG_H
#define SYSINFO_KMSG_H

#include "record/record.h"
#include "sysinfo/event_list.h"

enum { MAX_KMSG_RECORD = 8192, LONGEST_LOG_LINE = 160, MAX_BRIDGES = 8 };

struct kmsg_gpu {
    char address[PCI_ADDRESS_SIZE], port[PCI_ADDRESS_SIZE]; /* the port is its parent in sysfs */
    char uuid[sizeof "GPU-01234567-89ab-cdef-0123-456789abcdef"];
    bool is_in_sysfs;
    char bridges[MAX_BRIDGES][PCI_ADDRESS_SIZE]; /* those above it, as far as the log tells */
    size_t bridge_count;
};

/* Zero is the start of a log. */
struct kmsg {
    struct kmsg_gpu gpus[MAX_GPUS];
    size_t gpu_count;
    void (*read_uuids)(struct kmsg *log); /* called at most once, since it may block; or NULL */

    struct event_list events;
    char unknown_lines[MAX_LOG_LINES][LONGEST_LOG_LINE + 1]; /* oldest first */
    size_t unknown_count;

    size_t record_count;
    struct position first, position; /* of the first record, and of the latest */
    struct fault_record waiting;     /* the entries whose position has not come yet */

    char last_card[PCI_ADDRESS_SIZE]; /* that a "GPU at" line named */
    char unfinished[256];             /* a message that may go on in the next record */
};

/* The GPU is added if it is new. NULL if there is no room. */
struct kmsg_gpu *kmsg_gpu_at(struct kmsg *log, const char *address);

void kmsg_add(struct kmsg *log, const char *record);

/* kmsg_record.c. The first comes before any line, and the last after all. */
void kmsg_start_from_record(struct kmsg *log, struct fault_record record, const char *boot);
void kmsg_add_due_entries(struct kmsg *log);
void kmsg_add_last_entries(struct kmsg *log);

/* The rest is for the readers of one line. Each of these returns whether it was understood. */
bool kmsg_read_line(struct kmsg *log, const char *line);
bool kmsg_read_lifting_line(struct kmsg *log, const char *line);
bool kmsg_read_pci_line(struct kmsg *log, const char *line);

/* The text follows "Xid (" or "SXid (". These return whether the event is worth keeping. */
bool kmsg_read_xid(struct kmsg *log, struct kmsg_event *event, const char *text);
bool kmsg_read_sxid(struct kmsg_event *event, const char *text);

void kmsg_follow_recovery(struct kmsg *log, const struct kmsg_event *change, bool was_draining_p2p);

/* The target is an address, REPAIRED_HOST or REPAIRED_ALL. */
void kmsg_apply_repair(struct kmsg *log, const char *target, bool is_from_record);

/* An event of the line that is being read. */
static inline struct kmsg_event kmsg_event_new(const struct kmsg *log, enum event_kind kind)
{
    return (struct kmsg_event){
        .kind = kind, .minor = UNKNOWN, .code = UNKNOWN, .position = log->position};
}

/* Takes the text up to the first character that is no letter, no digit and none of the others. */
void copy_detail(struct kmsg_event *event, const char *text, const char *others);

#endif
