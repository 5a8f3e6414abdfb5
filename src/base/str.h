/* Strings, in the C locale. Nothing here allocates, so the worker uses it too. */
#ifndef BASE_STR_H
#define BASE_STR_H

#include "base/base.h"

/* A release is built for size, and would otherwise make a call for each character. */
#define INLINED static inline __attribute__((always_inline))

/* Unlike those of <ctype.h>, these take a plain char and are inlined in the parsers' loops. */
INLINED bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

INLINED char lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}

static inline char upper(char c)
{
    return (char)(c >= 'a' && c <= 'z' ? c - ('a' - 'A') : c);
}

INLINED bool is_letter(char c)
{
    return (unsigned)((c | ('a' ^ 'A')) - 'a') < 26;
}

INLINED bool is_alnum(char c)
{
    return is_digit(c) || is_letter(c);
}

INLINED bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* The digit's value, or -1. */
INLINED int hex_digit(char c)
{
    return is_digit(c) ? c - '0' : lower(c) >= 'a' && lower(c) <= 'f' ? lower(c) - 'a' + 10 : -1;
}

/* These take NULL for unobserved text, which equals, starts with and contains nothing. */
bool streq(const char *a, const char *b);
bool streq_nocase(const char *a, const char *b);
bool starts_with(const char *text, const char *prefix);
const char *find_nocase(const char *text, const char *part);

/* Like streq, but NULL equals NULL and the empty text. */
bool streq_or_absent(const char *a, const char *b);

static inline const char *or_else(const char *text, const char *fallback)
{
    return text ? text : fallback;
}

/* The skip and parse functions move *cursor past what they recognise, and else leave it where it
 * was. */
bool skip_prefix(const char **cursor, const char *literal);
bool skip_prefix_nocase(const char **cursor, const char *literal);
/* Unlike strtoll, these accept no space, plus sign or 0x, and never clamp. */
bool parse_digits(const char **cursor, int base, int64_t *number); /* false on overflow */
bool parse_integer(const char **cursor, int64_t *number);          /* decimal, perhaps negative */
const char *skip_spaces(const char *text);

/* The whole of the text as a decimal integer, or UNKNOWN. */
int64_t to_integer(const char *text);

/* Room for a number, so that printing millions of them needs neither printf nor memory. */
struct digits {
    char text[24];
};
const char *integer_text(int64_t number, struct digits *digits);

/* One or more numbers, joined by dots. */
bool is_version(const char *text);

/* Compares as many components as wanted has, so 580.178.04 equals 580. */
int version_order(const char *version, const char *wanted);

/* POSIX's basename may write to its argument, and musl has no other. */
const char *base_name(const char *path);

#endif
