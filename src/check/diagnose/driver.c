/* Diagnoses that follow from the driver's answer, and those of last resort. */
#include "check/diagnose/explain.h"

#include "base/str.h"

/* cuInit reserves over 12 GB. It fails under a limit of 8 GB, and works under one of 16. */
#define ENOUGH_ADDRESS_SPACE 16000000000

const char *explain_incomplete(const struct host *host)
{
    return host->damage
               ? arena_printf("the snapshot in %s is incomplete: %s", host->origin, host->damage)
               : NULL;
}

const char *explain_report_incomplete(const struct host *host)
{
    return is_error(host->error) ? NULL : describe_report_gap(host);
}

const char *explain_no_loader(const struct host *host)
{
    return host->error->start_error ? probe_error_summary(host) : NULL;
}

const char *explain_hang(const struct host *host, struct card_states cards)
{
    for (size_t i = 0; i < cards.count && is_hang(host->error); i++)
        if (cards.at[i].fault)
            return arena_printf("%s; %s", probe_error_summary(host), cards.at[i].fault->message);
    return is_hang(host->error) ? probe_error_summary(host) : NULL;
}

const char *explain_crash(const struct host *host)
{
    return is_crash(host->error) ? probe_error_summary(host) : NULL;
}

const char *explain_bad_count(const struct host *host)
{
    return host->error->wrong && failed_call(host->error) == CALL_cuDeviceGetCount
               ? probe_error_summary(host)
               : NULL;
}

const char *explain_address_limit(const struct host *host)
{
    bool starved = error_is(host, CUDA_ERROR_OUT_OF_MEMORY) ||
                   find_nocase(host->error->load_error, "failed to map segment");

    if (!starved || host->address_limit == UNKNOWN || host->address_limit >= ENOUGH_ADDRESS_SPACE)
        return NULL;
    return arena_printf(
        "the address space is limited to %.1f GB, and the driver reserves over 12 GB",
        (double)host->address_limit / 1e9);
}

const char *explain_limit_reached(const struct host *host)
{
    /* Too few descriptors make the driver say that there is no GPU, and so do other things. */
    bool has_other_cause = error_is(host, CUDA_ERROR_OUT_OF_MEMORY) ||
                           (error_is(host, CUDA_ERROR_NO_DEVICE) &&
                            (environment_hides_all(host) || host->nvidia_loaded == 0));

    if (!host->error->shortage || has_other_cause)
        return NULL;
    return arena_printf("%s, and the host is short of %s", probe_error_summary(host),
                        host->error->shortage);
}

const char *explain_no_gpu(const struct host *host)
{
    if (host->device_count == 0 && !is_error(host->error))
        return "the driver works, and counts no GPU";
    if ((error_is(host, CUDA_ERROR_NO_DEVICE) || library_is_absent(host) ||
         (error_is(host, CUDA_ERROR_UNKNOWN) && evidence_decides(host))) &&
        bus_gpu_count(host) == 0 && !count_cards(host).gpus && !count_cards(host).listed)
        return "this machine has no NVIDIA GPU on its PCI bus";
    return NULL;
}

const char *explain_all_gpus_gone(const struct host *host, struct card_states cards)
{
    const struct event *event = cards.count ? gravest_fault(host, cards.at->card, ANY_AGE) : NULL;

    if (!event || !is_error(host->error) || !explain_no_gpu(host))
        return NULL;
    return arena_printf("the PCI bus has no GPU any more: %s had %s", cards.at->card->address,
                        event_text(event));
}

const char *explain_driver_needs_reboot(const struct host *host)
{
    const struct event *event =
        error_is_vague(host) ? find_event(host, NULL, EVENT_uvm_fatal) : NULL;

    return event ? arena_printf("the host needs a reboot after %s", event_text(event)) : NULL;
}

const char *explain_bad_environment(const struct host *host)
{
    return error_is(host, CUDA_ERROR_INVALID_DEVICE) ? environment_mistake(host) : NULL;
}

const char *explain_hidden(const struct host *host)
{
    return error_is(host, CUDA_ERROR_NO_DEVICE) ? environment_hides_all(host) : NULL;
}

const char *explain_mps(const struct host *host)
{
    int64_t error = host->error->code;

    if (error < CUDA_ERROR_MPS_CONNECTION_FAILED || error > CUDA_ERROR_MPS_MAX_CONNECTIONS_REACHED)
        return NULL;
    return arena_printf("the MPS daemon at %s refuses clients (%s)",
                        or_else(host->CUDA_MPS_PIPE_DIRECTORY, "/tmp/nvidia-mps"),
                        cuda_error_name(error));
}

const char *explain_unlicensed(const struct host *host)
{
    return error_is(host, CUDA_ERROR_DEVICE_NOT_LICENSED)
               ? "this virtual GPU has no licence for CUDA"
               : NULL;
}

const char *explain_unexplained(const struct host *host)
{
    return is_error(host->error) ? probe_error_summary(host)
                                 : "the snapshot has neither a GPU nor a failure";
}

const char *explain_unexplained_report(const struct host *host)
{
    if (host->from_report != 1)
        return NULL;
    return host->error->error_text
               ? arena_printf("%s: %s", explain_unexplained(host), host->error->error_text)
               : explain_unexplained(host);
}

const char *explain_log_is_closed(const struct host *host)
{
    return host->log_error > 0 && !is_wsl(host) ? explain_unexplained(host) : NULL;
}
