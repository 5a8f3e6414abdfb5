#include "fatbin/reader.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/str.h"

bool span_within(struct span whole, uint64_t offset, uint64_t size, struct span *part)
{
    *part = (struct span){whole.start + offset, size};
    return offset <= whole.size && size <= whole.size - offset;
}

bool malformed(struct reader *reader, const char *why)
{
    reader->error = or_else(reader->error, arena_printf("it is cut or malformed: %s", why));
    return false;
}

bool read_at(struct reader *reader, struct span span, uint64_t offset, void *to, size_t size)
{
    if (reader->error || !span_within(span, offset, size, &span))
        return false;

    ssize_t got = pread(reader->fd, to, size, (off_t)span.start);
    if (got < 0)
        reader->error = strerror(errno);
    return got == (ssize_t)size || malformed(reader, "it is shorter than its size");
}
