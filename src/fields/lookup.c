#include "fields/lookup.h"

#include <string.h>

#include "base/arena.h"
#include "base/str.h"
#include "base/strbuf.h"
#include "base/suggest.h"
#include "fields/nvidia_smi.h"

enum { LONGEST_NAME = 95 };

/* What all spellings of a name share: maxtexture1dwidth, for MAXIMUM_TEXTURE1D_WIDTH. */
struct name_key {
    char text[LONGEST_NAME + sizeof "max"];
};

/* Reads a name up to the byte that ends it. One too long for any field is cut, and matches none. */
static struct name_key parse_key(const char **name, char stop)
{
    struct name_key key;
    char *end = key.text;

    while (**name && **name != stop && end < key.text + LONGEST_NAME) {
        char c = lower(*(*name)++);

        if (c == 'm' && skip_prefix_nocase(name, "aximum"))
            end = stpcpy(end, "max");
        else if (c == 'a' && skip_prefix_nocase(name, "lternate"))
            end = stpcpy(end, "alt");
        else if (c != '_' && c != '-')
            *end++ = c;
    }
    *end = '\0';
    return key;
}

static struct name_key key_of(const char *name)
{
    return parse_key(&name, '\0');
}

/* Steps through a field's names, from a cursor that starts as NULL. */
static bool next_spelling(const struct field *field, const char **cursor, struct name_key *spelling)
{
    if (!*cursor) {
        *spelling = key_of(field->name);
        *cursor = or_else(field->aliases, "");
        return true;
    }
    *cursor = skip_spaces(*cursor);
    *spelling = parse_key(cursor, ' ');
    return *spelling->text;
}

/* An array's bare name stands for each of its elements. */
static bool answers_to(const struct field *field, const char *typed)
{
    struct name_key spelling;

    for (const char *cursor = NULL; next_spelling(field, &cursor, &spelling);) {
        const char *rest = spelling.text;

        if (skip_prefix(&rest, typed) && (!*rest || *rest == '['))
            return true;
    }
    return false;
}

static bool starts_a_word(const char *text, const char *start)
{
    for (const char *at = text; (at = find_nocase(at, start)); at++)
        if (at == text || !is_alnum(at[-1]))
            return true;
    return false;
}

/* Whether each word is in the field's name or meaning, as with sm_count or memory.total. */
static bool is_described(const struct field *field, const char *words)
{
    char word[LONGEST_NAME + 1];

    for (size_t length; *words; words += length + !!words[length]) {
        length = strcspn(words, "_.- ");
        if (length < 2 || length > LONGEST_NAME)
            return false;
        *stpncpy(word, words, length) = '\0';
        if (!starts_a_word(field->name, word) && !starts_a_word(field->meaning, word))
            return false;
    }
    return true;
}

static const char *unknown_field(const char *name, const char *typed)
{
    struct suggestions near = {.typed = typed};
    struct name_key spelling;
    struct fields all = known_fields();

    if (nvidia_smi_advice(name))
        return arena_printf("unknown field '%s', which is nvidia-smi's; %s", name,
                            nvidia_smi_advice(name));
    for (size_t i = 0; i < all.count; i++) {
        for (const char *cursor = NULL; next_spelling(all.at[i], &cursor, &spelling);)
            suggest(&near, spelling.text, all.at[i]->name);
        if (is_described(all.at[i], name))
            suggest_last(&near, all.at[i]->name);
    }
    return arena_printf("unknown field '%s'%s", name,
                        or_else(suggestions_text(&near), "; cuprobe --list shows them all"));
}

static const char *lookup_id(const char *name, const char *digits,
                             const struct field *(*field)(enum attr_id), struct fields *found)
{
    int64_t id = to_integer(digits);

    if (id < 1 || id >= ATTR_LIMIT)
        return arena_printf("unknown field '%s': attribute ids run from 1 to %d", name,
                            ATTR_LIMIT - 1);
    PUSH(found->at, found->count) = field((enum attr_id)id);
    return NULL;
}

static const struct field *field_named(const char *name)
{
    struct fields all = known_fields();

    for (size_t i = 0; i < all.count; i++)
        if (streq(all.at[i]->name, name))
            return all.at[i];
    return NULL;
}

const char *field_lookup(const char *name, struct fields *found)
{
    struct name_key key = key_of(name);
    const char *typed = key.text, *digits = typed;
    struct fields all = known_fields();
    size_t before = found->count;

    if (!*typed)
        return "a field's name is empty";
    if (is_digit(*typed))
        return lookup_id(name, name, attr_field, found);
    /* This spelling keeps its name in the output, so a script survives the id getting another. */
    if (skip_prefix(&digits, "attribute") && is_digit(*digits))
        return lookup_id(name, digits, raw_attr_field, found);
    digits = typed;
    if (skip_prefix(&digits, "cudadevattrreserved") && is_digit(*digits))
        return lookup_id(name, digits, attr_field, found);

    /* Scripts mostly give the field's own name, and that needs no search of the others. */
    const struct field *named = field_named(or_else(nvidia_smi_synonym(name), name));
    if (named) {
        PUSH(found->at, found->count) = named;
        return NULL;
    }

    bool attribute = skip_prefix(&typed, "cudeviceattribute") || skip_prefix(&typed, "cudadevattr");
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

bool field_matches(const struct field *field, const char *pattern)
{
    struct name_key key = key_of(pattern), spelling;
    const char *typed = key.text;

    if (to_integer(pattern) != UNKNOWN)
        return field->id && field->id == to_integer(pattern);
    if (!skip_prefix(&typed, "cudeviceattribute"))
        skip_prefix(&typed, "cudadevattr");
    for (const char *cursor = NULL; next_spelling(field, &cursor, &spelling);)
        if (strstr(spelling.text, typed))
            return true;
    return find_nocase(field->meaning, pattern);
}
