#include "base/format.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/text.h"

static char *reserve(struct buffer *buffer, size_t length)
{
    if (buffer->length + length >= buffer->room) {
        buffer->room = 2 * buffer->length + length + 1;

        char *larger = NEW(char, buffer->room);
        buffer->text = buffer->length ? memcpy(larger, buffer->text, buffer->length) : larger;
    }
    buffer->length += length;
    buffer->text[buffer->length] = '\0';
    return buffer->text + buffer->length - length;
}

void append_bytes(struct buffer *buffer, const char *bytes, size_t length)
{
    memcpy(reserve(buffer, length), bytes, length);
}

void append_va(struct buffer *buffer, const char *pattern, va_list args)
{
    va_list again;

    va_copy(again, args);
    int needed = vsnprintf(NULL, 0, pattern, again);
    va_end(again);

    size_t length = (size_t)MAX(needed, 0);
    vsnprintf(reserve(buffer, length), length + 1, pattern, args);
}

void append(struct buffer *buffer, const char *pattern, ...)
{
    va_list args;

    va_start(args, pattern);
    append_va(buffer, pattern, args);
    va_end(args);
}

void append_item(struct buffer *buffer, const char *separator, const char *item)
{
    if (buffer->length)
        append_bytes(buffer, separator, strlen(separator));
    append_bytes(buffer, item, strlen(item));
}

void add_text(struct texts *texts, const char *text)
{
    PUSH(texts->at, texts->count) = text;
}

static int text_order(const void *a, const void *b)
{
    return natural_order(*(const char *const *)a, *(const char *const *)b);
}

void sort_texts(struct texts texts)
{
    if (texts.count)
        qsort(texts.at, texts.count, sizeof *texts.at, text_order);
}

const char *join(struct texts texts, const char *separator)
{
    struct buffer all = {0};

    for (size_t i = 0; i < texts.count; i++)
        append_item(&all, separator, texts.at[i]);
    return or_else(all.text, "");
}

char *format(const char *pattern, ...)
{
    struct buffer buffer = {0};
    va_list args;

    va_start(args, pattern);
    append_va(&buffer, pattern, args);
    va_end(args);
    return buffer.text;
}

char *copy(const char *bytes, size_t length)
{
    return memcpy(NEW(char, length + 1), bytes, length);
}

char **split(const char *text, char separator)
{
    char **parts = NULL;
    size_t count = 0;

    for (char *part = copy(text, strlen(text)); part;) {
        PUSH(parts, count) = part;
        part = strchr(part, separator);
        if (part)
            *part++ = '\0';
    }
    PUSH(parts, count) = NULL;
    return parts;
}

const char *plural(size_t count, const char *noun)
{
    return format("%zu %s%s", count, noun, count == 1 ? "" : "s");
}

char *trimmed(const char *text)
{
    text = skip_spaces(text);

    size_t length = strlen(text);
    while (length && is_space(text[length - 1]))
        length--;
    return copy(text, length);
}
