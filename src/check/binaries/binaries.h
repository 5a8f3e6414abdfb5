/* --can-run: whether the GPU code in files runs on the GPUs of the hosts. */
#ifndef CHECK_BINARIES_BINARIES_H
#define CHECK_BINARIES_BINARIES_H

#include "model/binary.h"

struct fit_options {
    struct gpu_kind **described; /* by --for, in place of the hosts */
    size_t described_count;
    bool is_strict;
    bool is_this_machine; /* so a library that is missing here is missing where it would run */
};

/* Adds the host that --for describes. Returns what is wrong with the text, or NULL. */
const char *describe_host(const char *text, struct fit_options *options);

/* The kinds of GPU that the files are judged for. */
struct fits *find_kinds(const struct verdicts *verdicts, const struct fit_options *options);

/* Whether the major of CUDA that a file was built with could change a verdict. */
bool toolkit_matters(const struct fits *fits);

/* A forecast of that, from the cards on the bus and CUDA's version. */
bool toolkit_will_matter(const struct host *host);

void check_binaries(struct fits *fits, struct binaries binaries, const struct fit_options *options,
                    bool name_hosts);

#endif
