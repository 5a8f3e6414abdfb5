/* Sweeps that write and check the GPU's memory, for --memtest and the burn. */
#ifndef WORKER_STAGES_MEMORY_H
#define WORKER_STAGES_MEMORY_H

#include "worker/stages/test_context.h"

enum { MOST_RANGES = 1024 };

struct memory {
    const struct test_context *test;
    enum key errors; /* takes the count of wrong words */

    /* If not NULL, it is called over and over while a sweep runs. */
    void (*meanwhile)(void *argument);
    void *argument;

    /* The rest is memory.c's to set. */
    CUfunction kernel;
    struct range {
        CUdeviceptr start;
        size_t size;
    } ranges[MOST_RANGES];
    size_t count, bytes;
    size_t launch_size;
};

/* Whether the memory that is not free may be only Linux's cache of files. */
bool holds_page_cache(const struct test_context *test);

/* Takes all the memory that may be tested. False if that is too little to prove much. */
bool memory_open(struct memory *memory);

/* Writes, checks, inverts and checks again. Returns the milliseconds; an error ends the worker. */
double memory_pass(const struct memory *memory, int64_t pass);
void memory_close(const struct memory *memory);

#endif
