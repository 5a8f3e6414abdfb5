/* What follows from the facts about the machine around the GPUs. */
#ifndef MODEL_MACHINE_H
#define MODEL_MACHINE_H

#include "model/host.h"

/* On these the GPU is on no PCI bus, and has neither the nvidia module nor its nodes. */
bool is_wsl(const struct host *host);
bool is_tegra(const struct host *host);
bool is_container(const struct host *host);

/* Physical NVIDIA GPUs, or UNKNOWN where the bus is hidden or says nothing about them. */
int64_t bus_gpu_count(const struct host *host);

/* The version in libcuda's file name, or NULL where that is not the driver's. */
const char *library_version(const struct host *host);
bool library_is_compat(const struct host *host);

/* The module's version, or else libcuda's unless that is a compat library. */
const char *driver_version(const struct host *host);

#endif
