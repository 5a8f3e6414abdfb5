/*
 * The kernels of --smtest and --burn. In each round a thread draws new operands, computes with
 * them, and folds every result into its hash. A block leaves the sum of its threads' hashes.
 */
#ifndef WORKER_KERNELS_KERNELS_H
#define WORKER_KERNELS_KERNELS_H

#include "base/base.h"

enum { UNIT_THREADS = 1024, BURN_THREADS = 256, MOST_SHARED_WORDS = 1 << 18 };

/* A round of the burn adds so many products to each accumulator. */
enum { BURN_PRODUCTS = 1024 };

/* An operand is (random & keep) | set. */
struct masks {
    uint32_t keep, set;
};

/* They follow the address of the results, which start as zeros. */
struct arguments {
    uint32_t rounds, seed;
    struct masks masks;
    uint32_t loose;      /* ANDed with results that are only approximate */
    uint32_t word_count; /* of dynamic shared memory */
};

struct block_result {
    uint32_t hash, sm;
    uint64_t start, end; /* on the SM's own clock */
};

/* A matrix product, as the registers of a warp hold it. */
struct mma {
    enum element { F16, BF16, TF32, E4M3, E5M2, INT8, INT4, BIT_AND, BIT_XOR } element;
    int a_count, b_count, d_count; /* registers of each thread */
};

struct block;

struct kernel {
    const char *name;
    int first, last; /* capabilities, as 10 * major + minor */
    const char *target, *ptx;
    void (*answer)(struct block *block, const struct kernel *kernel); /* a round, on the host */
    struct masks exact, wide; /* with the first, the host knows every result */
    struct mma mma;
    int accumulators; /* of a thread of the burn, and 0 for a unit */
};

/* Each ends with a row that has no name. The burn takes the first that the driver compiles. */
extern const struct kernel unit_kernels[], burn_kernels[];

static inline unsigned kernel_threads(const struct kernel *kernel)
{
    return kernel->accumulators ? BURN_THREADS : UNIT_THREADS;
}

static inline const char *kernel_entry(const struct kernel *kernel)
{
    return kernel->accumulators ? "burn" : "smtest";
}

/* The whole of its PTX, which lasts until the next call. */
const char *kernel_ptx(const struct kernel *kernel);

#endif
