/* The dynamic symbols of a program or a library, as far as they concern CUDA's libraries. */
#ifndef FATBIN_SYMBOLS_H
#define FATBIN_SYMBOLS_H

#include "base/map.h"
#include "fatbin/reader.h"

/* A symbol without which the loader refuses the file, and the library that should have it. */
struct import {
    const char *symbol, *library;
    const char *version; /* or NULL */
};

struct imports {
    struct import *at;
    size_t count;
};

/* The reader's binary has been read already. */
struct imports read_imports(struct reader *reader, struct span file);

/* Whether the loader takes it for that version. It only warns of a library that has none. */
bool has_version(const struct map *exports, const char *version);

/* The symbols and the versions that it defines; NULL if it has no table of sections to
 * show them. */
struct map *read_exports(struct reader *reader, struct span file);

#endif
