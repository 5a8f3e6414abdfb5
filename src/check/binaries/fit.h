/* The steps of --can-run, from the code of one file up to the files of a folder. */
#ifndef CHECK_BINARIES_FIT_H
#define CHECK_BINARIES_FIT_H

#include "check/binaries/binaries.h"

/* The CUDA of the kind's driver, or UNKNOWN. */
int64_t driver_release(const struct gpu_kind *kind);

/* How many majors the file's main containers span. */
int main_span(const struct binary *binary);

/* The verdict on one file's own code and runtime. */
struct fit find_fit(const struct binary *binary, const struct gpu_kind *kind);

/* The verdict on a file and all that it needs. Notes may be NULL. */
struct fit program_fit(const struct program *program, const struct gpu_kind *kind,
                       const struct fit_options *options, struct result **notes);

/* What a program fails with, or NULL. */
struct result *explain_fit(const struct program *program, const struct gpu_kind *kind,
                           const struct fit *fit, const struct fit_options *options);

/* Finds the files of folders that need not run, because others run in their place. */
void excuse_files(struct fits *fits, size_t kind);

#endif
