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

static bool copy_from_window(const struct finder *finder, struct span span, void *to)
{
    struct span window = {finder->span.start + finder->start, finder->end - finder->start};

    return span.start >= window.start &&
           span_within(window, span.start - window.start, span.size, &span) &&
           memcpy(to, finder->window + (span.start - window.start), span.size);
}

bool read_at(struct reader *reader, struct span span, uint64_t offset, void *to, size_t size)
{
    if (!reader->error && now_ms() >= reader->deadline) {
        reader->timed_out = true;
        reader->error = "the deadline has passed";
    }
    if (reader->error || !span_within(span, offset, size, &span))
        return false;
    if (reader->finder && copy_from_window(reader->finder, span, to))
        return true;

    ssize_t got = pread(reader->fd, to, size, (off_t)span.start);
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
