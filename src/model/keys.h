/* The facts of each record as a table, for the code that saves and loads them by key. */
#ifndef MODEL_KEYS_H
#define MODEL_KEYS_H

#include "model/line.h"

struct key {
    const char *name; /* NULL ends a table */
    size_t length, offset;
    bool is_text;
};

extern const struct key *const record_keys[RECORD_KINDS];
extern const struct key fault_keys[];

#endif
