/* What a writer is given, and the writers. None of them knows where the fleet came from. */
#ifndef OUTPUT_PAGE_H
#define OUTPUT_PAGE_H

#include <stdio.h>

#include "model/comparison.h"

struct page {
    FILE *out;
    bool terminal, colour;
    const char *program;
    const struct fleet *fleet;
    struct fields fields;
    bool short_titles; /* as in --summary */
    const struct arch_style *arch;
    const struct comparison *comparison;
};

typedef void writer(const struct page *page);

/* Of fields. */
writer write_text, write_table, write_groups, write_json, write_csv, write_env, write_prometheus;
/* Of other things. */
writer write_report, write_snapshot, write_arch, write_compare_text, write_compare_json;
writer write_list_text, write_list_json, write_list_csv;

/* A format's writer for each thing that it can show, or NULL. */
struct format {
    const char *name; /* NULL ends the table */
    writer *fields, *list, *comparison;
    bool for_people;
    bool has_keys; /* so a field can stand only once */
    bool one_host;
};
extern const struct format formats[];

struct arch_style {
    const char *name; /* NULL ends the table */
    const char *prefix, *separator;
    const char *picture; /* of one target: M is the major number and N the minor */
};
extern const struct arch_style arch_styles[];

/* A line of a flat format. Start from zero, and next_row steps through them all. */
struct row {
    const struct host *host;
    const struct gpu *gpu; /* NULL on a line for a host */
    size_t next_host, next_gpu;
};
bool next_row(const struct page *page, struct row *row);

bool has_gpu_fields(struct fields fields);

#endif
