/* Whether another CUDA program is running. Each holds /dev/nvidia-uvm open. */
#include <errno.h>

#include "base/arena.h"
#include "base/str.h"
#include "sysinfo/proctext.h"
#include "sysinfo/sysinfo.h"
#include "sysinfo/sysroot.h"

/* What the search has found so far. A later value outweighs an earlier one. */
enum user { NOBODY, MONITOR, HIDDEN, PROGRAM };

static bool maps_uvm(const char *line)
{
    return find_nocase(line, "/dev/nvidia-uvm");
}

/* A monitor opens it through NVML, and never maps it as CUDA does. Linux cuts a name to 15 bytes.
 */
static bool is_monitor(const char *pid)
{
    static const char *const names[] = {
        "nv-hostengine",
        "dcgm-exporter",
        "nvidia-smi",
        "nvidia-persiste",
        "nv-fabricmanage",
        "nvidia-device-p",
        "gpu-feature-dis",
        "nvidia_gpu_expo",
        "nvidia-imex",
        "nvsm_core",
        "gpud",
        "nvtop",
        "nvitop",
        "gpustat",
        "btop",
        "telegraf",
        "slurmd",
    };
    const char *name = sysroot_read(arena_printf("/proc/%s/comm", pid));

    for (size_t i = 0; i < COUNT(names) && name; i++)
        if (!strncmp(name, names[i], 15))
            return sysroot_grep(arena_printf("/proc/%s/maps", pid), maps_uvm) != 1;
    return false;
}

static enum user process_uses_cuda(const char *pid)
{
    const char *folder = arena_printf("/proc/%s/fd", pid);

    errno = 0;
    struct strvec fds = sysroot_list(folder);
    if (!fds.count && (errno == EACCES || errno == EPERM))
        return HIDDEN;
    for (size_t i = 0; i < fds.count; i++) {
        const char *target = sysroot_link(arena_printf("%s/%s", folder, fds.at[i]));

        if (!target && errno != ENOENT && errno != ESRCH)
            return HIDDEN;
        if (target && starts_with(base_name(target), "nvidia-uvm"))
            return is_monitor(pid) ? MONITOR : PROGRAM;
    }
    return NOBODY;
}

/* Only root outside any container sees every process, and nothing less shows that none uses it. */
static enum user search_processes(void)
{
    struct strvec names = sysroot_list("/proc");
    /* A container has no kernel threads. */
    enum user found = starts_with(sysroot_read("/proc/2/comm"), "kthreadd") ? NOBODY : HIDDEN;

    for (size_t i = 0; i < names.count && found != PROGRAM; i++) {
        struct arena mark = arena_mark();
        /* Init is no CUDA program, and may have powers that hide it even from root. */
        bool counts = is_digit(*names.at[i]) && !streq(names.at[i], "1");
        enum user user = counts ? process_uses_cuda(names.at[i]) : NOBODY;

        found = MAX(found, user);
        arena_rewind(mark);
    }
    return found;
}

void read_cuda_users(struct line_writer *lines)
{
    const char *modules = sysroot_read("/proc/modules");
    int64_t count = to_integer(sysroot_read("/sys/module/nvidia_uvm/refcnt"));

    if (count == UNKNOWN)
        count = proctext_use_count(modules, "nvidia_uvm");
    /* cuInit loads it, so on a machine that has just started no program has. */
    if (count == UNKNOWN && sysroot_has("/sys/module/nvidia") &&
        !sysroot_has("/sys/module/nvidia_uvm"))
        count = 0;
    /* A kernel that cannot unload modules keeps no count. */
    if (count != 0 && sysroot_has("/sys/module/nvidia_uvm")) {
        enum user user = search_processes();

        if (user == MONITOR || (user == NOBODY && count == UNKNOWN))
            count = 0;
        else if (user == PROGRAM)
            count = 1;
    }
    put_number(lines, KEY_host_cuda_in_use, count == UNKNOWN ? UNKNOWN : count != 0);

    const char *available =
        or_else(proctext_value(sysroot_read("/proc/meminfo"), "MemAvailable"), "");
    if (parse_digits(&available, 10, &count) && count < INT64_MAX / 1024)
        put_number(lines, KEY_host_memory_available, count * 1024);
}
