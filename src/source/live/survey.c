#include "source/live/survey.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/text.h"
#include "driver/worker.h"
#include "model/query.h"
#include "model/snapshot.h"
#include "source/live/proctext.h"
#include "source/live/sysroot.h"

static void survey_process(struct pen *pen)
{
    struct rlimit limit;

#define VARIABLE(type, key) pen_text(pen, #key, getenv(#key));
    ENVIRONMENT_FACTS(VARIABLE)
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur <= INT64_MAX)
        pen_number(pen, "address_limit", (int64_t)limit.rlim_cur);
}

static void survey_platform(struct pen *pen, bool is_this_machine)
{
    const char *release = sysroot_read("/proc/sys/kernel/osrelease");
    const char *soc = sysroot_read("/sys/devices/soc0/family");
    struct utsname system;

    if (!release && is_this_machine && uname(&system) == 0)
        release = system.release;
    pen_text(pen, "kernel_version", release);
    pen_number(pen, "dxg", sysroot_has("/dev/dxg") ? 1 : UNKNOWN);

    /* A container may hide the first two, but cannot use a Tegra's GPU without the third. */
    if (!find_any_case(soc, "tegra") &&
        find_any_case(sysroot_read("/proc/device-tree/compatible"), "tegra"))
        soc = "Tegra";
    pen_text(pen, "soc", sysroot_has("/dev/nvmap") ? "Tegra" : soc);
}

/* UNKNOWN where both lists are hidden, as in some sandboxes: that proves no absence. */
static int64_t is_loaded(const char *module, bool known_to_be)
{
    const char *modules = sysroot_read("/proc/modules");

    if (known_to_be || sysroot_has(format("/sys/module/%s", module)) ||
        proctext_lists_module(modules, module))
        return 1;
    return modules || sysroot_list("/sys/module").count ? 0 : UNKNOWN;
}

static void survey_modules(struct pen *pen)
{
    const char *version = proctext_version(sysroot_read("/sys/module/nvidia/version"));
    int64_t uvm_major = proctext_major(sysroot_read("/proc/devices"), "nvidia-uvm");

    if (!version)
        version = proctext_version(sysroot_read("/proc/driver/nvidia/version"));
    pen_text(pen, "module_version", version);
    pen_number(pen, "nvidia_loaded", is_loaded("nvidia", version));
    pen_number(pen, "uvm_loaded", is_loaded("nvidia_uvm", uvm_major != UNKNOWN));
    pen_number(pen, "uvm_major", uvm_major);
}

static void survey_node(struct pen *pen, size_t index, const char *name)
{
    const char *path = sysroot_path(format("/dev/%s", name));
    int fd = open(path, O_RDWR | O_NONBLOCK | O_NOCTTY), error = fd < 0 ? errno : 0;
    struct stat file;

    pen_move(pen, RECORD_NODE, index);
    pen_text(pen, "name", name);
    pen_number(pen, "error", error);
    if (stat(path, &file) == 0 && S_ISCHR(file.st_mode))
        pen_number(pen, "major", major(file.st_rdev));
    pen_lift(pen);
    if (fd >= 0)
        close(fd);
}

static void survey_nodes(struct pen *pen)
{
    struct texts names = sysroot_list("/dev");
    size_t count = 0;

    if (!sysroot_has("/dev"))
        return;
    survey_node(pen, count++, "nvidiactl");
    survey_node(pen, count++, "nvidia-uvm");
    for (size_t i = 0; i < names.count && count < MAX_NODES; i++) {
        const char *minor = names.at[i];

        if (take(&minor, "nvidia") && to_integer(minor) >= 0)
            survey_node(pen, count++, names.at[i]);
    }
}

/* What is least likely to hang comes first, and each part is sent as soon as it is known. */
void become_surveyor(const void *argument)
{
    const struct survey *survey = argument;
    FILE *out = fdopen(WORKER_LINES_FD, "w");
    struct pen pen;

    if (!out || setvbuf(out, NULL, _IONBF, 0) != 0)
        _exit(EXIT_FAILURE);
    sysroot_set(or_else(survey->sysroot, ""));
    pen_start(&pen, out, "surveyor", "0");
    survey_process(&pen);
    survey_platform(&pen, !survey->sysroot);
    pen_lift(&pen);
    if (survey->needs & NEED_KERNEL)
        survey_modules(&pen);
    pen_lift(&pen);
    if (survey->needs & NEED_BUS)
        survey_bus(&pen);
    if (survey->open_nodes)
        survey_nodes(&pen);
    pen_finish(&pen);
    _exit(EXIT_SUCCESS);
}
