/* What the checks of rates and of links share. */
#ifndef CHECK_HEALTH_RATES_H
#define CHECK_HEALTH_RATES_H

#include "check/health/health.h"

/* Whether both are whole GPUs with the same name, count of SMs and width of bus. */
bool are_alike(const struct gpu *a, const struct gpu *b);

/* NULL if the readings of the GPU's PCIe links can be trusted. */
const char *why_link_is_unjudged(const struct subject *subject);

/* A rate that is too low. Another program lowers rates, so beside one the node is only busy. */
struct result *too_slow(const struct health *health, enum cause_id cause, const char *message);

#endif
