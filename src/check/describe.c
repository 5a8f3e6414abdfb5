#include "check/describe.h"

#include <errno.h>

#include "base/str.h"
#include "check/evidence.h"
#include "hardware/releases.h"
#include "model/card.h"
#include "model/events.h"
#include "model/machine.h"
#include "model/worker_error.h"

enum { MOST_EVENTS_SHOWN = 8 };

const char *open_error_name(int64_t error)
{
    static const char *const names[] = {
        [0] = "opens",     [EPERM] = "EPERM",   [ENOENT] = "missing", [EIO] = "EIO",
        [ENXIO] = "ENXIO", [EACCES] = "EACCES", [EBUSY] = "EBUSY",    [ENODEV] = "ENODEV",
    };

    if (error == UNKNOWN)
        return "unknown";
    if (error >= 0 && error < (int64_t)COUNT(names) && names[error])
        return names[error];
    return arena_printf("errno %" PRId64, error);
}

const char *describe_bus(const struct host *host)
{
    struct strvec gpus = {0};

    for (size_t i = 0; i < host->card_count; i++)
        if (card_is_gpu(host->cards[i]))
            strvec_push(&gpus, arena_printf("%s (%s)", or_else(host->cards[i]->address, "?"),
                                            or_else(host->cards[i]->driver, "no driver")));
    if (gpus.count)
        return arena_printf("%s: %s", plural(gpus.count, "NVIDIA GPU"), strvec_join(gpus, ", "));
    if (host->bus_devices <= 0)
        return "not visible";
    return arena_printf("no NVIDIA GPU among %s%s", plural((size_t)host->bus_devices, "device"),
                        host->other_gpus > 0 ? arena_printf(", but %s of another maker",
                                                            plural((size_t)host->other_gpus, "GPU"))
                                             : "");
}

static const char *describe_module(const char *name, int64_t loaded, const char *version)
{
    if (loaded == UNKNOWN)
        return arena_printf("%s is not visible", name);
    return arena_printf("%s %s", name, loaded ? or_else(version, "is loaded") : "is not loaded");
}

static const char *describe_nodes(const struct host *host)
{
    struct strbuf nodes = {0};

    for (size_t i = 0; i < host->devnode_count; i++)
        if (host->devnodes[i]->name)
            strbuf_add_item(&nodes, ", ",
                            arena_printf("%s %s", host->devnodes[i]->name,
                                         open_error_name(host->devnodes[i]->error)));
    return nodes.text;
}

static void add_line(struct strvec *lines, const char *topic, const char *text)
{
    if (text)
        strvec_push(lines, arena_printf("%s: %s", topic, text));
}

const char *describe_closed_log(const struct host *host)
{
    if (host->log_error == EPERM || host->log_error == EACCES)
        return "unavailable; run cuprobe as root to read it";
    return host->log_error > 0
               ? arena_printf("unavailable (%s); run cuprobe as root on the host to read it",
                              open_error_name(host->log_error))
               : NULL;
}

/* The latest that concern the card, or with NULL the latest of all. */
static void describe_events(const struct host *host, const struct card *card, struct strvec *lines)
{
    size_t shown = 0;

    for (size_t i = host->event_count; i-- && shown < MOST_EVENTS_SHOWN;) {
        const struct event *event = host->events[i];

        if (card ? !event_concerns(event, card) : !event_stands(host, event))
            continue;
        shown++;
        add_line(lines, event->found ? "remembered" : "kernel log",
                 arena_printf("%s%s%s%s", or_else(card ? NULL : event->address, ""),
                              !card && event->address ? ": " : "", event_text(event),
                              event->reloaded == 1 ? ", before the module was loaded"
                              : event->lifted      ? arena_printf(" (since %s)", event->lifted)
                                                   : ""));
    }
}

struct strvec describe_card(const struct host *host, const struct card *card)
{
    const struct devnode *node = card_devnode(host, card);
    struct strvec lines = {0};

    add_line(&lines, "model", card->model);
    add_line(&lines, "UUID", card_uuid(card));
    add_line(&lines, "slot", card->slot);
    add_line(&lines, "device node",
             node ? arena_printf("%s %s", node->name, open_error_name(node->error)) : NULL);
    add_line(&lines, "kernel log", describe_closed_log(host));
    describe_events(host, card, &lines);
    return lines;
}

const char *describe_report_gap(const struct host *host)
{
    size_t shown = 0;

    for (size_t i = 0; i < host->gpu_count; i++)
        shown += host->gpus[i]->present;
    if (host->from_report == 1 && host->device_count > (int64_t)shown)
        return arena_printf("the report counts %s and shows %zu",
                            plural((size_t)host->device_count, "GPU"), shown);
    return host->report_gap ? arena_printf("the report %s", host->report_gap) : NULL;
}

struct strvec describe_error(const struct worker_error *error)
{
    struct strvec lines = {0};

    if (error->code != UNKNOWN)
        add_line(&lines, "driver",
                 error->error_text ? arena_printf("%s: %s", error_summary(error), error->error_text)
                                   : error_summary(error));
    add_line(&lines, "loader", error->load_error);
    add_line(&lines, "the driver printed", error->output);
    return lines;
}

struct strvec describe_evidence(const struct host *host, bool with_unknown_lines)
{
    struct strvec lines = describe_error(host->error);

    if (host->from_report == 1 || host->damage)
        return (struct strvec){0};
    add_line(
        &lines, "library",
        host->libcuda_path && release_text(host->cuda_version)
            ? arena_printf("%s, for CUDA %s", host->libcuda_path, release_text(host->cuda_version))
            : host->libcuda_path);
    if (is_wsl(host) || is_tegra(host)) {
        add_line(&lines, "platform", is_wsl(host) ? "WSL" : "Tegra");
    } else {
        add_line(&lines, "PCI bus", describe_bus(host));
        add_line(&lines, "kernel modules",
                 arena_printf("%s, %s",
                              describe_module("nvidia", host->nvidia_loaded, host->module_version),
                              describe_module("nvidia_uvm", host->uvm_loaded, NULL)));
        add_line(&lines, "kernel log", describe_closed_log(host));
    }
    describe_events(host, NULL, &lines);
    for (size_t i = 0; i < host->log_line_count && with_unknown_lines; i++)
        add_line(&lines, "kernel log, not recognised", host->log_lines[i]->text);
    if (!is_wsl(host))
        add_line(&lines, "device nodes", describe_nodes(host));
    if (host->sysinfo_cut == 1)
        strvec_push(&lines,
                    "reading /proc, /sys and /dev did not finish, so some evidence may be missing");
    if (host->address_limit != UNKNOWN)
        add_line(&lines, "ulimit -v", arena_printf("%" PRId64, host->address_limit / 1024));
#define ENV(variable)               \
    add_line(&lines, "environment", \
             host->variable ? arena_printf(#variable "='%s'", host->variable) : NULL);
#include "model/records.def"
    return lines;
}
