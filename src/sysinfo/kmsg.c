/* Makes lines of the records of /dev/kmsg, and keeps the last that were not understood. */
#include "sysinfo/kmsg.h"

#include <string.h>

#include "sysinfo/kmsg_text.h"

static bool is_nvidias(const char *line)
{
    return after(line, "NVRM:") || after(line, "nvidia") || after(line, "nvgpu:") ||
           after(line, "gk20a ");
}

static void drop_unknown_line(struct kmsg *log, size_t index)
{
    log->unknown_count--;
    memmove(log->unknown_lines + index, log->unknown_lines + index + 1,
            (log->unknown_count - index) * sizeof *log->unknown_lines);
}

/* A repeat takes the place of its forerunner. The name of a user's program is not kept. */
static void keep_unknown_line(struct kmsg *log, const char *line)
{
    const char *name = after_first(line, "name=");
    size_t length = name ? (size_t)(name - line) - strlen("name=") : strlen(line);
    size_t last = MIN(length, LONGEST_LOG_LINE) - 1;
    char kept[LONGEST_LOG_LINE + 1] = "";

    memcpy(kept, line, last + 1);
    for (size_t i = 0; i < log->unknown_count; i++) {
        /* Such lines mostly differ in a number at their end, which is quick to compare. */
        if (log->unknown_lines[i][last] == kept[last] && !strcmp(log->unknown_lines[i], kept)) {
            drop_unknown_line(log, i);
            break;
        }
    }
    if (log->unknown_count == MAX_LOG_LINES)
        drop_unknown_line(log, 0);
    memcpy(log->unknown_lines[log->unknown_count++], kept, sizeof kept);
}

/* Makes one line, with single spaces, of a message of several that each start with "NVRM: ". */
static void append_flat(char *line, size_t size, const char *text)
{
    size_t length = strlen(line);

    while (*text && length + 1 < size) {
        /* This is the hottest loop of a long log, and nearly every character is ordinary. */
        if (*text > ' ' && *text != '\\') {
            line[length++] = *text++;
            continue;
        }

        const char *next_line = after(text, "\\x0a");
        if (!next_line && !is_space(*text))
            line[length++] = *text;
        else if (length && line[length - 1] != ' ')
            line[length++] = ' ';
        text = next_line ? or_else(after(next_line, "NVRM:"), next_line) : text + 1;
    }
    if (length && line[length - 1] == ' ')
        length--;
    line[length] = '\0';
}

/* "NAME[PID]: segfault at ... in FILE", where the user has chosen both names. */
static bool is_about_a_program(const char *text)
{
    const char *bracket = strchr(text, '[');

    for (; bracket; bracket = strchr(bracket + 1, '[')) {
        const char *at = bracket + 1;
        int64_t pid;

        if (bracket > end_of_longest_name(text))
            return false;
        if (parse_digits(&at, 10, &pid) && after(at, "]: "))
            return true;
    }
    return false;
}

/* A record is LEVEL,SEQUENCE,MICROSECONDS,FLAGS;text. Returns the text, or NULL for
 * another line. */
static const char *read_head(const char *record, struct position *position)
{
    const char *semicolon = strchr(record, ';');
    int64_t level;

    if (!semicolon || !parse_digits(&record, 10, &level) || !skip_prefix(&record, ","))
        return NULL;
    if (!parse_digits(&record, 10, &position->sequence) || !skip_prefix(&record, ","))
        return NULL;
    if (!parse_digits(&record, 10, &position->microseconds))
        return NULL;
    return *record == ',' || record == semicolon ? semicolon + 1 : NULL;
}

/* A message of several lines can come as several records, and only the first has a subject. */
static bool continues_a_message(const struct kmsg *log, const char *text)
{
    if (!*log->unfinished || !after(text, "NVRM:"))
        return false;
    return !after(text, "NVRM: GPU") && !after(text, "NVRM: Xid") && !after(text, "NVRM: The") &&
           !after(text, "NVRM: loading") && !after(text, "NVRM: Rm");
}

static void read_message(struct kmsg *log, const char *text)
{
    char line[sizeof log->unfinished + 1024];

    *line = '\0';
    if (continues_a_message(log, text)) {
        memcpy(line, log->unfinished, sizeof log->unfinished);
        text += strlen("NVRM:");
        log->unknown_count--;
    }
    append_flat(line, sizeof line, text);

    bool is_known = kmsg_read_line(log, line);
    if (!is_known && is_nvidias(line))
        keep_unknown_line(log, line);
    if (!is_known && after(line, "NVRM: The") && strlen(line) < sizeof log->unfinished)
        memcpy(log->unfinished, line, strlen(line) + 1);
    else if (is_nvidias(line))
        *log->unfinished = '\0';
}

void kmsg_add(struct kmsg *log, const char *record)
{
    struct position position;
    const char *text = read_head(record, &position);

    if (!text)
        return;
    if (!log->record_count++) {
        log->first = position;
        /* The kernel numbers its records from 0, and that one is only its banner. */
        log->events.has_lost_lines = position.sequence > 1;
    }
    log->position = position;
    kmsg_add_due_entries(log);
    if (!is_about_a_program(text))
        read_message(log, text);
}
