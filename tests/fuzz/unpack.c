#include "fatbin/unpack.h"
#include "fuzz.h"

/* The buffers have their exact sizes, so that the sanitizer sees any access past them. */
static void fuzz(const char *text, size_t size)
{
    size_t out_size = size % 4 ? LARGEST_UNPACKED : 1 + size % LARGEST_UNPACKED;
    uint8_t *in = memcpy(malloc(size + !size), text, size), *out = malloc(out_size);

    unpack_lz4(in, size, out, out_size);
    unpack_zstd(in, size, out, out_size);
    free(in);
    free(out);
}
