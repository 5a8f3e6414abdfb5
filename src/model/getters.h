/* A getter for each row of fields.def. */
#ifndef MODEL_GETTERS_H
#define MODEL_GETTERS_H

#include "model/fields.h"

#define GETTER(name) struct value get_##name(const struct host *host, const struct gpu *gpu)

#define FIELD(name, ...) GETTER(name);
#include "model/fields.def"
#undef FIELD

#endif
