#include "model/lookup.h"

#include <string.h>

#include "base/arena.h"
#include "base/format.h"
#include "base/suggest.h"
#include "base/text.h"

/* Reduces a name to what all its spellings share: MAXIMUM_TEXTURE1D_WIDTH to maxtexture1dwidth. */
static char *essence(const char *name)
{
    char *out = NEW(char, strlen(name) + 1), *end = out;

    while (*name)
        if (take_any_case(&name, "maximum"))
            end = stpcpy(end, "max");
        else if (take_any_case(&name, "alternate"))
            end = stpcpy(end, "alt");
        else if (!take(&name, "_") && !take(&name, "-"))
            *end++ = lower(*name++);
    return out;
}

/* The essence of each of the field's names, and then NULL. */
static char **spellings(const struct field *field)
{
    return split(essence(field->aliases && *field->aliases
                             ? format("%s %s", field->name, field->aliases)
                             : field->name),
                 ' ');
}

/* An array's bare name stands for each of its elements. */
static bool answers_to(const struct field *field, const char *typed)
{
    for (char **spelling = spellings(field); *spelling; spelling++) {
        const char *rest = *spelling;

        if (take(&rest, typed) && (!*rest || *rest == '['))
            return true;
    }
    return false;
}

static const char *unknown_field(const char *name, const char *typed)
{
    struct suggestions near = {.typed = typed};
    struct fields all = known_fields();

    for (size_t i = 0; i < all.count; i++)
        for (char **spelling = spellings(all.at[i]); *spelling; spelling++)
            suggest(&near, *spelling, all.at[i]->name);
    return format("unknown field '%s'%s", name,
                  or_else(suggestions_text(&near), "; cuprobe --list shows them all"));
}

static const char *lookup_id(const char *name, const char *digits,
                             const struct field *(*field)(enum attr_id), struct fields *found)
{
    int64_t id = to_integer(digits);

    if (id < 1 || id >= ATTR_LIMIT)
        return format("unknown field '%s': attribute ids run from 1 to %d", name, ATTR_LIMIT - 1);
    PUSH(found->at, found->count) = field((enum attr_id)id);
    return NULL;
}

const char *field_lookup(const char *name, struct fields *found)
{
    const char *typed = essence(name), *digits = typed;
    struct fields all = known_fields();
    size_t before = found->count;

    if (!*typed)
        return "a field's name is empty";
    if (is_digit(*typed))
        return lookup_id(name, name, attr_field, found);
    /* This spelling keeps its name in the output, so a script survives the id getting another. */
    if (take(&digits, "attribute") && is_digit(*digits))
        return lookup_id(name, digits, raw_attr_field, found);
    digits = typed;
    if (take(&digits, "cudadevattrreserved") && is_digit(*digits))
        return lookup_id(name, digits, attr_field, found);

    bool attribute = take(&typed, "cudeviceattribute") || take(&typed, "cudadevattr");
    for (size_t i = 0; i < all.count; i++)
        if ((all.at[i]->id || !attribute) && answers_to(all.at[i], typed))
            PUSH(found->at, found->count) = all.at[i];
    return found->count > before ? NULL : unknown_field(name, typed);
}

const char *fields_lookup(const char *list, struct fields *found)
{
    const char *error = NULL;

    for (char **name = split(list, ','); *name && !error; name++)
        error = field_lookup(trimmed(*name), found);
    return error;
}

const struct field *field_named(const char *name)
{
    const struct field **field = known_fields().at;

    while (!equal((*field)->name, name))
        field++;
    return *field;
}

bool field_matches(const struct field *field, const char *pattern)
{
    const char *typed = essence(pattern);

    if (to_integer(pattern) != UNKNOWN)
        return field->id && field->id == to_integer(pattern);
    if (!take(&typed, "cudeviceattribute"))
        take(&typed, "cudadevattr");
    for (char **spelling = spellings(field); *spelling; spelling++)
        if (strstr(*spelling, typed))
            return true;
    return find_any_case(field->meaning, pattern);
}
