/* What the command line means: a source, the checks and a writer, settled before a driver loads. */
#ifndef CLI_PLAN_H
#define CLI_PLAN_H

#include "check/check.h"
#include "check/compare.h"
#include "cli/options.h"
#include "output/page.h"
#include "source/live/live.h"

enum view {
    VIEW_NOTHING,
    VIEW_REPORT,
    VIEW_NAMED,
    VIEW_ALL,
    VIEW_SUMMARY,
    VIEW_SELF_TEST,
    VIEW_ARCH,
    VIEW_SNAPSHOT,
    VIEW_COMPARE,
    VIEW_LIST,
};

struct plan {
    struct texts files; /* none for this machine */
    struct live live;

    struct checks checks;
    struct compare_options compare;

    enum view view;
    const struct format *format;
    const struct arch_style *arch;
    struct fields fields; /* of -a, --arch or --list */
    const char *output;
    bool quiet;
};

/* A mistake ends the program. */
struct plan plan_make(const struct options *options);

/* Sets the query to all that the view and the checks need, and no more. */
void gather_needs(struct plan *plan);

/* The fields to show, which can depend on what the fleet turned out to hold. */
struct fields view_fields(const struct plan *plan, const struct fleet *fleet);

/* NULL if the view prints nothing, or has no form in the format. */
writer *view_writer(const struct plan *plan);

/* Refuses flags that contradict each other, or of which one would have no effect. */
void refuse_conflicts(const struct options *options);

#endif
