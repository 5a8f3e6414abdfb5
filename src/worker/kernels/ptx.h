/*
 * PTX has no macros, so the kernels are written with these:
 *
 *     $name, $name(argument)    a macro's text, in which $x is the argument
 *     $for(i, count, text)      the text so many times, with $i counting from 0
 */
#ifndef WORKER_KERNELS_PTX_H
#define WORKER_KERNELS_PTX_H

struct macro {
    const char *name, *text;
    const struct macro *outer;
};

/* The result lasts until the next call. */
const char *ptx_expand(const char *text, const struct macro *macros);

#endif
