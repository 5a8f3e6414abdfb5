#include "base/text.h"

#include <string.h>

bool equal(const char *a, const char *b)
{
    return a && b && !strcmp(a, b);
}

bool equal_any_case(const char *a, const char *b)
{
    return a && b && take_any_case(&a, b) && !*a;
}

bool starts_with(const char *text, const char *prefix)
{
    return text && take(&text, prefix);
}

const char *find_any_case(const char *text, const char *part)
{
    for (; text; text = *text ? text + 1 : NULL) {
        const char *at = text;

        if (take_any_case(&at, part))
            break;
    }
    return text;
}

bool take(const char **cursor, const char *literal)
{
    size_t length = strlen(literal);

    if (strncmp(*cursor, literal, length) != 0)
        return false;
    *cursor += length;
    return true;
}

bool take_any_case(const char **cursor, const char *literal)
{
    const char *at = *cursor;

    for (; *literal; literal++, at++)
        if (lower(*at) != lower(*literal))
            return false;
    *cursor = at;
    return true;
}

bool take_digits(const char **cursor, int base, int64_t *number)
{
    const char *at = *cursor;
    int64_t sum = 0;

    for (int digit; (digit = hex_digit(*at)) >= 0 && digit < base; at++)
        if (__builtin_mul_overflow(sum, base, &sum) || __builtin_add_overflow(sum, digit, &sum))
            return false;
    if (at == *cursor)
        return false;
    *cursor = at;
    *number = sum;
    return true;
}

bool take_integer(const char **cursor, int64_t *number)
{
    bool negative = **cursor == '-';
    const char *at = *cursor + negative;

    if (!take_digits(&at, 10, number))
        return false;
    if (negative)
        *number = -*number;
    *cursor = at;
    return true;
}

const char *skip_spaces(const char *text)
{
    while (is_space(*text))
        text++;
    return text;
}

int64_t to_integer(const char *text)
{
    int64_t number;

    return text && take_integer(&text, &number) && !*text ? number : UNKNOWN;
}

const char *integer_text(int64_t number, struct digits *digits)
{
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    char *at = &digits->text[sizeof digits->text - 1];

    *at = '\0';
    do
        *--at = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0)
        *--at = '-';
    return at;
}

static size_t count_digits(const char *text)
{
    size_t count = 0;

    while (is_digit(text[count]))
        count++;
    return count;
}

int natural_order(const char *a, const char *b)
{
    while (*a || *b) {
        size_t a_digits = count_digits(a), b_digits = count_digits(b);
        size_t step = a_digits && b_digits ? a_digits : 1;
        int order = a_digits && b_digits ? ORDER(a_digits, b_digits) : 0;

        if (order || (order = memcmp(a, b, step)))
            return order;
        a += step;
        b += step;
    }
    return 0;
}

bool is_version(const char *text)
{
    int64_t component;

    do
        if (!take_digits(&text, 10, &component))
            return false;
    while (take(&text, "."));
    return !*text;
}

int version_order(const char *version, const char *wanted)
{
    for (int64_t want; take_digits(&wanted, 10, &want); take(&wanted, ".")) {
        int64_t have = 0;

        if (take_digits(&version, 10, &have))
            take(&version, ".");
        if (have != want)
            return ORDER(have, want);
    }
    return 0;
}

const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}
