/* "Did you mean": keeps the few known names that are nearest to a mistyped one. */
#ifndef BASE_SUGGEST_H
#define BASE_SUGGEST_H

#include "base/base.h"

struct suggestions {
    const char *typed;
    size_t count;
    struct suggestion {
        const char *name;
        size_t distance;
    } best[3];
};

/* Offers name, judged by how near spelling is to what was typed. */
void suggest(struct suggestions *suggestions, const char *spelling, const char *name);

/* Offers a name that is spelled quite differently, behind all that are near. */
void suggest_last(struct suggestions *suggestions, const char *name);

/* "; did you mean a, b or c?", or NULL if nothing was near. */
const char *suggestions_text(const struct suggestions *suggestions);

#endif
