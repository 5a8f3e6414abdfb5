/* --can-run: the GPU code in files, in the files under folders, and in the libraries of both. */
#ifndef FATBIN_PATHS_H
#define FATBIN_PATHS_H

#include "model/binary.h"

struct search_options {
    struct strvec paths, ignored;
    const char *output; /* or NULL */
    int64_t deadline;
    bool wants_versions;                /* also those that take long to find */
    bool only_verdicts;                 /* the containers of needed libraries need not be counted */
    void (*progress)(const char *text); /* may be NULL; gets NULL at the end */
    bool (*should_stop)(void);          /* may be NULL; true has the effect of the deadline */
};

/* A file that cannot be used is listed, and the others are still read. */
struct binaries read_binaries(const struct search_options *options);

#endif
