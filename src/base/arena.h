/*
 * Memory. A run is short and keeps nearly all that it reads, so nothing is freed singly, and
 * nothing here returns NULL: running out ends the program with a message.
 */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include <string.h>

#include "base/base.h"

/* Zeroed room for count items. */
void *allocate(size_t count, size_t size);
#define NEW(type, count) ((type *)allocate(count, sizeof(type)))
#define CLONE(object) memcpy(allocate(1, sizeof(object)), &(object), sizeof(object))

/* The array, with room for one more. Its capacity is implied, so only PUSH may have built it. */
void *grow(void *items, size_t count, size_t size);
#define PUSH(items, count) (*((items) = grow(items, count, sizeof *(items)), &(items)[(count)++]))

/* A moment in the arena's life. Zero is its start. */
struct arena {
    struct arena_block *blocks;
    char *spare;
    size_t spare_size;
};
struct arena arena_mark(void);

/* Frees all that was allocated since the mark. The epoch tells caches to start afresh. */
void arena_rewind(struct arena mark);
unsigned arena_epoch(void);

#endif
