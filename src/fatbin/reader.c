#include "fatbin/reader.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/str.h"

bool span_within(struct span whole, uint64_t offset, uint64_t size, struct span *part)
{
    *part = (struct span){whole.start + offset, size};
    return offset <= whole.size && size <= whole.size - offset;
}

bool malformed(struct reader *reader, const char *why)
{
    reader->error = or_else(reader->error, arena_printf("it is truncated or malformed: %s", why));
    return false;
}

/* Copies the part of the file, if it lies within what the buffer holds. */
static bool copy_from(const char *buffer, struct span held, struct span part, void *to)
{
    if (part.start < held.start || !span_within(held, part.start - held.start, part.size, &part))
        return false;
    memcpy(to, buffer + (part.start - held.start), part.size);
    return true;
}

static bool copy_from_memory(const struct reader *reader, struct span part, void *to)
{
    const struct finder *finder = reader->finder;

    if (copy_from(reader->ahead, (struct span){reader->ahead_start, reader->ahead_size}, part, to))
        return true;
    return finder &&
           copy_from(finder->window,
                     (struct span){finder->span.start + finder->start, finder->end - finder->start},
                     part, to);
}

/* Headers are small and lie near each other, so a small read also takes what is around it. */
static void read_around(struct reader *reader, struct span part)
{
    uint64_t start = part.start - MIN(part.start, sizeof reader->ahead / 4);
    ssize_t got = pread(reader->fd, reader->ahead, sizeof reader->ahead, (off_t)start);

    reader->ahead_start = start;
    reader->ahead_size = got < 0 ? 0 : (uint64_t)got;
}

bool read_at(struct reader *reader, struct span span, uint64_t offset, void *to, size_t size)
{
    struct span part;

    if (reader->error || !span_within(span, offset, size, &part))
        return false;
    if (copy_from_memory(reader, part, to))
        return true;
    if (now_ms() >= reader->deadline) {
        reader->timed_out = true;
        reader->error = "the deadline has passed";
        return false;
    }
    if (size <= sizeof reader->ahead / 2) {
        read_around(reader, part);
        if (copy_from_memory(reader, part, to))
            return true;
    }

    ssize_t got = pread(reader->fd, to, size, (off_t)part.start);
    if (got < 0)
        reader->error = strerror(errno);
    return got == (ssize_t)size || malformed(reader, "it became shorter while it was read");
}

void finder_start(struct finder *finder, struct span span, const char *bytes, size_t size,
                  size_t rare)
{
    finder->span = span;
    finder->bytes = bytes;
    finder->size = size;
    finder->rare = rare;
    finder->start = finder->end = 0;
}

uint64_t find_next(struct reader *reader, struct finder *finder, uint64_t offset)
{
    while (offset < finder->span.size && finder->size <= finder->span.size - offset) {
        if (offset < finder->start || offset + finder->size > finder->end) {
            size_t size = (size_t)MIN(finder->span.size - offset, sizeof finder->window);

            reader->finder = NULL;
            if (!read_at(reader, finder->span, offset, finder->window, size))
                break;
            reader->finder = finder;
            finder->start = offset;
            finder->end = offset + size;
        }

        /* musl's memmem goes byte by byte, and takes several times as long. */
        const char *at = finder->window + (offset - finder->start) + finder->rare;
        const char *end =
            finder->window + (finder->end - finder->start) - finder->size + 1 + finder->rare;
        for (; at < end && (at = memchr(at, finder->bytes[finder->rare], (size_t)(end - at))); at++)
            if (*(at - finder->rare) == *finder->bytes &&
                !memcmp(at - finder->rare, finder->bytes, finder->size))
                return finder->start + (uint64_t)(at - finder->window) - finder->rare;
        offset = finder->end - finder->size + 1;
    }
    return finder->span.size;
}

bool has_string(struct reader *reader, struct span span, const char *text)
{
    static struct finder finder;
    size_t size = strlen(text) + 1;
    char before = '\0';

    finder_start(&finder, span, text, size, strcspn(text, "EMGFCI") % size);
    for (uint64_t at = 0; (at = find_next(reader, &finder, at)) < span.size; at++)
        if (!at || (read_at(reader, span, at - 1, &before, 1) && !before))
            return true;
    return false;
}
