/* srun -u breaks lines anywhere. With -l each part has its task's number, to rejoin them by. */
#ifndef SOURCE_SAVED_REJOIN_H
#define SOURCE_SAVED_REJOIN_H

#include "base/map.h"

/* The text, after what the same task left of a snapshot line. The map starts empty. */
const char *rejoin(struct map *unfinished, const char *text);

#endif
