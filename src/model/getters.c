#include "model/getters.h"

#include "base/format.h"
#include "model/derive.h"
#include "model/fault.h"
#include "model/machine.h"
#include "model/problem.h"

/* The module's version is the driver's. Without it libcuda's serves, unless that is a stand-in. */
static const char *driver_version(const struct host *host)
{
    if (host->module_version)
        return host->module_version;
    return library_is_compat(host) ? NULL : library_version(host);
}

static const char *device_file(const struct card *card)
{
    return card->minor >= 0 ? format("/dev/nvidia%" PRId64, card->minor) : NULL;
}

/* The kernel writes 0, 63 or 255 for a link that it cannot read. */
static int64_t lanes(int64_t width)
{
    return width >= 1 && width <= 32 ? width : UNKNOWN;
}

static int64_t in_tenths(int64_t thousandths)
{
    return thousandths >= 0 ? thousandths / 100 + (thousandths % 100 >= 50) : UNKNOWN;
}

static const char *const test_words[] = {
    [TEST_NOT_RUN] = NULL, [TEST_PASS] = "pass", [TEST_FAIL] = "fail", [TEST_BUSY] = "busy"};

#define DEFINE(name, number, text)           \
    GETTER(name)                             \
    {                                        \
        (void)host, (void)gpu;               \
        return (struct value){number, text}; \
    }
#define NUMBER(name, expression) DEFINE(name, expression, NULL)
#define TEXT(name, expression) DEFINE(name, UNKNOWN, expression)

TEXT(host, host->name)
TEXT(status, host_status(host))
TEXT(cuda_version, cuda_version_text(host))
TEXT(driver_version, driver_version(host))
TEXT(kernel_version, host->kernel_version)
TEXT(libcuda_path, host->libcuda_path)
NUMBER(device_count, host->device_count)
NUMBER(pci_gpu_count, bus_gpu_count(host))

NUMBER(index, gpu->index)
TEXT(name, gpu->name)
TEXT(uuid, gpu_uuid(gpu))
TEXT(pci_address, gpu->pci_address)
NUMBER(total_memory, gpu->total_memory)
TEXT(peers, gpu->peers)
NUMBER(mig, gpu_is_mig(gpu))

TEXT(compute_capability, gpu_capability(gpu))
TEXT(architecture, gpu_architecture(gpu))
NUMBER(cores_per_sm, gpu_cores_per_sm(gpu))
NUMBER(cuda_cores, gpu_cores(gpu))
NUMBER(peak_fp32_gflops, gpu_peak_fp32(gpu))
NUMBER(peak_fp64_gflops, gpu_peak_fp64(gpu))
NUMBER(peak_bandwidth_gbs, gpu_peak_bandwidth(gpu))

TEXT(device_file, device_file(gpu_card(host, gpu)))
NUMBER(numa_node, gpu_card(host, gpu)->numa_node)
TEXT(local_cpus, gpu_card(host, gpu)->local_cpus)
NUMBER(pcie_width, lanes(gpu_card(host, gpu)->width))
NUMBER(pcie_max_width, lanes(gpu_card(host, gpu)->max_width))
NUMBER(pcie_gen, link_generation(gpu_card(host, gpu)->speed))
NUMBER(pcie_max_gen, link_generation(gpu_card(host, gpu)->max_speed))

TEXT(test, test_words[test_result(gpu)])
NUMBER(free_memory, gpu->free_memory)
NUMBER(measured_bandwidth_gbs, in_tenths(gpu->device_mbs))
NUMBER(measured_h2d_gbs, in_tenths(gpu->h2d_mbs))
NUMBER(measured_d2h_gbs, in_tenths(gpu->d2h_mbs))
NUMBER(measured_fp32_gflops, in_tenths(gpu->fp32_mflops))
