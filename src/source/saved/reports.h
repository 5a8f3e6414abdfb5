/* Assembles the recognised lines of a file into hosts: one for each run of deviceQuery in it. */
#ifndef SOURCE_SAVED_REPORTS_H
#define SOURCE_SAVED_REPORTS_H

#include "base/map.h"
#include "source/saved/clue.h"
#include "source/saved/intake.h"

struct reports {
    struct intake *intake;
    const struct clue **clues;
    struct map seen; /* from a line to its clue: like GPUs repeat most lines */
    size_t count, devices, runs;
};

void reports_take(struct reports *reports, const char *text);

/* Adds the file's hosts to the fleet. Amid snapshots, a stray error line is not taken for a run. */
void reports_finish(struct reports *reports, bool amid_snapshots);

#endif
