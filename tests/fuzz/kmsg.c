#include "sysinfo/kmsg.h"
#include "fuzz.h"

static void fuzz(const char *text, size_t size)
{
    struct kmsg *log = NEW(struct kmsg, 1);

    for (char **record = split(text, '\n'); *record; record++)
        kmsg_add(log, *record);
    require(log->events.count <= MAX_EVENTS && log->events.count <= size &&
            log->unknown_count <= MAX_LOG_LINES);
    for (size_t i = 0; i < log->unknown_count; i++)
        require(strlen(log->unknown_lines[i]) <= LONGEST_LOG_LINE &&
                !strstr(log->unknown_lines[i], "name="));
    for (const struct kmsg_event *event = log->events.at;
         event < log->events.at + log->events.count; event++)
        require(event->kind < EVENT_COUNT && strlen(event->detail) <= MAX_EVENT_DETAIL &&
                !strpbrk(event->detail, "=,'") &&
                !event->address[strspn(event->address, "0123456789abcdef:.")]);
}
