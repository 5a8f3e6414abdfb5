/* Diagnoses: the driver's files in /dev are absent, stale or denied. */
#include <errno.h>

#include "base/str.h"
#include "check/diagnose/explain.h"

const char *explain_excluded(const struct host *host, struct card_states cards)
{
    const struct card *excluded = NULL;

    for (size_t i = 0; i < cards.count; i++)
        if (cards.at[i].card->excluded == 1)
            excluded = cards.at[i].card;
        else if (cards.at[i].card->minor != UNKNOWN && !cards.at[i].hidden_by)
            return NULL;
    if (!evidence_decides(host) || !excluded)
        return NULL;
    return arena_printf("the GPU at %s is excluded by the module's parameter NVreg_ExcludedGpus",
                        excluded->address);
}

/* A cgroup that denies some GPUs and allows others is how a scheduler shares a node. */
static const struct devnode *denied_node(const struct host *host)
{
    struct devnode_tally nodes = count_devnodes(host);

    return is_denied(nodes.control)                                         ? nodes.control
           : nodes.denied && !nodes.open && !nodes.untried && !nodes.failed ? nodes.denied
           : is_denied(nodes.uvm)                                           ? nodes.uvm
                                                                            : NULL;
}

static const char *denied_with(const struct host *host, int error)
{
    const struct devnode *node = denied_node(host);

    if (!evidence_decides(host) || !node || node->error != error)
        return NULL;
    return arena_printf("/dev/%s cannot be opened (%s)", node->name, open_error_name(node->error));
}

const char *explain_denied_by_mode(const struct host *host)
{
    return denied_with(host, EACCES);
}

/* Whether the node's mode lets everyone in, so that something else must have refused. */
static bool mode_allows(const struct host *host)
{
    const struct devnode *node = denied_node(host);

    return node && node->mode != UNKNOWN && (node->mode & 06) == 06;
}

const char *explain_denied_by_policy(const struct host *host)
{
    const char *denial = denied_with(host, EACCES);

    return denial && mode_allows(host)
               ? arena_printf("%s, although its file permissions allow it", denial)
               : NULL;
}

const char *explain_denied_by_selinux(const struct host *host)
{
    const char *denial = host->selinux_container == 1 ? explain_denied_by_policy(host) : NULL;

    return denial ? arena_printf("%s: SELinux denies this container access to it", denial) : NULL;
}

const char *explain_denied_to_rootless(const struct host *host)
{
    const char *denial = host->rootless_podman == 1 ? denied_with(host, EACCES) : NULL;

    return denial
               ? arena_printf(
                     "%s: under rootless Podman, the container's user is not in the host's groups",
                     denial)
               : NULL;
}

const char *explain_denied_by_cgroup(const struct host *host)
{
    return denied_with(host, EPERM);
}

/* For a node whose card the module does not list, as in a sandbox. */
const char *explain_node_failed(const struct host *host)
{
    const struct devnode *node = count_devnodes(host).failed;

    if (!evidence_decides(host) || !node || host->nvidia_loaded == 0)
        return NULL;
    return arena_printf("the GPU behind /dev/%s failed to initialise (EIO)", node->name);
}

/* A GPU that the module has turned down gets no node, and making one would not help. */
static bool module_drives_a_gpu(const struct host *host)
{
    struct card_tally cards = count_cards(host);

    return host->nvidia_loaded == 1 &&
           (cards.bound || cards.listed || host->bus_devices == UNKNOWN);
}

const char *explain_no_nodes(const struct host *host)
{
    struct devnode_tally nodes = count_devnodes(host);

    if (!evidence_decides(host) || !module_drives_a_gpu(host) || !nodes.control ||
        (nodes.control->error != ENOENT && (nodes.gpus || host->sysinfo_cut == 1)))
        return NULL;
    return arena_printf("the nvidia kernel module is loaded, but there is no /dev/%s",
                        nodes.control->error == ENOENT ? "nvidiactl" : "nvidiaN for any GPU");
}

const char *explain_no_nodes_in_container(const struct host *host)
{
    return is_container(host) ? explain_no_nodes(host) : NULL;
}

const char *explain_stale_nodes(const struct host *host)
{
    struct devnode_tally nodes = count_devnodes(host);

    if (!evidence_decides(host) || !module_drives_a_gpu(host) || !nodes.stale || nodes.open ||
        nodes.untried)
        return NULL;
    return arena_printf(
        "/dev/%s is stale: no GPU has its minor number (ENODEV), and no other node opens",
        nodes.stale->name);
}

/* Error 100 has many other causes, so it counts only where a GPU opens. */
static bool may_be_uvm(const struct host *host)
{
    return evidence_decides(host) && host->nvidia_loaded == 1 &&
           (error_is(host, CUDA_ERROR_UNKNOWN) ||
            (error_is(host, CUDA_ERROR_NO_DEVICE) && count_devnodes(host).open));
}

const char *explain_uvm_unknown_symbol(const struct host *host)
{
    const struct event *event = find_event(host, NULL, EVENT_uvm_symbol);

    if (!evidence_decides(host) || host->uvm_loaded == 1 || !event)
        return NULL;
    return arena_printf(
        "nvidia_uvm is not compatible with kernel %s: it needs the unknown symbol %s",
        or_else(host->kernel_version, "that runs"), or_else(event->detail, "that the log names"));
}

const char *explain_no_uvm(const struct host *host)
{
    const struct devnode *node = count_devnodes(host).uvm;

    if (!may_be_uvm(host))
        return NULL;
    if (host->uvm_loaded == 0)
        return "the nvidia_uvm kernel module is not loaded";
    if (node && node->error == ENOENT)
        return "there is no /dev/nvidia-uvm";
    if (node && node->major != UNKNOWN && host->uvm_major != UNKNOWN &&
        node->major != host->uvm_major)
        return arena_printf("/dev/nvidia-uvm has major number %" PRId64
                            ", but the module has %" PRId64,
                            node->major, host->uvm_major);
    return NULL;
}

const char *explain_maybe_suspended(const struct host *host)
{
    return may_be_uvm(host) && error_is(host, CUDA_ERROR_UNKNOWN) && host->virtual_machine != 1
               ? probe_error_summary(host)
               : NULL;
}

const char *explain_stale_cdi(const struct host *host)
{
    const struct devnode *node = count_devnodes(host).uvm;

    return is_container(host) && host->uvm_loaded != 0 && node && node->major != UNKNOWN
               ? explain_no_uvm(host)
               : NULL;
}
