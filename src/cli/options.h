/* The command line as it was typed. plan.h says what it means. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "output/output.h"

enum flag {
#define FLAG(name, ...) FLAG_##name,
#include "cli/flags.def"
    FLAG_COUNT
};

/* For each flag, the argument of each time that it was given; "" where it takes none. */
struct options {
    struct strvec given[FLAG_COUNT];
    const char *error;    /* the first mistake */
    struct strvec *files; /* while parsing, the list that takes a bare word */
};

/* It reads on after a mistake, so that the file of --output is known in any case. */
struct options options_parse(char **arguments);

/* "--summary". */
const char *flag_name(enum flag flag);

writer write_help;

#endif
