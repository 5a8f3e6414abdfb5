/*
 * A source file without kernels still gives cubins and PTX, and so does nvcc's link. They run
 * nothing, and so say nothing of which GPUs a file is for.
 */
#ifndef FATBIN_PAYLOAD_H
#define FATBIN_PAYLOAD_H

#include "fatbin/reader.h"

struct payload {
    struct span span;
    enum { PLAIN, LZ4, ZSTD_FRAME } packing;
    uint64_t unpacked_size;
};

/* True only for one that is known to hold no kernel. */
bool payload_is_empty(struct reader *reader, struct payload payload, struct target target);

#endif
