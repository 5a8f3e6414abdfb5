/* What the command line means: a source, the checks and a writer, settled before a driver loads. */
#ifndef CLI_PLAN_H
#define CLI_PLAN_H

#include "check/binaries/binaries.h"
#include "check/check.h"
#include "cli/options.h"
#include "compare/compare.h"
#include "fatbin/paths.h"
#include "output/output.h"
#include "supervisor/live.h"

struct plan;

/* What a run prints. views.c has a row for each. */
struct view {
    enum flag flag; /* FLAG_COUNT for the default */
    enum content content;
    void (*ask)(struct plan *plan); /* adds what it needs to the query */
    writer *for_people;             /* takes the place of the writer of text and table */

    /* Adds the fields and whatever else the writer needs, and any findings about the whole run. */
    void (*prepare)(const struct plan *plan, struct verdicts *verdicts,
                    struct output_context *output);
    enum {
        VIEW_SILENT = 1 << 0,         /* it prints nothing */
        VIEW_NO_HOSTS = 1 << 1,       /* it needs neither a driver nor a file */
        VIEW_NAMES_FIELDS = 1 << 2,   /* the plan's fields must be available */
        VIEW_EVERY_GPU = 1 << 3,      /* --device does not narrow the probe */
        VIEW_ALL_OR_NONE = 1 << 4,    /* it prints nothing if the run fails */
        VIEW_SHOWS_FAILURES = 1 << 5, /* so stderr can be brief */
    } traits;
};

struct plan {
    struct strvec files;            /* none for this machine */
    struct strvec earlier;          /* of --diff */
    struct search_options binaries; /* of --can-run */
    struct fit_options fit;
    int64_t input_deadline; /* for reading files, which only -t hurries */
    struct live live;

    struct checks checks;
    struct compare_options compare;

    const struct view *view;
    const struct format *format;
    struct arch_choice arch;
    struct fields fields; /* of -a, --arch or --list */
    const char *output;
    bool quiet, cards;
    struct strvec warnings;
};

/* A mistake ends the program. */
struct plan plan_make(const struct options *options);

/* The file of --output, if it is one that must not keep an earlier answer; or NULL. */
const char *plan_polled_file(const struct options *options);

const struct view *choose_view(const struct options *options, const struct plan *plan);

/* Sets the query to all that the view and the checks need, and no more. */
void gather_needs(struct plan *plan);

/* NULL if the view has no form in the format. */
writer *view_writer(const struct plan *plan);

/* Refuses flags that contradict each other, or of which one would have no effect. */
void check_conflicts(const struct options *options);

#endif
