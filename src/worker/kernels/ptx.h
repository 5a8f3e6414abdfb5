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

/* Expands the text, and adds it to the module that is being written. */
void ptx_append(const char *text, const struct macro *macros);

/* Returns that module, which lasts until the next is begun. */
const char *ptx_finish(void);

#endif
