/* The loader's cache of where libraries are, as ldconfig writes it. */
#ifndef FATBIN_LD_CACHE_H
#define FATBIN_LD_CACHE_H

#include "base/base.h"

/* The next path for the name, from a cursor that starts at 0; or NULL. */
const char *ld_cache_next(const char *cache, size_t size, const char *name, size_t *cursor);

/* Reads /etc/ld.so.cache, once. A NUL follows it. */
const char *ld_cache_load(size_t *size);

#endif
