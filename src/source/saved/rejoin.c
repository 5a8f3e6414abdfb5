#include "source/saved/rejoin.h"

#include <string.h>

#include "base/format.h"
#include "base/text.h"
#include "model/line.h"

/* The start of a snapshot line that the text ends in, however short; or NULL. */
static const char *unfinished_line(const char *text)
{
    const char *last = strrchr(text, ';'), *rest = last ? last + 1 : text;
    const char *start = starts_with(LINE_MAGIC, rest) ? rest : strstr(rest, LINE_MAGIC);

    return start && *start && strlen(start) < MAX_LINE ? start : NULL;
}

const char *rejoin(struct map *unfinished, const char *text)
{
    const char *part = skip_spaces(text);
    int64_t task;

    if (!take_digits(&part, 10, &task) || !take(&part, ": "))
        return text;

    const char *before = map_get(unfinished, &task, sizeof task);
    const char *whole = before ? format("%s%s", before, part) : part,
               *rest = unfinished_line(whole);
    if (before || rest)
        *map_slot(unfinished, &task, sizeof task) = rest ? copy(rest, strlen(rest)) : NULL;
    return whole;
}
