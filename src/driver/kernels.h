/* The self-test's kernels, as PTX that the driver compiles, and what each must compute. */
#ifndef DRIVER_KERNELS_H
#define DRIVER_KERNELS_H

#include "base/base.h"

enum { BLOCK_THREADS = 256, FMAS_PER_ROUND = 256 };

/* scramble(in, out): a word a thread, through integer and float units and shared memory. */
extern const char scramble_ptx[];
uint32_t scramble_result(const uint32_t *in, size_t thread);

/* burn(out, rounds, one): nothing but fused multiply-adds, and a float a thread as their proof. */
extern const char burn_ptx[];
float burn_result(size_t thread, uint32_t rounds);

#endif
