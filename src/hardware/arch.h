/* Compute capabilities, and what arch.def knows of each. */
#ifndef HARDWARE_ARCH_H
#define HARDWARE_ARCH_H

#include "base/strbuf.h"

/* A major of 0 is unknown. */
struct capability {
    int major, minor;
};

static inline bool capability_below(struct capability capability, int major, int minor)
{
    return capability.major < major || (capability.major == major && capability.minor < minor);
}

/* As in sm_90. */
static inline int capability_number(struct capability capability)
{
    return 10 * MIN(capability.major, 1000000) + MIN(capability.minor, 1000000);
}

/* Each is NULL or UNKNOWN where the table does not know. */
const char *capability_text(struct capability capability);
const char *architecture_name(struct capability capability);
int64_t cores_per_sm(struct capability capability);
int64_t first_toolkit(struct capability capability);
int64_t last_toolkit(struct capability capability);

/* Whether it has what came with that capability, or UNKNOWN. */
int64_t has_feature_of(struct capability capability, int major, int minor);
/* Whether the table has it, or it is later than all that the table has. */
bool is_possible_capability(struct capability capability);
bool is_tegra_capability(struct capability capability);

struct strvec architecture_names(void);

#endif
