/* Containers, hypervisors and security policies: what stands between this process and the GPUs. */
#include <stdlib.h>
#include <string.h>

#include "base/str.h"
#include "sysinfo/proctext.h"
#include "sysinfo/sysinfo.h"
#include "sysinfo/sysroot.h"

static void put_if(struct line_writer *lines, enum key key, bool holds)
{
    put_number(lines, key, holds ? 1 : UNKNOWN);
}

static int64_t count_gpu_nodes(void)
{
    struct strvec names = sysroot_list("/dev");
    int64_t count = 0;

    for (size_t i = 0; i < names.count; i++) {
        const char *minor = names.at[i];

        count += skip_prefix(&minor, "nvidia") && to_integer(minor) >= 0;
    }
    return count;
}

static bool is_laptop(void)
{
    int64_t type = to_integer(sysroot_read("/sys/class/dmi/id/chassis_type"));

    /* SMBIOS has these for portable, laptop, notebook, sub-notebook, tablet and their mixtures. */
    return (type >= 8 && type <= 10) || type == 14 || (type >= 30 && type <= 32);
}

void read_surroundings(struct line_writer *lines)
{
    const char *cgroup = or_else(sysroot_read("/proc/1/cgroup"), "");
    const char *flags = proctext_value(sysroot_read_start("/proc/cpuinfo", 4096), "flags");
    const char *product = sysroot_read("/sys/class/dmi/id/product_name");
    bool pod = getenv("KUBERNETES_SERVICE_HOST") || sysroot_has("/run/secrets/kubernetes.io") ||
               sysroot_has("/var/run/secrets/kubernetes.io") || strstr(cgroup, "kubepods");

    put_if(lines, KEY_host_pod, pod);
    put_if(lines, KEY_host_container,
           pod || sysroot_has("/.dockerenv") || sysroot_has("/run/.containerenv") ||
               sysroot_has("/.singularity.d") || strstr(cgroup, "/docker/"));
    put_number(lines, KEY_host_gpu_nodes, count_gpu_nodes());
    /* Only x86 has the flag. */
    if (flags || sysroot_has("/sys/hypervisor/type") || find_nocase(product, "virtual") ||
        find_nocase(product, "KVM"))
        put_number(lines, KEY_host_virtual_machine, !flags || strstr(flags, "hypervisor"));
    put_if(lines, KEY_host_confidential,
           sysroot_has("/dev/sev-guest") || sysroot_has("/dev/tdx_guest"));
    put_if(lines, KEY_host_laptop, is_laptop());
}

/* It lies beside Windows' libcuda, or in one of the folders to which a runtime mounts it. */
static bool has_dxgdmal(void)
{
    struct strvec folders = sysroot_list("/usr/lib/wsl/drivers");
    bool found = sysroot_has("/usr/lib/wsl/lib/libnvdxgdmal.so.1") ||
                 sysroot_has("/usr/lib64/libnvdxgdmal.so.1") ||
                 sysroot_has("/usr/lib/x86_64-linux-gnu/libnvdxgdmal.so.1");

    for (size_t i = 0; i < folders.count && !found; i++)
        found =
            sysroot_has(arena_printf("/usr/lib/wsl/drivers/%s/libnvdxgdmal.so.1", folders.at[i]));
    return found;
}

void read_platform_setup(struct line_writer *lines)
{
    const char *users = sysroot_read("/proc/self/uid_map");

    put_if(lines, KEY_host_rootless_podman,
           sysroot_has("/run/.containerenv") && users && !strstr(users, "4294967295"));
    put_if(lines, KEY_host_selinux_container,
           find_nocase(sysroot_read("/proc/self/attr/current"), ":container_t"));
    put_number(lines, KEY_host_seccomp,
               to_integer(proctext_value(sysroot_read("/proc/self/status"), "Seccomp")));
    put_number(lines, KEY_host_dxgdmal, sysroot_has("/dev/dxg") ? has_dxgdmal() : UNKNOWN);
    put_text(lines, KEY_host_firmware_path,
             sysroot_read("/sys/module/firmware_class/parameters/path"));
}
