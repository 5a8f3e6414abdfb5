/* What the self-test and the measurements share: a context on one GPU, and a grid that fills it. */
#ifndef DRIVER_RIG_H
#define DRIVER_RIG_H

#include "driver/libcuda.h"

struct rig {
    CUdevice device;
    unsigned blocks;
    size_t threads, size; /* in the grid, and the bytes of a word for each */
    size_t free_memory;
    CUdeviceptr in, out;
    uint32_t *sent, *received;
};

/* Tells the front which step has begun, so that a failure can name it. */
void begin_step(const char *name);

CUfunction compile(const char *ptx, const char *name);
void launch(const struct rig *rig, CUfunction kernel, void **arguments);

void rig_open(struct rig *rig, int index);
void measure(const struct rig *rig);

#endif
