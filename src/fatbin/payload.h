/*
 * What a cubin or PTX holds. A source file without kernels still gives both, and so does nvcc's
 * link. They run nothing, and so say nothing of which GPUs a file is for.
 */
#ifndef FATBIN_PAYLOAD_H
#define FATBIN_PAYLOAD_H

#include "fatbin/reader.h"

struct payload {
    struct target target;
    struct span span;
    enum packing { PLAIN, LZ4, ZSTD_FRAME } packing;
    uint64_t unpacked_size;
    bool has_new_layout; /* it is a cubin whose ELF ABI is 8 or later */
};

struct content {
    bool is_empty; /* it is known to hold no kernel */
    int toolkit;   /* the major of the CUDA that built a cubin, or 0 */
};

/* Unless it is thorough, it unpacks only a small payload, and takes any other to have kernels. */
struct content read_payload(struct reader *reader, const struct payload *payload, bool is_thorough);

#endif
