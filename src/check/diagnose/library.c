/* Diagnoses: libcuda is missing, unusable, or of another version than the module. */
#include <string.h>

#include "base/str.h"
#include "check/diagnose/explain.h"

static const char *library(const struct host *host)
{
    return or_else(host->libcuda_path, "libcuda.so.1");
}

const char *explain_stub(const struct host *host)
{
    if (!error_is(host, CUDA_ERROR_STUB_LIBRARY))
        return NULL;
    return arena_printf("%s is the toolkit's stub, which is only for linking", library(host));
}

const char *explain_bad_library(const struct host *host)
{
    if (!host->error->load_error || library_is_absent(host))
        return NULL;
    if (host->libcuda_flaw)
        return arena_printf("%s is %s", library(host), host->libcuda_flaw);
    return arena_printf("%s cannot be used: %s", library(host), host->error->load_error);
}

const char *explain_named_library_absent(const struct host *host)
{
    return library_is_absent(host) && host->libcuda_option
               ? arena_printf("there is no file %s", host->libcuda_option)
               : NULL;
}

static bool lacks_library_beside_module(const struct host *host)
{
    return library_is_absent(host) && host->nvidia_loaded == 1;
}

const char *explain_pod_without_request(const struct host *host)
{
    if (!lacks_library_beside_module(host) || host->pod != 1 || host->gpu_nodes != 0)
        return NULL;
    return "the node has the nvidia module, but this pod has no GPU and no libcuda.so.1: it "
           "probably did not request nvidia.com/gpu";
}

/* The device plugin names the GPUs that it grants in this variable, for the runtime to mount. */
const char *explain_pod_without_runtime(const struct host *host)
{
    if (!explain_pod_without_request(host) || !(starts_with(host->NVIDIA_VISIBLE_DEVICES, "GPU-") ||
                                                starts_with(host->NVIDIA_VISIBLE_DEVICES, "MIG-")))
        return NULL;
    return "this pod was granted a GPU, but NVIDIA's runtime did not start it, so it has no "
           "libcuda.so.1";
}

const char *explain_no_compute_capability(const struct host *host)
{
    const char *list = host->NVIDIA_DRIVER_CAPABILITIES;

    if (!lacks_library_beside_module(host) || !list || strstr(list, "compute") ||
        strstr(list, "all"))
        return NULL;
    return "the nvidia kernel module is loaded, but NVIDIA_DRIVER_CAPABILITIES leaves libcuda.so.1 "
           "out";
}

const char *explain_no_library_in_container(const struct host *host)
{
    if (!lacks_library_beside_module(host) || !is_container(host))
        return NULL;
    return arena_printf(
        "the nvidia kernel module is loaded, but this container has no libcuda.so.1%s",
        host->NVIDIA_VISIBLE_DEVICES ? "" : ", and NVIDIA_VISIBLE_DEVICES is not set");
}

const char *explain_no_library_beside_module(const struct host *host)
{
    return lacks_library_beside_module(host)
               ? "the nvidia kernel module is loaded, but libcuda.so.1 was not found"
               : NULL;
}

const char *explain_no_library(const struct host *host)
{
    if (!library_is_absent(host))
        return NULL;
    return bus_gpu_count(host) > 0
               ? "there is an NVIDIA GPU, but no driver: libcuda.so.1 was not found"
               : "libcuda.so.1 was not found";
}

const char *explain_off_path(const struct host *host)
{
    if (is_error(host->error) || host->libcuda_off_path != 1)
        return NULL;
    return arena_printf("%s is not on the library search path, so CUDA programs will not find it",
                        library(host));
}

/* How the library's version compares with the module's. Zero also if either is unknown. */
static int version_gap(const struct host *host)
{
    const char *ours = library_version(host), *theirs = host->module_version;

    if (!ours || !theirs)
        return 0;
    return version_order(ours, theirs) ? version_order(ours, theirs) : -version_order(theirs, ours);
}

static const char *both_versions(const struct host *host)
{
    return arena_printf(
        "libcuda is version %s%s, and the kernel module is %s", library_version(host),
        library_is_compat(host) ? ", from a compat folder" : "", host->module_version);
}

static bool dkms_has_library_version(const struct host *host)
{
    for (char **version = split(or_else(host->dkms_versions, ""), ','); *version; version++)
        if (streq(*version, library_version(host)))
            return true;
    return false;
}

/* A container's runtime may mount the compat libraries in the ordinary folder. */
static bool is_likely_compat(const struct host *host)
{
    bool is_later_branch =
        version_order(library_version(host), *split(host->module_version, '.')) > 0;

    if (library_is_compat(host) || is_container(host) || host->module_libcuda == 1)
        return library_is_compat(host) || !dkms_has_library_version(host);
    /* A host would have modules.dep. */
    return is_later_branch && host->module_built == UNKNOWN && !host->dkms_versions;
}

const char *explain_compat_unsupported(const struct host *host)
{
    if (!error_is(host, CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE) || version_gap(host) <= 0 ||
        !is_likely_compat(host))
        return NULL;
    return arena_printf("%s; this GPU has no forward compatibility", both_versions(host));
}

const char *explain_mismatch(const struct host *host)
{
    bool said_so = error_is(host, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH);
    /* A compat library is meant to be newer than the module, so that alone is no fault. */
    bool by_design = library_is_compat(host) && version_gap(host) > 0;
    bool hinted = error_is(host, CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE) ||
                  error_is(host, CUDA_ERROR_NO_DEVICE) ||
                  (error_is_vague(host) && find_event(host, NULL, EVENT_api_mismatch));

    if (version_gap(host) && (said_so || (hinted && !by_design)))
        return both_versions(host);
    said_so |= error_is_vague(host) && find_event(host, NULL, EVENT_api_mismatch);
    if (said_so && (!library_version(host) || !host->module_version))
        return "the driver says that libcuda and the kernel module are of different versions";
    return NULL;
}

const char *explain_compat_mismatch(const struct host *host)
{
    return library_is_compat(host) ? explain_mismatch(host) : NULL;
}

const char *explain_mismatch_until_reboot(const struct host *host)
{
    if (!explain_mismatch(host) || !version_gap(host) || !dkms_has_library_version(host))
        return NULL;
    return arena_printf("%s; the module on disk has libcuda's version", both_versions(host));
}

const char *explain_mismatch_on_disk(const struct host *host)
{
    if (!explain_mismatch(host) || !version_gap(host) || !host->dkms_versions)
        return NULL;
    return arena_printf("%s; on disk DKMS has only %s", both_versions(host), host->dkms_versions);
}

const char *explain_mismatch_in_container(const struct host *host)
{
    return is_container(host) ? explain_mismatch(host) : NULL;
}
