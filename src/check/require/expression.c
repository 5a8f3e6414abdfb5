/* The parser of requirements. Every mistake in one shows here, before any driver loads. */
#include <string.h>

#include "base/pci.h"
#include "base/str.h"
#include "check/require/requirement.h"
#include "fields/lookup.h"
#include "fields/value.h"

#define OPERATOR_BYTES "=!<>~"

static const struct sign {
    const char *text;
    unsigned accepts;
} signs[] = {
    {"=", IS_EQUAL},
    {"==", IS_EQUAL},
    {"!=", IS_LESS | IS_GREATER},
    {"<", IS_LESS},
    {"<=", IS_LESS | IS_EQUAL},
    {"~", IS_PART},
    {">", IS_GREATER},
    {">=", IS_GREATER | IS_EQUAL},
};

static const struct suffix {
    enum unit unit;
    const char *text;
    int64_t factor;
} suffixes[] = {
    {UNIT_BYTES, "B", 1},
    {UNIT_BYTES, "KB", 1000},
    {UNIT_BYTES, "MB", 1000000},
    {UNIT_BYTES, "GB", 1000000000},
    {UNIT_BYTES, "TB", 1000000000000},
    {UNIT_BYTES, "KiB", INT64_C(1) << 10},
    {UNIT_BYTES, "MiB", INT64_C(1) << 20},
    {UNIT_BYTES, "GiB", INT64_C(1) << 30},
    {UNIT_BYTES, "TiB", INT64_C(1) << 40},
    {UNIT_KHZ, "kHz", 1},
    {UNIT_KHZ, "MHz", 1000},
    {UNIT_KHZ, "GHz", 1000000},
    {UNIT_GBS, "GB/s", 1},
    {UNIT_GBS, "TB/s", 1000},
};

static const char *one_field(const char *name, const struct field **field)
{
    struct fields found = {0};
    const char *error = field_lookup(name, &found);

    if (error)
        return error;
    *field = found.at[0];
    return found.count == 1 ? NULL
                            : arena_printf("%s stands for %zu fields; name one, such as %s", name,
                                           found.count, (*field)->name);
}

static const char *apply_suffix(const char *text, struct requirement *requirement)
{
    const struct field *field = requirement->field;
    struct strvec known = {0};

    for (const struct suffix *suffix = suffixes; suffix < suffixes + COUNT(suffixes); suffix++) {
        if (suffix->unit != field->unit)
            continue;
        if (streq_nocase(text, suffix->text))
            return decimal_scale(&requirement->number, suffix->factor) ? NULL
                                                                       : "the number is too large";
        strvec_push(&known, suffix->text);
    }
    return arena_printf("'%s' is not a unit of %s, which takes %s", text, field->name,
                        known.count ? strvec_join(known, ", ") : "none");
}

static int64_t number_named(const struct field *field, const char *word)
{
    if (field->unit != UNIT_BOOL)
        return constant_named(field, word);
    if (streq_nocase(word, "yes") || streq_nocase(word, "true"))
        return 1;
    return streq_nocase(word, "no") || streq_nocase(word, "false") ? 0 : UNKNOWN;
}

static const char *parse_word(const char *word, struct requirement *requirement)
{
    const struct field *field = requirement->field;

    requirement->number.whole = number_named(field, word);
    if (requirement->number.whole != UNKNOWN)
        return NULL;

    const char *error = one_field(word, &requirement->other);
    if (!error)
        return is_numeric(requirement->other)
                   ? NULL
                   : arena_printf("%s is not a number", requirement->other->name);
    if (field->unit == UNIT_BOOL || field->constants)
        return arena_printf("%s takes %s, not '%s'", field->name,
                            or_else(field->constants, "yes or no"), word);
    return arena_printf("%s takes a number or another field: %s", field->name, error);
}

static const char *parse_number(const char *text, struct requirement *requirement)
{
    const char *at = text;

    if (requirement->accepts == IS_PART)
        return arena_printf("~ works only on text, and %s is a number", requirement->field->name);
    if (!is_digit(text[strspn(text, "-.")]))
        return parse_word(text, requirement);
    if (skip_prefix_nocase(&at, "0x") ? !parse_digits(&at, 16, &requirement->number.whole)
                                      : !parse_decimal(&at, &requirement->number))
        return arena_printf("'%s' is not a number, is too large, or has more than six decimals",
                            text);
    return *at ? apply_suffix(skip_spaces(at), requirement) : NULL;
}

static const char *parse_text(const char *text, struct requirement *requirement)
{
    const struct field *field = requirement->field;
    bool orders = !(requirement->accepts & IS_LESS) != !(requirement->accepts & IS_GREATER);
    /* 6.1.0-18-amd64 can be matched whole, though only its numbers have an order. */
    bool is_release = !orders && is_digit(*text) && field == FIELD_NAMED(kernel_version);
    char address[PCI_ADDRESS_SIZE];

    requirement->text = text;
    if (requirement->accepts == IS_PART || is_release)
        return NULL;
    if (field->unit == UNIT_VERSION)
        return is_version(text)
                   ? NULL
                   : arena_printf("'%s' is not a version such as 12.4, or it is too large", text);
    if (orders)
        return arena_printf("%s is text, which has no order; use =, != or ~", field->name);
    if (field == FIELD_NAMED(pci_address) && pci_address_parse(text, address))
        requirement->text = arena_printf("%s", address);
    return NULL;
}

const char *requirement_parse(const char *text, struct requirement *requirement)
{
    size_t name_length = strcspn(text, OPERATOR_BYTES);
    const char *sign =
        arena_strndup(text + name_length, strspn(text + name_length, OPERATOR_BYTES));
    const char *value = trimmed(text + name_length + strlen(sign));

    *requirement = (struct requirement){.typed = trimmed(text), .sign = sign, .value = value};
    if (!*sign)
        return "it has no operator; write FIELD OP VALUE, and quote it, because the shell reads > "
               "as a redirection";
    for (size_t i = 0; i < COUNT(signs); i++)
        if (streq(sign, signs[i].text))
            requirement->accepts = signs[i].accepts;
    if (!requirement->accepts)
        return arena_printf("'%s' is not one of the operators =, ==, !=, <, <=, >, >= and ~", sign);

    const char *error = one_field(trimmed(arena_strndup(text, name_length)), &requirement->field);
    if (error || !*value)
        return or_else(error, "it has no value after the operator");
    return (is_numeric(requirement->field) ? parse_number : parse_text)(value, requirement);
}
