/*
 * Everything that a snapshot can hold besides attributes: X(type, key). A key names both the member
 * of the record's struct and the pair in a saved line, so it is part of the file format. Add keys
 * freely; never rename one or change what it means. The manual describes each.
 */
#ifndef MODEL_FACTS_H
#define MODEL_FACTS_H

// clang-format off
#define HOST_FACTS(X) \
    X(text,   name)             /* saved only when too long for the head of a line */ \
    X(text,   time) \
    X(text,   cuprobe)          /* the version that took the snapshot */ \
    X(number, from_report)      /* read from deviceQuery's prose, so it has no evidence */ \
    X(number, cuda_version)     /* 1000 * major + 10 * minor */ \
    X(number, device_count) \
    X(text,   libcuda_option) \
    X(text,   libcuda_path) \
    X(text,   libcuda_flaw) \
    X(number, libcuda_off_path) \
    X(text,   kernel_version) \
    X(text,   module_version) \
    X(number, nvidia_loaded) \
    X(number, uvm_loaded) \
    X(number, uvm_major)        /* as /proc/devices has it */ \
    X(number, dxg)              /* /dev/dxg exists, as it does on WSL */ \
    X(text,   soc)              /* the system on a chip, where the kernel names one */ \
    X(number, bus_devices)      /* PCI devices of any vendor */ \
    X(number, address_limit) \
    ENVIRONMENT_FACTS(X)

/* The variables that steer CUDA. */
#define ENVIRONMENT_FACTS(X) \
    X(text,   CUDA_VISIBLE_DEVICES) \
    X(text,   CUDA_DEVICE_ORDER) \
    X(text,   CUDA_MPS_PIPE_DIRECTORY) \
    X(text,   CUDA_DISABLE_PTX_JIT) \
    X(text,   NVIDIA_VISIBLE_DEVICES) \
    X(text,   NVIDIA_DRIVER_CAPABILITIES) \
    X(text,   LD_LIBRARY_PATH)

#define GPU_FACTS(X) \
    X(text,   name) \
    X(text,   uuid)             /* from cuDeviceGetUuid_v2: a MIG instance's own */ \
    X(text,   physical_uuid)    /* from cuDeviceGetUuid, where that says something else */ \
    X(text,   pci_address) \
    X(number, total_memory) \
    X(text,   peers) \
    X(number, surfaces_aligned) /* all that a report tells of surface_alignment */ \
    X(text,   step)             /* how far the self-test got */ \
    X(number, measured)         /* it was to measure rates as well */ \
    X(number, free_memory) \
    X(number, device_mbs) \
    X(number, h2d_mbs) \
    X(number, d2h_mbs) \
    X(number, fp32_mflops)

/* An NVIDIA device on the PCI bus, or one that the kernel module lists. */
#define CARD_FACTS(X) \
    X(text,   address) \
    X(number, class_code) \
    X(number, virtual_function) \
    X(text,   driver) \
    X(number, numa_node) \
    X(text,   local_cpus) \
    X(text,   speed) \
    X(text,   max_speed) \
    X(number, width) \
    X(number, max_width) \
    X(number, minor) \
    X(text,   uuid)

/* An attempt to open a file in /dev. */
#define NODE_FACTS(X) \
    X(text,   name) \
    X(number, error)            /* errno, or 0 */ \
    X(number, major)

/* How a worker went wrong: the probe's is part of the host, a self-test's part of its GPU. */
#define FAULT_FACTS(X) \
    X(text,   call) \
    X(number, call_gpu) \
    X(number, error) \
    X(text,   error_text) \
    X(text,   wrong)            /* the call succeeded, and its result cannot be right */ \
    X(text,   start_error) \
    X(text,   load_error) \
    X(number, timeout_ms) \
    X(number, signal) \
    X(number, exit_status) \
    X(text,   output)           /* the start of what the driver printed */
// clang-format on

#endif
