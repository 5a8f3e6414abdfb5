/* The two compressions of fat binaries. Each is false unless it fills the output exactly. */
#ifndef FATBIN_UNPACK_H
#define FATBIN_UNPACK_H

#include "base/base.h"

bool unpack_lz4(const uint8_t *in, size_t size, uint8_t *out, size_t out_size);

/* One frame without a dictionary. Whatever follows it is ignored. */
enum { LARGEST_UNPACKED = 4096 };
bool unpack_zstd(const uint8_t *in, size_t size, uint8_t *out, size_t out_size);

#endif
