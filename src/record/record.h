/*
 * The record of faults: what was found and has not been repaired, in one text file for each host.
 * Its entries are events, as those of the kernel log are. The manual has the format.
 */
#ifndef RECORD_RECORD_H
#define RECORD_RECORD_H

#include <time.h>

#include "model/events.h"

enum { MAX_RECORD_ENTRIES = MAX_EVENTS };

/* What a repair may name in place of an address. */
#define REPAIRED_HOST "host"
#define REPAIRED_ALL "all"

struct entries {
    struct event *at;
    size_t count;
};

struct fault_record {
    struct entries faults;
    struct entries repairs; /* each lifts what the log of its boot held up to its position */
    const char *problem;    /* why some or all of the file could not be used, or NULL */
    bool is_unread;         /* the file may be sound, so it must not be replaced */
};

/* format.c. Parsing keeps every line that is whole, whatever the others are. */
struct fault_record record_parse(const char *text, size_t size);
const char *record_text(const struct fault_record *record);

/* A time as the record has it, such as 2026-01-31T08:15:00Z; and back, or UNKNOWN. */
const char *utc_text(time_t time);
int64_t utc_seconds(const char *text);

/* file.c. A file that does not exist is an empty record. */
struct fault_record record_read(const char *path);

/*
 * Calls change on the record as it is while no other writer runs, and stores the result. Returns 0,
 * or an errno, and then the file is as it was.
 */
int record_update(const char *path, void (*change)(struct fault_record *, const void *argument),
                  const void *argument);

/* Returns 0 if this user could store a record there, or else an errno. It changes nothing. */
int record_access(const char *path);

/* entries.c. A fault takes the place of an older find of itself. Returns whether it was news. */
bool record_add_fault(struct fault_record *record, struct event fault);
void record_add_repair(struct fault_record *record, struct event repair);
void entries_remove(struct entries *entries, size_t index);

/* Whether the two are the same fault of the same card, whenever each was found. */
bool is_same_fault(const struct event *a, const struct event *b);

#endif
