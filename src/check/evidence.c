#include "check/evidence.h"

#include <errno.h>

#include "base/str.h"
#include "model/card.h"
#include "model/machine.h"
#include "model/worker_error.h"

enum { CLASS_OTHER_BRIDGE = 0x0680 };

bool is_display_driver(const char *driver)
{
    return streq(driver, "nouveau") || starts_with(driver, "nova") || starts_with(driver, "Nova") ||
           streq(driver, "nvidiafb");
}

bool is_passed_through(const struct card *card)
{
    return !card_is_for_cuda(card) && !is_display_driver(card->driver);
}

bool link_readings_mislead(const struct host *host, const struct card *card)
{
    bool another_is_up = false;

    for (size_t i = 0; i < host->card_count; i++) {
        const struct card *other = host->cards[i];

        if (card_is_gpu(other) && other->width == card->width && card_gpu(host, other) &&
            !is_error(host->error))
            return true;
        another_is_up |= card_is_gpu(other) && link_lanes(other->width) != UNKNOWN;
    }
    if (card->width > 0 || another_is_up)
        return false;
    return host->virtual_machine == 1 ||
           (host->virtual_machine == UNKNOWN && link_lanes(card->max_width) == UNKNOWN);
}

const struct devnode *card_devnode(const struct host *host, const struct card *card)
{
    for (size_t i = 0; i < host->devnode_count && card->minor >= 0; i++) {
        const char *minor = or_else(host->devnodes[i]->name, "");

        if (skip_prefix(&minor, "nvidia") && to_integer(minor) == card->minor)
            return host->devnodes[i];
    }
    return NULL;
}

struct card_tally count_cards(const struct host *host)
{
    struct card_tally tally = {0};

    for (size_t i = 0; i < host->card_count; i++) {
        const struct card *card = host->cards[i];

        tally.listed += card->minor != UNKNOWN || card->uuid;
        tally.switches += card->class_code / 0x100 == CLASS_OTHER_BRIDGE;
        if (!card_is_gpu(card))
            continue;
        tally.gpus++;
        tally.passed_through += is_passed_through(card);
        if (streq(card->driver, "nvidia"))
            tally.bound++;
        else if (card->driver && !tally.foreign)
            tally.foreign = card;
    }
    return tally;
}

bool is_denied(const struct devnode *node)
{
    return node && (node->error == EACCES || node->error == EPERM);
}

struct devnode_tally count_devnodes(const struct host *host)
{
    struct devnode_tally tally = {0};

    for (size_t i = 0; i < host->devnode_count; i++) {
        const struct devnode *node = host->devnodes[i];

        if (streq(node->name, "nvidiactl")) {
            tally.control = node;
        } else if (streq(node->name, "nvidia-uvm")) {
            tally.uvm = node;
        } else if (node->name && !starts_with(node->name, "nvidia")) {
            tally.tegra = node;
            if (!tally.tegra_denied && is_denied(node))
                tally.tegra_denied = node;
        } else if (node->name && node->error != ENOENT) {
            tally.gpus++;
            tally.open += node->error == 0;
            tally.untried += node->error == UNKNOWN;
            if (!tally.denied && is_denied(node))
                tally.denied = node;
            if (!tally.failed && node->error == EIO)
                tally.failed = node;
            if (!tally.stale && node->error == ENODEV)
                tally.stale = node;
        }
    }
    return tally;
}

bool error_is_vague(const struct host *host)
{
    return error_is(host, CUDA_ERROR_NO_DEVICE) || error_is(host, CUDA_ERROR_UNKNOWN) ||
           error_is(host, CUDA_ERROR_INVALID_DEVICE) ||
           error_is(host, CUDA_ERROR_NOT_INITIALIZED) ||
           error_is(host, CUDA_ERROR_OPERATING_SYSTEM) || error_is(host, CUDA_ERROR_NOT_PERMITTED);
}

bool evidence_decides(const struct host *host)
{
    return error_is_vague(host) && failed_call(host->error) == CALL_cuInit && !is_wsl(host) &&
           !is_tegra(host);
}

bool library_is_absent(const struct host *host)
{
    return host->error->load_error && !host->libcuda_path &&
           (host->libcuda_option ||
            starts_with(host->error->load_error,
                        "libcuda.so.1: cannot open shared object file: No such"));
}
