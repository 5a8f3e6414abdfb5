/* Finds the libraries that a file needs, as glibc's loader would, without loading any. */
#ifndef FATBIN_LOADER_H
#define FATBIN_LOADER_H

#include "fatbin/files.h"

/* Python loads libraries by hand first, so in these folders one may be anywhere. */
struct python_folders {
    const char *named, *site_packages; /* each may be NULL */
    struct strvec environment;
};

/* Fills in the program's members, unless CUDA has no part in any of them. */
void find_members(struct search *search, struct program *program, struct member first,
                  struct python_folders folders);

#endif
