/* Strings that are built in the arena. */
#ifndef BASE_FORMAT_H
#define BASE_FORMAT_H

#include <stdarg.h>

#include "base/base.h"

/* Zero is an empty buffer, whose text is NULL until something is appended. */
struct buffer {
    char *text;
    size_t length, room;
};

void append_bytes(struct buffer *buffer, const char *bytes, size_t length);
void append_va(struct buffer *buffer, const char *pattern, va_list args)
    __attribute__((format(printf, 2, 0)));
void append(struct buffer *buffer, const char *pattern, ...) PRINTF_LIKE(2);

/* Appends one item of a list, after the separator unless it is the first. */
void append_item(struct buffer *buffer, const char *separator, const char *item);

/* Zero is an empty list. */
struct texts {
    const char **at;
    size_t count;
};

void add_text(struct texts *texts, const char *text);
void sort_texts(struct texts texts); /* in natural order */
const char *join(struct texts texts, const char *separator);

char *format(const char *pattern, ...) PRINTF_LIKE(1);
char *copy(const char *bytes, size_t length);
char *trimmed(const char *text);

/* The parts of text between separators, empty ones too, and then NULL. */
char **split(const char *text, char separator);

/* "1 GPU", "8 GPUs". */
const char *plural(size_t count, const char *noun);

#endif
