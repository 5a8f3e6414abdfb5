/* A hash table from bytes to pointers, and the sharing of equal values that it makes possible. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include "base/base.h"

/* Zero is an empty map. */
struct map {
    struct entry **buckets;
    size_t bucket_count, count;
};

uint32_t hash(const void *bytes, size_t length);

/* The place of the key's value, which is NULL at first. The key is copied. */
void **map_slot(struct map *map, const void *key, size_t length);
void *map_get(const struct map *map, const void *key, size_t length);

/* The one lasting copy of these bytes, aligned and followed by a NUL. */
const void *intern(const void *bytes, size_t length);
const char *intern_text(const char *text);

#endif
