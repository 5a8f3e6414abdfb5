/* Reads the headers of one file, which is never loaded or mapped. All fields are little-endian. */
#ifndef FATBIN_READER_H
#define FATBIN_READER_H

#include "model/binary.h"

struct reader {
    int fd;
    int64_t deadline;
    bool wants_static_runtime; /* the search for it reads all of .rodata */
    const char *error;         /* the first; after it, nothing more is read */
    bool timed_out;
    const struct finder *finder; /* the last that has read; its window saves reading again */
    struct binary *binary;
};

/* A part of the file. Every read is checked against the part that it belongs to. */
struct span {
    uint64_t start, size;
};

/* False if the part does not lie within the whole. */
bool span_within(struct span whole, uint64_t offset, uint64_t size, struct span *part);
bool read_at(struct reader *reader, struct span span, uint64_t offset, void *to, size_t size);

/* Records the error, and returns false. */
bool malformed(struct reader *reader, const char *why);

/* Searches a span from its start to its end, for some bytes of which one is rare. */
struct finder {
    struct span span;
    const char *bytes;
    size_t size, rare;
    uint64_t start, end; /* of what was read last */
    char window[1 << 16];
};

void finder_start(struct finder *finder, struct span span, const char *bytes, size_t size,
                  size_t rare);

/* The first place from the offset on, or the size of the span. */
uint64_t find_next(struct reader *reader, struct finder *finder, uint64_t offset);

/* Whether a C string starts with the text; or, with the NUL counted in size, equals it. */
bool find_string(struct reader *reader, struct span span, const char *text, size_t size,
                 uint64_t *offset);

#define CONTAINER_MAGIC "\x50\xed\x55\xba"

void read_containers(struct reader *reader, struct span span, enum place place);
void add_container(struct reader *reader, const struct target *targets, const bool *zstd,
                   size_t count, enum place place);
void read_elf(struct reader *reader, struct span file);

/* Fills the reader's binary. Returns what the file is if it is of another kind, or else NULL. */
const char *read_binary(struct reader *reader, uint64_t size);

#endif
