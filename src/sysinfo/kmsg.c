/* Makes lines of the records of /dev/kmsg, and keeps the last that were not understood. */
#include "sysinfo/kmsg.h"

#include <string.h>

#include "sysinfo/kmsg_text.h"

/* A repeat takes the place of its forerunner. */
static void keep_unknown_line(struct kmsg *log, const char *line)
{
    if (!after(line, "NVRM:") && !after(line, "nvidia") && !after(line, "nvgpu:") &&
        !after(line, "gk20a "))
        return;

    const char *name = after_first(line, "name=");
    size_t length = name ? (size_t)(name - line) - strlen("name=") : strlen(line), i = 0;
    size_t last = MIN(length, LONGEST_LOG_LINE) - 1;
    char kept[LONGEST_LOG_LINE + 1] = "";

    memcpy(kept, line, last + 1);
    /* Such lines mostly differ in a number at their end. */
    while (i < log->unknown_count &&
           (log->unknown_lines[i][last] != kept[last] || strcmp(log->unknown_lines[i], kept) != 0))
        i++;
    i %= MAX_LOG_LINES;
    if (i < log->unknown_count)
        memmove(log->unknown_lines[i], log->unknown_lines[i] + sizeof kept,
                (--log->unknown_count - i) * sizeof kept);
    memcpy(log->unknown_lines[log->unknown_count++], kept, sizeof kept);
}

/* Makes one line, with single spaces, of a message of several that each start with "NVRM: ". */
static void append_flat(char *line, size_t size, const char *text)
{
    size_t length = strlen(line);

    while (*text && length + 1 < size) {
        const char *next_line = after(text, "\\x0a");

        if (!next_line && !is_space(*text))
            line[length++] = *text;
        else if (length && line[length - 1] != ' ')
            line[length++] = ' ';
        text = next_line ? or_else(after(next_line, "NVRM:"), next_line) : text + 1;
    }
    line[length - (length && line[length - 1] == ' ')] = '\0';
}

/* "NAME[PID]: segfault at ... in FILE", where the user has chosen both names. */
static bool is_about_a_program(const char *text)
{
    enum { LONGEST_NAME = 15 * sizeof "\\xff" };
    int64_t pid;

    for (const char *at = text; (at = strchr(at, '[')) && at++ - text <= LONGEST_NAME;)
        if (parse_digits(&at, 10, &pid) && after(at, "]: "))
            return true;
    return false;
}

/* A record is LEVEL,SEQUENCE,MICROSECONDS,FLAGS;text. A line that starts with a space is a tag. */
void kmsg_add(struct kmsg *log, const char *record)
{
    char line[sizeof log->unfinished + 1024];
    const char *text = strchr(record, ';');
    int64_t number = 0;

    for (int field = 0; field < 3; field++) {
        if (!text || !parse_digits(&record, 10, &number) || (*record != ',' && record != text))
            return;
        record += *record == ',';
    }
    if (is_about_a_program(++text))
        return;

    /* A message of several lines can come as several records, and only the first has a subject. */
    bool continues = *log->unfinished && after(text, "NVRM:") && !after(text, "NVRM: GPU") &&
                     !after(text, "NVRM: Xid") && !after(text, "NVRM: The") &&
                     !after(text, "NVRM: loading") && !after(text, "NVRM: Rm");

    *line = '\0';
    if (continues) {
        memcpy(line, log->unfinished, sizeof log->unfinished);
        text += strlen("NVRM:");
        log->unknown_count--;
    }
    append_flat(line, sizeof line, text);

    bool is_known = kmsg_read_line(log, line, number);
    if (!is_known)
        keep_unknown_line(log, line);
    if (!is_known && after(line, "NVRM: The") && strlen(line) < sizeof log->unfinished)
        memcpy(log->unfinished, line, strlen(line) + 1);
    else if (after(line, "NVRM:") || after(line, "nv") || after(line, "gk20a "))
        *log->unfinished = '\0';
}
