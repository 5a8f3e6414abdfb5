/*
 * Memory. A run is short and keeps nearly all that it reads, so nothing is freed piecemeal, and
 * nothing here returns NULL: running out ends the program with a message.
 */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include "base/base.h"

/* Zeroed room for count items. */
void *allocate(size_t count, size_t size);
#define NEW(type, count) ((type *)allocate(count, sizeof(type)))

/* The array, with room for one more. Its capacity is implied, so only PUSH may have built it. */
void *grow(void *items, size_t count, size_t size);
#define PUSH(items, count) (*((items) = grow(items, count, sizeof *(items)), &(items)[(count)++]))

/* Frees everything, for tests that parse many inputs. The epoch tells caches to start afresh. */
void arena_reset(void);
unsigned arena_epoch(void);

#endif
