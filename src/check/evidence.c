#include "check/evidence.h"

#include <errno.h>

#include "base/text.h"
#include "model/fault.h"
#include "model/machine.h"

struct card_tally count_cards(const struct host *host)
{
    struct card_tally tally = {0};

    for (size_t i = 0; i < host->card_count; i++) {
        const struct card *card = host->cards[i];

        tally.listed += card->minor != UNKNOWN || card->uuid;
        if (!card_is_gpu(card))
            continue;
        tally.gpus++;
        if (equal(card->driver, "nvidia"))
            tally.bound++;
        else if (card->driver && !tally.foreign)
            tally.foreign = card;
    }
    return tally;
}

bool is_denied(const struct node *node)
{
    return node && (node->error == EACCES || node->error == EPERM);
}

struct node_tally count_nodes(const struct host *host)
{
    struct node_tally tally = {0};

    for (size_t i = 0; i < host->node_count; i++) {
        const struct node *node = host->nodes[i];

        if (equal(node->name, "nvidiactl")) {
            tally.control = node;
        } else if (equal(node->name, "nvidia-uvm")) {
            tally.uvm = node;
        } else if (node->name && node->error != ENOENT) {
            tally.gpus++;
            tally.open += node->error == 0;
            if (!tally.denied && is_denied(node))
                tally.denied = node;
            if (!tally.lost && (node->error == EIO || node->error == ENODEV))
                tally.lost = node;
        }
    }
    return tally;
}

const char *open_error_name(int64_t error)
{
    static const char *const names[] = {
        [0] = "opens",     [EPERM] = "EPERM",   [ENOENT] = "missing", [EIO] = "EIO",
        [ENXIO] = "ENXIO", [EACCES] = "EACCES", [EBUSY] = "EBUSY",    [ENODEV] = "ENODEV",
    };

    if (error >= 0 && error < (int64_t)COUNT(names) && names[error])
        return names[error];
    return format("errno %" PRId64, error);
}

const char *describe_bus(const struct host *host)
{
    struct texts gpus = {0};

    for (size_t i = 0; i < host->card_count; i++)
        if (card_is_gpu(host->cards[i]))
            add_text(&gpus, format("%s (%s)", or_else(host->cards[i]->address, "?"),
                                   or_else(host->cards[i]->driver, "no driver")));
    if (gpus.count)
        return format("%s: %s", plural(gpus.count, "NVIDIA GPU"), join(gpus, ", "));
    if (host->bus_devices <= 0)
        return "not visible";
    return format("no NVIDIA GPU among %s", plural((size_t)host->bus_devices, "device"));
}

static const char *describe_module(const char *name, int64_t loaded, const char *version)
{
    if (loaded == UNKNOWN)
        return format("%s is not visible", name);
    return format("%s %s", name, loaded ? or_else(version, "is loaded") : "is not loaded");
}

static const char *describe_nodes(const struct host *host)
{
    struct buffer nodes = {0};

    for (size_t i = 0; i < host->node_count; i++)
        if (host->nodes[i]->name)
            append_item(
                &nodes, ", ",
                format("%s %s", host->nodes[i]->name, open_error_name(host->nodes[i]->error)));
    return nodes.text;
}

static void add_line(struct texts *lines, const char *topic, const char *text)
{
    if (text)
        add_text(lines, format("%s: %s", topic, text));
}

struct texts describe_fault(const struct fault *fault)
{
    struct texts lines = {0};

    if (fault->error != UNKNOWN)
        add_line(&lines, "driver",
                 fault->error_text ? format("%s: %s", fault_text(fault), fault->error_text)
                                   : fault_text(fault));
    add_line(&lines, "loader", fault->load_error);
    add_line(&lines, "the driver printed", fault->output);
    return lines;
}

struct texts describe_evidence(const struct host *host)
{
    struct texts lines = describe_fault(host->fault);

    if (host->from_report == 1 || host->damage)
        return (struct texts){0};
    add_line(&lines, "library",
             host->libcuda_path && cuda_version_text(host)
                 ? format("%s, for CUDA %s", host->libcuda_path, cuda_version_text(host))
                 : host->libcuda_path);
    if (is_wsl(host) || is_tegra(host)) {
        add_line(&lines, "platform", is_wsl(host) ? "WSL" : "Tegra");
    } else {
        add_line(&lines, "PCI bus", describe_bus(host));
        add_line(&lines, "kernel modules",
                 format("%s, %s",
                        describe_module("nvidia", host->nvidia_loaded, host->module_version),
                        describe_module("nvidia_uvm", host->uvm_loaded, NULL)));
        add_line(&lines, "device nodes", describe_nodes(host));
    }
    if (host->address_limit != UNKNOWN)
        add_line(&lines, "ulimit -v", format("%" PRId64, host->address_limit / 1024));
#define VARIABLE(type, key) \
    add_line(&lines, "environment", host->key ? format(#key "='%s'", host->key) : NULL);
    ENVIRONMENT_FACTS(VARIABLE)
    return lines;
}
