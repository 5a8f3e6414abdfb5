/* Diagnoses: error 802, with which the driver waits for the NVSwitches to be set up. */
#include "base/str.h"
#include "check/causes.h"
#include "check/diagnose/explain.h"

enum { GPUS_ON_A_BOARD = 8 };

const char *explain_fabric(const struct host *host)
{
    return error_is(host, CUDA_ERROR_SYSTEM_NOT_READY)
               ? "the driver is waiting for the NVLink fabric to be set up"
               : NULL;
}

const char *explain_switch_error(const struct host *host)
{
    const struct event *event = explain_fabric(host) ? find_event(host, NULL, EVENT_sxid) : NULL;

    return event ? arena_printf("the NVLink fabric is not up after %s, at %s", event_text(event),
                                or_else(event->address, "an NVSwitch"))
                 : NULL;
}

const char *explain_fabric_elsewhere(const struct host *host)
{
    return host->bus_devices != UNKNOWN && !count_cards(host).switches ? explain_fabric(host)
                                                                       : NULL;
}

const char *explain_fabric_lacks_gpu(const struct host *host, struct card_states cards)
{
    bool is_hgx = count_cards(host).switches || host->switch_managers > 0;

    for (size_t i = 0; i < cards.count && explain_fabric(host); i++) {
        is_hgx |= find_nocase(cards.at[i].card->model, "SXM") ||
                  find_nocase(cards.at[i].card->model, "HBM3") ||
                  find_chip(cards.at[i].card->device_id).capability.major == 10;
        if (is_gpu_lost(cards.at[i].fault))
            return arena_printf("the NVLink fabric is waiting for all GPUs, and %s",
                                cards.at[i].fault->message);
    }
    if (!explain_fabric(host) || !is_hgx ||
        bus_gpu_count(host) % GPUS_ON_A_BOARD != GPUS_ON_A_BOARD - 1)
        return NULL;
    return arena_printf("the PCI bus has only %" PRId64 " of the board's %" PRId64
                        " GPUs, and the NVLink fabric is waiting for the missing one",
                        bus_gpu_count(host), bus_gpu_count(host) + 1);
}

const char *explain_fabric_without_infiniband(const struct host *host)
{
    if (!explain_fabric(host) || host->infiniband_loaded != 0)
        return NULL;
    return "the NVLink fabric is not up: Fabric Manager needs the modules mlx5_ib and ib_umad to "
           "reach these NVSwitches, and they are not both loaded";
}

const char *explain_fabric_with_nvlsm(const struct host *host)
{
    return host->switch_managers > 0 ? explain_fabric(host) : NULL;
}
