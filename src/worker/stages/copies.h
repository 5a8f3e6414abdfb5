/* Checks copies to, from and within the GPU, for --smtest and --measure. */
#ifndef WORKER_STAGES_COPIES_H
#define WORKER_STAGES_COPIES_H

#include "worker/stages/test_context.h"

/* The kernel that a job of copies needs, as the rest of a module; and its name. */
extern const char *const pattern_ptx;
#define PATTERN_ENTRY "pattern"

/* That kernel in a module of its own, or NULL if the driver refuses it. */
CUfunction try_compile_pattern(void);

/* Each enqueues a copy of the job's size: from to pinned, pinned to to, and from to to. */
void copy_out(const struct job *job);
void copy_in(const struct job *job);
void copy_within(const struct job *job);

/* Gives the source a new pattern, and the destination another. */
void prepare_copy(const struct job *job);

/*
 * Each ends the worker unless the destination now has the source's pattern: after a copy within
 * the GPU, or after one out and one in. If there is a key, it takes the count of wrong words.
 */
void check_copy_within(const struct job *job, const enum key *errors);
void check_host_copies(const struct job *job, const enum key *errors);

/* Makes one copy in each direction, and checks it. */
void test_copies(const struct job *job, const enum key *errors);

#endif
