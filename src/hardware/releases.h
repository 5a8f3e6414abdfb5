/* Releases of CUDA, numbered as cuDriverGetVersion does. Each is UNKNOWN or NULL where releases.def
 * does not know. */
#ifndef HARDWARE_RELEASES_H
#define HARDWARE_RELEASES_H

#include "hardware/arch.h"

const char *release_text(int64_t release);

/* Versions of PTX are 100 * major + minor. */
const char *ptx_text(int64_t version);
int64_t newest_ptx(int64_t release);
int64_t first_release_for_ptx(int version);

int64_t first_driver_branch(int64_t release);

/* The newest toolkit that compiles for the GPU, and that is not newer than its driver. */
int64_t newest_toolkit(struct capability capability, int64_t driver);

#endif
