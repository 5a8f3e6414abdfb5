/* Strings that are built in the arena. */
#ifndef BASE_STRBUF_H
#define BASE_STRBUF_H

#include <stdarg.h>

#include "base/base.h"

/* Zero is an empty buffer, whose text is NULL until something is appended. */
struct strbuf {
    char *text;
    size_t length, room;
};

void strbuf_add(struct strbuf *buffer, const char *bytes, size_t length);
void strbuf_vprintf(struct strbuf *buffer, const char *pattern, va_list args)
    __attribute__((format(printf, 2, 0)));
void strbuf_printf(struct strbuf *buffer, const char *pattern, ...) PRINTF_LIKE(2);

/* Appends one item of a list, after the separator unless it is the first. */
void strbuf_add_item(struct strbuf *buffer, const char *separator, const char *item);

/* Zero is an empty list. */
struct strvec {
    const char **at;
    size_t count;
};

void strvec_push(struct strvec *texts, const char *text);
void strvec_sort(struct strvec texts); /* gpu9 comes before gpu10 */
const char *strvec_join(struct strvec texts, const char *separator);

char *arena_printf(const char *pattern, ...) PRINTF_LIKE(1);
char *arena_strndup(const char *bytes, size_t length);
char *trimmed(const char *text);
char *in_capitals(const char *text);

/* Without its last slash, unless it is the root; and "." for a bare name. */
const char *folder_of(const char *path);

/* The parts of text between separators, empty ones too, and then NULL. */
char **split(const char *text, char separator);

/* "1 GPU", "8 GPUs". */
const char *plural(size_t count, const char *noun);

#endif
