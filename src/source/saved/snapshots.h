/* Sorts the interleaved lines of many snapshots into hosts, and checks that each host is whole. */
#ifndef SOURCE_SAVED_SNAPSHOTS_H
#define SOURCE_SAVED_SNAPSHOTS_H

#include "base/map.h"
#include "source/saved/intake.h"

struct snapshots {
    struct intake *intake;
    struct map by_identity, effects;
    struct draft **drafts;
    size_t count;
};

/* Takes the snapshot lines in one line of input. False if it has none. */
bool snapshots_take(struct snapshots *snapshots, const char *text);

/* Marks the hosts that are not whole. One snapshot may span files, so this comes after the last. */
void snapshots_finish(struct snapshots *snapshots);

#endif
