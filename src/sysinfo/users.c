/* Whether another CUDA program is running. Each holds /dev/nvidia-uvm open. */
#include <errno.h>

#include "base/arena.h"
#include "base/str.h"
#include "sysinfo/proctext.h"
#include "sysinfo/sysinfo.h"
#include "sysinfo/sysroot.h"

/* Whether the process has it open, or UNKNOWN if its descriptors are hidden. */
static int64_t process_uses_cuda(const char *pid)
{
    const char *folder = arena_printf("/proc/%s/fd", pid);

    errno = 0;
    struct strvec fds = sysroot_list(folder);
    if (!fds.count && (errno == EACCES || errno == EPERM))
        return UNKNOWN;
    for (size_t i = 0; i < fds.count; i++) {
        const char *target = sysroot_link(arena_printf("%s/%s", folder, fds.at[i]));

        if (!target && errno != ENOENT && errno != ESRCH)
            return UNKNOWN;
        if (target && starts_with(base_name(target), "nvidia-uvm"))
            return 1;
    }
    return 0;
}

/* Only root outside any container sees every process, and nothing less shows that none uses it. */
static int64_t search_processes(void)
{
    struct strvec names = sysroot_list("/proc");
    /* A container has no kernel threads. */
    int64_t found = starts_with(sysroot_read("/proc/2/comm"), "kthreadd") ? 0 : UNKNOWN;

    for (size_t i = 0; i < names.count && found != 1; i++) {
        struct arena mark = arena_mark();
        /* The machine's init is no CUDA program, and may have powers that hide it even from root.
         */
        bool counts = is_digit(*names.at[i]) && !streq(names.at[i], "1");
        int64_t uses = counts ? process_uses_cuda(names.at[i]) : 0;

        found = uses ? uses : found;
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
    if (count == UNKNOWN && sysroot_has("/sys/module/nvidia_uvm"))
        count = search_processes();
    put_number(lines, KEY_host_cuda_in_use, count == UNKNOWN ? UNKNOWN : count != 0);

    const char *available =
        or_else(proctext_value(sysroot_read("/proc/meminfo"), "MemAvailable"), "");
    if (parse_digits(&available, 10, &count) && count < INT64_MAX / 1024)
        put_number(lines, KEY_host_memory_available, count * 1024);
}
