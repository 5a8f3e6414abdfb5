/* Diagnoses: WSL, Hyper-V, Jetson, confidential guests and seccomp. */
#include <string.h>

#include "base/str.h"
#include "check/diagnose/explain.h"

enum { SECCOMP_FILTER = 2 };

/* Its release is like 4.4.0-17763-Microsoft, and that of WSL 2 like 5.15-microsoft-standard. */
static bool is_wsl1(const struct host *host)
{
    return host->dxg != 1 && starts_with(host->kernel_version, "4.4.0-") &&
           find_nocase(host->kernel_version, "microsoft");
}

const char *explain_wsl1_without_library(const struct host *host)
{
    return is_wsl1(host) && library_is_absent(host)
               ? "this is WSL 1, which has no GPU and no libcuda.so.1"
               : NULL;
}

const char *explain_wsl1(const struct host *host)
{
    return is_wsl1(host) && error_is_vague(host) ? "this is WSL 1, which has no GPU" : NULL;
}

const char *explain_no_library_on_wsl(const struct host *host)
{
    return library_is_absent(host) && is_wsl(host) ? "WSL has not been given libcuda.so.1" : NULL;
}

/* Windows' library is libcuda.so.1.1, and a Linux driver's has the driver's version. */
const char *explain_linux_driver_in_wsl(const struct host *host)
{
    if (!is_wsl(host) || !error_is_vague(host) || !library_version(host) ||
        strstr(host->libcuda_path, "/wsl/"))
        return NULL;
    return arena_printf("a Linux driver (%s) inside WSL hides Windows' libcuda in /usr/lib/wsl/lib",
                        library_version(host));
}

const char *explain_jetson_denied(const struct host *host)
{
    const struct devnode *node = count_devnodes(host).tegra_denied;

    if (!is_tegra(host) || !node || host->error->code == UNKNOWN)
        return NULL;
    return arena_printf("/dev/%s of this Jetson cannot be opened (%s)", node->name,
                        open_error_name(node->error));
}

const char *explain_jetson_without_nodes(const struct host *host)
{
    struct devnode_tally nodes = count_devnodes(host);

    /* Release 1.0.0 did not look for them, and did not save log_error either. */
    if (!is_tegra(host) || !error_is_vague(host) || !nodes.control || nodes.tegra || nodes.gpus ||
        host->log_error == UNKNOWN || host->sysinfo_cut == 1)
        return NULL;
    return "this Jetson has neither /dev/nvmap nor /dev/nvhost-*";
}

const char *explain_confidential(const struct host *host)
{
    if (!error_is(host, CUDA_ERROR_SYSTEM_NOT_READY) || host->confidential != 1)
        return NULL;
    return "this is a confidential VM, and its GPU has not been marked as ready";
}

const char *explain_jetson_firmware(const struct host *host)
{
    const struct event *file = find_event(host, NULL, EVENT_tegra_firmware);

    /* A healthy Jetson misses files too, before it finds them in another folder. */
    if (host->error->code == UNKNOWN || !file || !find_event(host, NULL, EVENT_acr_failed))
        return NULL;
    return arena_printf("this Jetson's GPU cannot start without its firmware, %s%s%s",
                        or_else(file->detail, "which is missing"),
                        host->firmware_path ? "; firmware_class.path is " : "",
                        or_else(host->firmware_path, ""));
}

const char *explain_dxgdmal_not_mounted(const struct host *host)
{
    if (!error_is(host, CUDA_ERROR_NOT_FOUND) || !is_container(host) || host->dxgdmal != 0)
        return NULL;
    return "libnvdxgdmal.so.1 was not mounted in this container, and Windows drivers from 555 on "
           "need it";
}

const char *explain_partition_without_dxg(const struct host *host)
{
    if (host->gpu_partition != 1 || is_wsl(host) || is_container(host) || count_cards(host).gpus ||
        !(error_is_vague(host) || library_is_absent(host)))
        return NULL;
    return "this Hyper-V guest has a GPU partition but no /dev/dxg, because its kernel lacks the "
           "dxgkrnl module";
}

const char *explain_seccomp(const struct host *host)
{
    if (!error_is(host, CUDA_ERROR_OPERATING_SYSTEM) || host->seccomp != SECCOMP_FILTER)
        return NULL;
    return arena_printf("%s under a seccomp filter, which probably denies the driver a system call",
                        probe_error_summary(host));
}
