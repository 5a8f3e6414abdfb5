/* --can-run: whether the GPU code in files runs on the GPUs of the hosts. */
#ifndef CHECK_BINARIES_BINARIES_H
#define CHECK_BINARIES_BINARIES_H

#include "model/binary.h"

struct fit find_fit(const struct binary *binary, const struct gpu_kind *kind);
struct fits *check_binaries(const struct verdicts *verdicts, struct binaries binaries);

#endif
