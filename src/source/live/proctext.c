#include "source/live/proctext.h"

#include <string.h>

#include "base/format.h"
#include "base/text.h"

static char **lines_of(const char *text)
{
    return split(or_else(text, ""), '\n');
}

const char *proctext_version(const char *text)
{
    /* The open and the closed module word the line differently, but no other word is dotted. */
    for (char **word = split(*lines_of(text), ' '); *word; word++)
        if (strchr(*word, '.') && is_version(*word))
            return *word;
    return NULL;
}

const char *proctext_value(const char *text, const char *key)
{
    for (char **line = lines_of(text); *line; line++) {
        const char *at = *line;

        if (take(&at, key) && take(&at, ":"))
            return trimmed(at);
    }
    return NULL;
}

int64_t proctext_major(const char *devices, const char *name)
{
    for (char **line = lines_of(devices); *line && !starts_with(*line, "Block"); line++) {
        const char *at = skip_spaces(*line);
        int64_t major;

        if (take_digits(&at, 10, &major) && equal(skip_spaces(at), name))
            return major;
    }
    return UNKNOWN;
}

bool proctext_lists_module(const char *modules, const char *name)
{
    for (char **line = lines_of(modules); *line; line++) {
        const char *at = *line;

        if (take(&at, name) && *at == ' ')
            return true;
    }
    return false;
}

int64_t proctext_hex(const char *text)
{
    int64_t number;

    return text && take(&text, "0x") && take_digits(&text, 16, &number) && !*text ? number
                                                                                  : UNKNOWN;
}
