#include "fields/value.h"

#include <stdio.h>
#include <string.h>

#include "base/str.h"
#include "base/strbuf.h"

const char *unit_name(enum unit unit)
{
    static const char *const names[] = {
        [UNIT_TEXT] = "text",      [UNIT_VERSION] = "version", [UNIT_LIST] = "list",
        [UNIT_COUNT] = "number",   [UNIT_BOOL] = "boolean",    [UNIT_BYTES] = "bytes",
        [UNIT_KHZ] = "kHz",        [UNIT_BITS] = "bits",       [UNIT_ENUM] = "enum",
        [UNIT_MASK] = "mask",      [UNIT_PCI_ID] = "pci-id",   [UNIT_GBS] = "GB/s",
        [UNIT_GFLOPS] = "GFLOP/s", [UNIT_TFLOPS] = "TFLOP/s",  [UNIT_SECONDS] = "seconds",
    };

    return names[unit];
}

const char *value_plain(const struct field *field, struct value value, struct digits *digits)
{
    if (field->unit == UNIT_LIST && streq(value.text, ""))
        return "none"; /* the empty text is how CSV says unavailable */
    if (value.number == UNKNOWN)
        return value.text;
    if (!is_in_tenths(field))
        return integer_text(value.number, digits);
    snprintf(digits->text, sizeof digits->text, "%" PRId64 ".%" PRId64, value.number / 10,
             value.number % 10);
    return digits->text;
}

/* Reads the next "2=prohibited" of a field's constants, and returns the name. */
static const char *next_constant(const char **cursor, int64_t *number)
{
    if (!parse_digits(cursor, 10, number) || !skip_prefix(cursor, "="))
        return NULL;

    const char *name = arena_strndup(*cursor, strcspn(*cursor, " "));
    *cursor = skip_spaces(*cursor + strlen(name));
    return name;
}

int64_t constant_named(const struct field *field, const char *name)
{
    const char *cursor = or_else(field->constants, "");
    int64_t number;

    for (const char *constant; (constant = next_constant(&cursor, &number));)
        if (streq_nocase(constant, name))
            return number;
    return UNKNOWN;
}

static const char *enum_text(const char *cursor, int64_t value)
{
    const char *name;
    int64_t number;

    while ((name = next_constant(&cursor, &number)) && number != value)
        continue;
    return name;
}

static const char *mask_text(const char *cursor, int64_t value)
{
    struct strbuf names = {0};
    uint32_t rest = (uint32_t)value;
    int64_t bit;

    for (const char *name; (name = next_constant(&cursor, &bit));)
        if (rest & bit) {
            strbuf_add_item(&names, ", ", name);
            rest &= ~(uint32_t)bit;
        }
    if (rest)
        strbuf_add_item(&names, ", ", arena_printf("%#" PRIx32, rest));
    return or_else(names.text, "none");
}

static const char *bytes_text(int64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    int64_t scale = 1;
    size_t unit = 0;

    for (; unit + 1 < COUNT(units) && bytes / scale >= 1024; unit++)
        scale *= 1024;
    return arena_printf("%.*f %s", bytes % scale != 0, (double)bytes / (double)scale, units[unit]);
}

const char *value_short(const struct field *field, struct value value)
{
    struct digits digits;
    const char *plain = or_else(value_plain(field, value, &digits), UNAVAILABLE);
    int64_t number = value.number;

    plain = arena_strndup(plain, strlen(plain));
    switch (number == UNKNOWN ? UNIT_TEXT : field->unit) {
    case UNIT_BOOL:
        return number == 0 ? "no" : number == 1 ? "yes" : plain;
    case UNIT_BYTES:
        return bytes_text(number);
    case UNIT_KHZ:
        return arena_printf(field->traits & TRAIT_MEASURED ? "%.0f MHz" : "%.10g MHz",
                            (double)number / 1000);
    case UNIT_ENUM:
    case UNIT_COUNT:
        return or_else(enum_text(or_else(field->constants, ""), number), plain);
    case UNIT_MASK:
        return mask_text(field->constants, number);
    case UNIT_PCI_ID:
        return arena_printf("%04" PRIx32 ":%04" PRIx32, (uint32_t)number & 0xffff,
                            (uint32_t)number >> 16);
    case UNIT_BITS:
    case UNIT_GBS:
    case UNIT_GFLOPS:
    case UNIT_TFLOPS:
    case UNIT_SECONDS:
        return arena_printf("%s %s", plain, unit_name(field->unit));
    default:
        return plain;
    }
}

const char *value_long(const struct field *field, struct value value)
{
    const char *text = value_short(field, value);
    bool coded = field->constants || field->unit == UNIT_PCI_ID;

    if (field->unit == UNIT_BYTES && value.number >= 1024)
        return arena_printf("%s (%" PRId64 " bytes)", text, value.number);
    if (coded && is_known(value) && to_integer(text) == UNKNOWN)
        return arena_printf("%s (%" PRId64 ")", text, value.number);
    return text;
}
