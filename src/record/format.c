/*
 * The text of the record:
 *
 *     cuprobe-faults 1
 *     fault kind=xid address=0000:3b:00.0 code=64 found=2026-01-31T08:15:00Z detail=Row Remapper
 *     repair address=host found=2026-01-31T09:00:00Z sequence=2210
 *     end
 *
 * Each line stands by itself, so damage to one costs no other. The closing line exposes a file that
 * was cut short. No value has a space but the detail, which takes the rest of its line.
 */
#include <string.h>

#include "base/arena.h"
#include "base/pci.h"
#include "base/str.h"
#include "base/unicode.h"
#include "model/card.h"
#include "record/record.h"

#define FIRST_WORD "cuprobe-faults "
#define LAST_LINE "end"

enum { RECORD_VERSION = 1, LONGEST_VALUE = 200 };

static const enum key stored_keys[] = {
    KEY_event_kind,     KEY_event_address,  KEY_event_uuid,         KEY_event_displaced,
    KEY_event_instance, KEY_event_code,     KEY_event_test,         KEY_event_found,
    KEY_event_boot,     KEY_event_sequence, KEY_event_microseconds, KEY_event_detail,
};

const char *utc_text(time_t time)
{
    char text[32];
    struct tm utc;
    size_t length = strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&time, &utc));

    return arena_strndup(text, length);
}

int64_t utc_seconds(const char *text)
{
    struct tm utc = {0};
    const char *end = text ? strptime(text, "%Y-%m-%dT%H:%M:%SZ", &utc) : NULL;

    return end && !*end ? (int64_t)timegm(&utc) : UNKNOWN;
}

static const struct key_info *find_key(const char *name)
{
    for (size_t i = 0; i < COUNT(stored_keys); i++)
        if (streq(keys[stored_keys[i]].name, name))
            return &keys[stored_keys[i]];
    return NULL;
}

static bool set_value(struct event *entry, const struct key_info *key, const char *value)
{
    void *member = (char *)entry + key->offset;

    if (!*value || strlen(value) > LONGEST_VALUE)
        return false;
    if (key->is_text) {
        *(fact_text *)member = value;
        return true;
    }
    *(fact_number *)member = to_integer(value);
    return to_integer(value) >= 0;
}

/* Keys that this release does not know are skipped. */
static bool parse_pairs(const char *text, struct event *entry)
{
    for (text = skip_spaces(text); *text; text = skip_spaces(text)) {
        const char *name = arena_strndup(text, strcspn(text, "= "));

        text += strlen(name);
        if (!skip_prefix(&text, "="))
            return false;

        const struct key_info *key = find_key(name);
        size_t length = key == &keys[KEY_event_detail] ? strlen(text) : strcspn(text, " ");
        if (key && !set_value(entry, key, arena_strndup(text, length)))
            return false;
        text += length;
    }
    return utc_seconds(entry->found) != UNKNOWN;
}

static bool is_address(const char *text)
{
    char address[PCI_ADDRESS_SIZE];

    return text && pci_address_parse(text, address) && streq(text, address);
}

static bool is_whole_fault(const struct event *fault)
{
    if (fault->address && !is_address(fault->address))
        return false;
    if (is_test_fault(fault) && !fault->test)
        return false;
    if (event_is(fault, EVENT_xid))
        return fault->address && fault->code != UNKNOWN;
    return action_of(fault) != ACTION_NONE;
}

static bool is_whole_repair(const struct event *repair)
{
    return is_address(repair->address) || streq(repair->address, REPAIRED_HOST) ||
           streq(repair->address, REPAIRED_ALL);
}

/* Returns whether the line is sound. One in which only the UUID is damaged is kept without it. */
static bool parse_entry(const char *line, struct fault_record *record)
{
    struct event entry = blank_event;
    struct entries *list = NULL;

    if (skip_prefix(&line, "fault ")) {
        if (parse_pairs(line, &entry) && is_whole_fault(&entry))
            list = &record->faults;
    } else if (skip_prefix(&line, "repair ")) {
        if (parse_pairs(line, &entry) && is_whole_repair(&entry))
            list = &record->repairs;
    }
    if (!list || list->count == MAX_RECORD_ENTRIES)
        return false;

    /* A damaged UUID would read as that of a card that has been replaced. */
    bool is_sound = !entry.uuid || is_whole_uuid(entry.uuid);
    if (!is_sound)
        entry.uuid = NULL;
    PUSH(list->at, list->count) = entry;
    return is_sound;
}

/* The version that a first line gives, or UNKNOWN. An editor may have put a byte order
 * mark there. */
static int64_t version_of(const char *line)
{
    skip_prefix(&line, "\xef\xbb\xbf");
    return skip_prefix(&line, FIRST_WORD) ? to_integer(line) : UNKNOWN;
}

/* A crash can leave NULs in a file. They become a character that no sound line has. */
static char **lines_of(const char *text, size_t size)
{
    char *copy = NEW(char, size + 1);

    for (size_t i = 0; i < size; i++)
        copy[i] = (char)(text[i] ? text[i] : '?');
    return split(copy, '\n');
}

struct fault_record record_parse(const char *text, size_t size)
{
    char **lines = lines_of(text, size);
    int64_t version = version_of(trimmed(lines[0]));
    struct fault_record record = {0};
    bool has_ended = false;

    if (version > RECORD_VERSION)
        return (struct fault_record){.problem = "only a newer cuprobe can read it",
                                     .is_unread = true};
    if (version == RECORD_VERSION)
        *lines[0] = '\0';
    else
        record.problem = "its first line is missing or damaged";

    for (size_t i = 0; lines[i]; i++) {
        const char *line = trimmed(lines[i]);

        if (streq(line, LAST_LINE))
            has_ended = true;
        else if (*line && !parse_entry(line, &record))
            record.problem =
                or_else(record.problem, arena_printf("its line %zu is damaged", i + 1));
    }
    if (!has_ended)
        record.problem = or_else(record.problem, "it was cut short");
    return record;
}

static void write_value(struct strbuf *text, const struct event *entry, const struct key_info *key)
{
    if (!key->is_text) {
        fact_number number = *(const fact_number *)fact_of(entry, key);

        if (number >= 0)
            strbuf_printf(text, " %s=%" PRId64, key->name, number);
        return;
    }

    /* A text from a driver must stay one value of one line. */
    const char *value = trimmed(printable(or_else(*(const fact_text *)fact_of(entry, key), "")));
    bool may_have_spaces = key == &keys[KEY_event_detail];

    if (*value && (may_have_spaces || !strchr(value, ' ')))
        strbuf_printf(text, " %s=%s", key->name, shorten(value, LONGEST_VALUE));
}

static void write_entries(struct strbuf *text, const char *word, struct entries entries)
{
    for (size_t i = 0; i < entries.count; i++) {
        strbuf_printf(text, "%s", word);
        for (size_t k = 0; k < COUNT(stored_keys); k++)
            write_value(text, &entries.at[i], &keys[stored_keys[k]]);
        strbuf_printf(text, "\n");
    }
}

const char *record_text(const struct fault_record *record)
{
    struct strbuf text = {0};

    strbuf_printf(&text, FIRST_WORD "%d\n", RECORD_VERSION);
    write_entries(&text, "fault", record->faults);
    write_entries(&text, "repair", record->repairs);
    strbuf_printf(&text, LAST_LINE "\n");
    return text.text;
}
