/* Releases of CUDA, as cuDriverGetVersion numbers them. Each is UNKNOWN or NULL if not known. */
#ifndef HARDWARE_RELEASES_H
#define HARDWARE_RELEASES_H

#include "hardware/arch.h"

const char *release_text(int64_t release);

/* Versions of PTX are 100 * major + minor. */
const char *ptx_text(int64_t version);
int64_t newest_ptx(int64_t release);
int64_t first_release_for_ptx(int version);

int64_t first_driver_branch(int64_t release);

/* The CUDA of a driver's branch. The branches between two in the table are Windows' and Tegra's. */
int64_t release_of_branch(int64_t branch);

/* The first release after this one, or with 0 the very first. */
int64_t next_release(int64_t release);
int64_t newest_release(void);

/* The CUDA of the last driver that supports the GPU, and its branch. */
int64_t last_driver_release(struct capability capability);
int64_t last_driver_branch(struct capability capability);

/* The newest toolkit that compiles for the GPU, and that is not newer than its driver. */
int64_t newest_toolkit(struct capability capability, int64_t driver);

#endif
