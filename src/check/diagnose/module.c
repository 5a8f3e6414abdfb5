/* Diagnoses: the nvidia kernel module does not drive the GPUs. */
#include "base/str.h"
#include "check/diagnose/explain.h"

/* The count of devices is written after the last of them, so without it some may be missing. */
static bool none_is_bound(const struct host *host)
{
    struct card_tally cards = count_cards(host);

    return evidence_decides(host) && host->bus_devices != UNKNOWN && cards.gpus && !cards.bound;
}

/* Another display driver takes a GPU that nvidia has left. vfio-pci has it on purpose. */
static bool module_is_absent(const struct host *host)
{
    struct card_tally cards = count_cards(host);

    return none_is_bound(host) && host->nvidia_loaded != 1 && cards.passed_through < cards.gpus;
}

static const char *with_symptom(const struct host *host, const char *message)
{
    const struct card *taken = count_cards(host).foreign;

    return taken && is_display_driver(taken->driver)
               ? arena_printf("%s, so the GPU is bound to %s", message, taken->driver)
               : message;
}

const char *explain_module_not_built(const struct host *host)
{
    if (!module_is_absent(host) || host->module_built != 0)
        return NULL;
    return with_symptom(host, arena_printf("no nvidia module is built for the kernel %s",
                                           or_else(host->kernel_version, "that runs")));
}

const char *explain_blacklisted(const struct host *host)
{
    if (!module_is_absent(host) || !host->blacklist)
        return NULL;
    return with_symptom(host, arena_printf("%s blacklists the nvidia module", host->blacklist));
}

const char *explain_prime_select(const struct host *host)
{
    return host->blacklist && streq(base_name(host->blacklist), "blacklist-nvidia.conf") &&
                   !starts_with(host->blacklist, "/etc/")
               ? explain_blacklisted(host)
               : NULL;
}

const char *explain_secure_boot(const struct host *host)
{
    /* None of these names the module. A module that found its GPU taken has passed the check. */
    bool rejected = find_event(host, NULL, EVENT_unsigned_module) ||
                    find_event(host, NULL, EVENT_unknown_key) ||
                    find_event(host, NULL, EVENT_lockdown);

    if (!module_is_absent(host) || find_event(host, NULL, EVENT_bound))
        return NULL;
    if (rejected)
        return with_symptom(host, "the nvidia module is not loaded: Secure Boot rejected a module "
                                  "that lacks an enrolled signature");
    if (host->secure_boot == 1 && host->module_built == 1)
        return with_symptom(
            host,
            "the nvidia module is built and not loaded, probably because Secure Boot rejects it");
    return NULL;
}

const char *explain_other_driver(const struct host *host)
{
    const struct card *taken = count_cards(host).foreign;

    if (!none_is_bound(host) || !taken)
        return NULL;
    return arena_printf("the GPU at %s is bound to %s, not to nvidia", or_else(taken->address, "?"),
                        taken->driver);
}

const char *explain_display_driver(const struct host *host)
{
    const struct card *taken = count_cards(host).foreign;

    return taken && is_display_driver(taken->driver) ? explain_other_driver(host) : NULL;
}

const char *explain_no_module(const struct host *host)
{
    return module_is_absent(host)
               ? "there is an NVIDIA GPU, but the nvidia kernel module is not loaded"
               : NULL;
}

/* Beside an NVSwitch the module stays loaded though it has turned every GPU down. */
const char *explain_nothing_bound(const struct host *host)
{
    return none_is_bound(host) ? arena_printf("%s, and the nvidia module is not bound to any GPU",
                                              probe_error_summary(host))
                               : NULL;
}

const char *explain_hmm(const struct host *host)
{
    if (!evidence_decides(host) || !error_is(host, CUDA_ERROR_NOT_INITIALIZED) ||
        host->module_open != 1 || host->hmm_disabled != 0)
        return NULL;
    return "cuInit gave error 3 under the open module with HMM on, a known fault of nvidia_uvm";
}

const char *explain_module_needs_ipmi(const struct host *host)
{
    if (!module_is_absent(host) || !find_event(host, NULL, EVENT_ipmi_symbol))
        return NULL;
    return with_symptom(host, "the nvidia module cannot load without the kernel's IPMI modules");
}

const char *explain_module_unknown_symbol(const struct host *host)
{
    const struct event *event =
        module_is_absent(host) ? find_event(host, NULL, EVENT_unknown_symbol) : NULL;

    if (!event)
        return NULL;
    return with_symptom(
        host,
        arena_printf(
            "the nvidia module is not compatible with kernel %s: it needs the unknown symbol %s",
            or_else(host->kernel_version, "that runs"),
            or_else(event->detail, "that the log names")));
}
