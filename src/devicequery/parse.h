/* Collects the recognised lines of a file, and then makes a host of each run of deviceQuery
 * in it. */
#ifndef DEVICEQUERY_PARSE_H
#define DEVICEQUERY_PARSE_H

#include "base/map.h"
#include "devicequery/prefix.h"
#include "model/fleet_reader.h"

/* A line of the file. Like GPUs repeat most labels and values, so only their indexes are kept. */
struct report_entry {
    uint32_t line, prefix;
    uint32_t next : 31; /* the same host's next entry, or 0 */
    uint32_t cut : 1;   /* its last number may have lost digits */
};

struct reports {
    struct fleet_reader *reader;
    struct report_entry *entries;
    const struct report_line **lines;
    struct prefix_use **prefixes;
    struct map line_index, prefix_index;
    size_t count, line_count, prefix_count, devices, runs;
    bool follows_entry; /* the last line that was not empty became an entry */
    bool in_json;
};

/* Changes the text. */
void reports_add(struct reports *reports, char *text);

/* Adds the file's hosts to the fleet. Amid snapshots, a stray error line is not taken for a run. */
void reports_finish(struct reports *reports, bool amid_snapshots, bool unterminated);

/* Makes hosts of a chain of entries. The prefix is that of a lone host's lines, or NULL. */
struct report_stream {
    const char *name, *prefix;
    uint32_t first, last;
    size_t usual_tokens; /* before a GPU's first line */
    bool amid_snapshots;
};
void read_runs(struct reports *reports, const struct report_stream *stream);

#endif
