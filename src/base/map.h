/* A hash table from bytes to pointers, and a pool of interned values. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include "base/base.h"

/* Zero is an empty map. */
struct map {
    struct entry **buckets;
    size_t bucket_count, count;
    struct arena *arena; /* NULL for the main one */
};

uint32_t hash(const void *bytes, size_t length);

/* The place of the key's value, which is NULL at first. The key is copied. */
void **map_slot(struct map *map, const void *key, size_t length);
void *map_get(const struct map *map, const void *key, size_t length);

/* These use a map as a set of texts. Adding one returns whether it is new. */
bool map_add(struct map *set, const char *text);
bool map_has(const struct map *set, const char *text);

/* Returns the one shared copy of these bytes, aligned and followed by a NUL. It
 * survives rewinds. */
const void *intern(const void *bytes, size_t length);
const char *intern_text(const char *text);
void intern_free_all(void);

#endif
