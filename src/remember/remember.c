/*
 * Stores what a check has found, and forgets what it has seen lifted. Other runs may write at the
 * same time, so a run never stores its own picture of the record: it makes its changes to the
 * record as it is under the lock. A run that has none writes nothing, and takes no lock.
 */
#include "remember/remember.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/clock.h"
#include "base/str.h"
#include "check/past_faults.h"
#include "model/worker_error.h"
#include "snapshot/line_writer.h"
#include "supervisor/child.h"
#include "sysinfo/sysinfo.h"
#include "sysinfo/sysroot.h"

#define DEFAULT_FOLDER "/var/lib/cuprobe"

enum {
    GRACE_MS = 1000,     /* a hang has used up the deadline, and is worth remembering */
    PATIENCE_MS = 10000, /* for a slow disk, or another writer */
};

/* The name of --hostname would not do: it differs between commands that must share a record. */
static const char *kernels_host_name(const char *sysroot)
{
    const char *name = NULL;
    struct utsname system;

    if (sysroot) {
        sysroot_set(sysroot);
        name = sysroot_read("/proc/sys/kernel/hostname");
    }
    if (!name)
        name = uname(&system) == 0 ? system.nodename : "";
    name = arena_strndup(name, strcspn(name, "/"));
    return *name ? name : "localhost";
}

const char *find_record_path(const struct live *live)
{
    const char *folder = getenv("CUPROBE_STATE_DIR");

    /* A copied tree or a test library is no evidence about this machine. */
    if (!folder && !live->sysroot && !live->libcuda)
        folder = DEFAULT_FOLDER;
    if (!folder || !*folder)
        return NULL;
    return arena_printf("%s/%s.faults", folder, kernels_host_name(live->sysroot));
}

struct writer_job {
    record_writer *write;
    const struct live *live;
    const void *argument;
};

static _Noreturn void writer_main(const void *argument)
{
    const struct writer_job *job = argument;
    struct line_writer lines;

    sysroot_set(or_else(job->live->sysroot, ""));
    line_writer_for_child(&lines);

    int error = job->write(job->live, job->argument);
    if (error == EBADMSG)
        put_text(&lines, KEY_host_record_unwritten,
                 "it must not be replaced, as it cannot be read");
    else if (error)
        put_text(&lines, KEY_host_record_unwritten, strerror(error));
    end_snapshot(&lines);
    _exit(EXIT_SUCCESS);
}

const char *run_record_writer(record_writer *write, const struct live *live, const void *argument)
{
    struct writer_job job = {write, live, argument};
    struct host *answer = host_new("", "");
    int64_t until = MAX(now_ms() + GRACE_MS, MIN(live->deadline, now_ms() + PATIENCE_MS));

    child_finish(child_start(answer, &answer->error, writer_main, &job), until, until - now_ms());
    if (is_hang(answer->error))
        return arena_printf("%s: its disk or its lock did not answer", live->record_path);
    if (is_error(answer->error))
        return arena_printf("%s: %s", live->record_path, error_summary(answer->error));
    if (answer->record_unwritten)
        return arena_printf("%s: %s", live->record_path, answer->record_unwritten);
    return NULL;
}

/* What one run has to tell the record. */
struct news {
    const struct host *host;
    const char *boot;
    struct entries faults; /* found in the log, or by a test */
};

static bool is_logged_fault(const struct host *host, const struct event *event)
{
    return !is_remembered(event) && event_action(host, event, (struct fault_filter){0});
}

static bool has_logged_fault(const struct host *host)
{
    for (size_t i = 0; i < host->event_count; i++)
        if (is_logged_fault(host, host->events[i]))
            return true;
    return false;
}

static void add_logged_faults(struct news *news)
{
    const struct host *host = news->host;

    for (size_t i = 0; i < host->event_count; i++) {
        struct event fault = *host->events[i];

        if (!is_logged_fault(host, host->events[i]))
            continue;
        fault.found = utc_text(time(NULL) - MAX(fault.age, 0));
        fault.boot = news->boot;
        fault.uuid = or_else(fault.uuid, uuid_at(host, fault.address));
        PUSH(news->faults.at, news->faults.count) = fault;
    }
}

static void add_test_faults(struct news *news, bool is_this_machine)
{
    const struct host *host = news->host;

    for (size_t i = 0; i < host->gpu_count; i++) {
        struct event *fault = find_test_fault(host, host->gpus[i]);

        if (!fault)
            continue;
        fault->found = utc_text(time(NULL));
        fault->boot = news->boot;
        fault->uuid = uuid_at(host, fault->address);
        place_at_log_end(fault, is_this_machine);
        PUSH(news->faults.at, news->faults.count) = *fault;
    }
}

/* The event in which this run saw the record's entry, or a later line of that fault; or NULL. */
static const struct event *seen_as(const struct news *news, const struct event *entry)
{
    for (size_t i = 0; i < news->host->event_count; i++) {
        const struct event *event = news->host->events[i];
        const char *boot = is_remembered(event) ? event->boot : news->boot;

        if (!is_same_fault(event, entry) || !streq_or_absent(boot, entry->boot))
            continue;
        if (event->sequence >= entry->sequence || event->microseconds > entry->microseconds)
            return event;
    }
    return NULL;
}

/* The two times have one form as far as the seconds, in which text sorts as time does. */
static bool was_found_before_run(const struct host *host, const struct event *entry)
{
    return strncmp(entry->found, host->time, strlen("2026-01-31T08:15:00")) <= 0;
}

static bool is_over(const struct news *news, const struct event *entry)
{
    const struct event *event = seen_as(news, entry);

    if (event && !event_stands(news->host, event))
        return !awaits_its_card(event);
    /* A test alone reads no log, and so has no events. Another run may have found this
     * one since. */
    return has_passed_since(news->host, entry) && was_found_before_run(news->host, entry);
}

/* Notes where the entry's card is now. Returns whether that is news. */
static bool follow_card(const struct host *host, struct event *entry)
{
    const char *address = present_address(host, entry);
    struct event old = *entry;

    if (!entry->address)
        return false;
    entry->address = or_else(address, entry->address);
    entry->displaced = address ? UNKNOWN : 1;
    return !streq(entry->address, old.address) || entry->displaced != old.displaced;
}

/* Returns whether the record has changed. */
static bool tell_record(struct fault_record *record, const struct news *news)
{
    bool has_changed = false;

    for (size_t i = record->faults.count; i--;) {
        if (is_over(news, &record->faults.at[i])) {
            entries_remove(&record->faults, i);
            has_changed = true;
        } else {
            has_changed |= follow_card(news->host, &record->faults.at[i]);
        }
    }
    for (size_t i = 0; i < news->faults.count; i++)
        has_changed |= record_add_fault(record, news->faults.at[i]);
    return has_changed;
}

static void apply_news(struct fault_record *record, const void *news)
{
    tell_record(record, news);
}

static int store_news(const struct live *live, const void *host)
{
    struct fault_record trial = record_read(live->record_path);
    struct news news = {.host = host, .boot = read_boot_id()};

    add_logged_faults(&news);
    add_test_faults(&news, !live->sysroot);
    if (!tell_record(&trial, &news))
        return 0;

    int error = record_update(live->record_path, apply_news, &news);
    /* An ordinary user cannot tidy the record. That is worth a warning only if a fault goes
     * unsaved. */
    if (!news.faults.count && (error == EACCES || error == EROFS))
        return 0;
    return error;
}

/* The record keeps no history, so a snapshot has none of it either. */
static void drop_lifted_faults(struct host *host)
{
    size_t kept = 0;

    for (size_t i = 0; i < host->event_count; i++)
        if (!is_remembered(host->events[i]) || event_stands(host, host->events[i]))
            host->events[kept++] = host->events[i];
    host->event_count = kept;
}

void remember_logged_faults(const struct host *host, const struct live *live)
{
    /* If this fails, so will the write after the tests, and that one is reported. */
    if (live->record_path && has_logged_fault(host))
        run_record_writer(store_news, live, settle_faults(host));
}

const struct host *remember_faults(const struct host *host, const struct live *live)
{
    if (!live->record_path)
        return host;

    struct host *settled = settle_faults(host);
    if (live->health || live->stages.has[STAGE_TEST])
        settled->record_unwritten = run_record_writer(store_news, live, settled);
    drop_lifted_faults(settled);
    return settled;
}
