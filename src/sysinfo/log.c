/* Reads the kernel log, and writes its GPU events. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/str.h"
#include "sysinfo/kmsg.h"
#include "sysinfo/sysinfo.h"
#include "sysinfo/sysroot.h"

/* More than any kernel keeps, so that a flood cannot hold the reader. */
enum { LONGEST_LOG = 64 << 20 };

/* The device gives a record to a read, and a saved copy any number. Returns errno, or 0. */
static int read_records(int fd, struct kmsg *log)
{
    static char text[2 * MAX_KMSG_RECORD + 1];
    struct stat file;
    /* A container may have /dev/null in its place, which is not an empty log. */
    bool is_file = fstat(fd, &file) == 0 && S_ISREG(file.st_mode);
    size_t kept = 0;

    for (ssize_t total = 0, size; total < LONGEST_LOG; total += MAX(size, 1)) {
        size = read(fd, text + kept, sizeof text - 1 - kept);
        /* EPIPE means that records were overwritten, and reading goes on. */
        if (size < 0 && (errno == EPIPE || errno == EINTR))
            continue;
        if (size < 0 && errno != EAGAIN)
            return errno;

        char *start = text, *end = text + kept + MAX(size, 0);
        for (char *newline; (newline = memchr(start, '\n', (size_t)(end - start)));
             start = newline + 1) {
            *newline = '\0';
            kmsg_add(log, start);
        }
        *end = '\0';
        if (size <= 0) {
            kmsg_add(log, start);
            return total || is_file ? 0 : ENODATA;
        }
        kept = end - start < MAX_KMSG_RECORD ? (size_t)(end - start) : 0;
        memmove(text, start, kept);
    }
    return EFBIG;
}

/* On the clock of the log, which stops in a suspend. */
static int64_t uptime_seconds(bool is_this_machine)
{
    const char *uptime = is_this_machine ? NULL : sysroot_read("/proc/uptime");
    int64_t seconds = is_this_machine ? monotonic_ms() / 1000 : UNKNOWN;

    if (uptime)
        parse_digits(&uptime, 10, &seconds);
    return seconds;
}

static void set_uuid(struct kmsg_gpu *gpu, const char *uuid)
{
    if (gpu && uuid && !strchr(uuid, '?'))
        snprintf(gpu->uuid, sizeof gpu->uuid, "%s", uuid);
}

static void read_uuids(struct kmsg *log)
{
    for (size_t i = 0; i < log->gpu_count; i++)
        set_uuid(&log->gpus[i], read_module_uuid(log->gpus[i].address));
}

/* Some lines name a GPU only by its port or by its UUID. */
static void list_gpus(struct kmsg *log, const struct host *host, struct strvec cards)
{
    for (size_t i = 0; i < cards.count; i++) {
        struct kmsg_gpu *gpu = is_gpu_device(cards.at[i]) ? kmsg_gpu_at(log, cards.at[i]) : NULL;

        if (gpu)
            pci_address_parse(parent_device(cards.at[i]), gpu->port);
    }
    for (size_t i = 0; i < host->gpu_count; i++) {
        const struct gpu *gpu = host->gpus[i];
        const char *uuid = or_else(gpu->physical_uuid, gpu->uuid);

        if (gpu->pci_address && uuid)
            set_uuid(kmsg_gpu_at(log, gpu->pci_address), arena_printf("GPU-%s", uuid));
    }
    log->read_uuids = read_uuids;
}

void read_kernel_log(struct line_writer *lines, const struct sysinfo_request *request,
                     struct strvec cards)
{
    static struct kmsg log;

    list_gpus(&log, request->host, cards);

    int fd = open(sysroot_path("/dev/kmsg"), O_RDONLY | O_NONBLOCK | O_NOCTTY);
    int error = fd < 0 ? errno : read_records(fd, &log);
    int64_t now = uptime_seconds(!request->sysroot);

    event_list_sort(&log.events);
    for (size_t i = 0; i < log.events.count; i++) {
        const struct kmsg_event *event = &log.events.at[i];

        begin_record(lines, RECORD_event, i);
        put_text(lines, KEY_event_kind, event_kinds[event->kind].name);
        put_text(lines, KEY_event_address, *event->address ? event->address : NULL);
        put_number(lines, KEY_event_minor, event->minor);
        put_number(lines, KEY_event_code, event->code);
        put_text(lines, KEY_event_detail, *event->detail ? event->detail : NULL);
        put_number(lines, KEY_event_age,
                   now == UNKNOWN ? UNKNOWN : MAX(now - event->microseconds / 1000000, 0));
        put_number(lines, KEY_event_reloaded, event->reloaded ? 1 : UNKNOWN);
        put_text(lines, KEY_event_lifted, event->lifted);
    }
    for (size_t i = 0; i < log.unknown_count; i++) {
        begin_record(lines, RECORD_log_line, i);
        put_text(lines, KEY_log_line_text, log.unknown_lines[i]);
    }
    begin_record(lines, RECORD_host, 0);
    put_number(lines, KEY_host_log_error, error);
    if (fd >= 0)
        close(fd);
}
