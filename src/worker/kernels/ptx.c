#include "worker/kernels/ptx.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/str.h"

static char expanded[1 << 16];
static size_t length;

static const char *expand(const char *at, const struct macro *macros);

/* Returns what follows the call. Our own kernels are the only input, so a mistake just aborts. */
static const char *expand_macro(const char *at, const struct macro *macros)
{
    size_t name_length = strspn(at, "abcdefghijklmnopqrstuvwxyz");
    const struct macro *macro = macros;
    char argument[32] = "";

    while (macro && (strncmp(macro->name, at, name_length) != 0 || macro->name[name_length]))
        macro = macro->outer;
    if (!macro)
        abort();
    at += name_length;
    if (*at == '(') {
        size_t start = length;

        at = expand(at + 1, macros) + 1;
        snprintf(argument, sizeof argument, "%.*s", (int)(length - start), expanded + start);
        length = start;
    }
    expand(macro->text, *argument ? &(struct macro){"x", argument, macros} : macros);
    return at;
}

static const char *expand_loop(const char *at, const struct macro *macros)
{
    const char name[] = {*at, '\0'}, *body = at + strlen("i, "), *end = NULL;
    struct digits digits;
    int64_t count = 0;

    parse_digits(&body, 10, &count);
    for (int64_t i = 0; i < MAX(count, 1); i++)
        end = expand(body + 1, &(struct macro){name, integer_text(i, &digits), macros});
    return end + 1;
}

/* Stops at the end, or at a parenthesis that it has not opened. */
static const char *expand(const char *at, const struct macro *macros)
{
    for (int depth = 0; *at && (depth || *at != ')') && length + 1 < sizeof expanded;)
        if (skip_prefix(&at, "$")) {
            at = skip_prefix(&at, "for(") ? expand_loop(at, macros) : expand_macro(at, macros);
        } else {
            depth += (*at == '(') - (*at == ')');
            expanded[length++] = *at++;
        }
    return at;
}

const char *ptx_expand(const char *text, const struct macro *macros)
{
    length = 0;
    expand(text, macros);
    expanded[length] = '\0';
    return expanded;
}
