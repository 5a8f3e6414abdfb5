/* Where the data goes: stdout, or a file that no reader ever sees half of. */
#ifndef OUTPUT_OUTFILE_H
#define OUTPUT_OUTFILE_H

#include <signal.h>
#include <stdio.h>

#include "base/base.h"

struct outfile {
    FILE *out;
    const char *path;
    char *temporary; /* NULL when writing in place */
    sigset_t mask;   /* the signals that were blocked before */
};

/* Returns why the path could not be written, as far as that shows before trying; or NULL. */
const char *outfile_check(const char *path);

/* Each returns what went wrong, or NULL. A NULL path is stdout, which has no deadline. */
const char *outfile_open(struct outfile *outfile, const char *path, int64_t deadline);
const char *outfile_close(struct outfile *outfile);

/* Whether the path is the same file as the input, which is stdin for "-". */
bool outfile_would_replace(const char *path, const char *input);

/* After the first, the second puts the text into that file, and is safe in a signal handler. */
void outfile_prepare_failure(const char *path, const char *text);
void outfile_write_failure(void);

/* Removes a file that holds an answer which is no longer true. */
void outfile_remove(const char *path);

#endif
