/* What CUDA makes of its environment variables. Each returns what is wrong, or NULL. */
#ifndef CHECK_VISIBLE_H
#define CHECK_VISIBLE_H

#include "model/snapshot.h"

const char *environment_hides_all(const struct host *host);
const char *environment_mistake(const struct host *host);

#endif
