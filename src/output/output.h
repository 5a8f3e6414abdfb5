/* What a writer is given, and the writers. None of them knows where the hosts came from. */
#ifndef OUTPUT_OUTPUT_H
#define OUTPUT_OUTPUT_H

#include <stdio.h>

#include "fields/fields.h"

/* The argument of --arch. */
struct arch_choice {
    const struct arch_style *style;
    bool a, f, ptx;
};

struct output_context {
    FILE *out;
    bool terminal, colour;
    const char *program;
    const struct verdicts *verdicts;
    struct fields fields;
    bool short_titles; /* as in --summary */
    bool has_health;
    struct arch_choice arch;
    const struct comparison *comparison;
    const struct fits *fits;
    const struct difference *difference;
    struct strvec lines; /* for write_lines */
};

typedef void writer(const struct output_context *output);

/* Of fields. */
writer write_text, write_table, write_groups, write_json, write_csv, write_env, write_prometheus;
/* Of other things. */
writer write_report, write_snapshot, write_arch, write_compare_text, write_compare_json;
writer write_nothing, write_lines, write_health, write_peer_matrix;
writer write_diff_text, write_diff_json;
writer write_fits_text, write_fits_json, write_fits_csv;
writer write_list_text, write_list_json, write_list_csv;

/* What a run prints. The flags choose one, in cli/views.c. */
enum view {
    VIEW_REPORT,       /* deviceQuery's report, which is the default */
    VIEW_NOTHING,      /* --require alone answers with its exit status */
    VIEW_FIELDS,       /* --attr */
    VIEW_SUMMARY,      /* --summary */
    VIEW_ALL,          /* --all */
    VIEW_CARDS,        /* --cards */
    VIEW_HEALTH,       /* --health */
    VIEW_SELF_TEST,    /* --test alone */
    VIEW_TEST_FIGURES, /* the other tests of single GPUs */
    VIEW_PEERS,        /* a test between GPUs */
    VIEW_LIST,         /* --list */
    VIEW_ARCH,         /* --arch */
    VIEW_FITS,         /* --can-run */
    VIEW_SNAPSHOT,     /* --snapshot */
    VIEW_COMPARISON,   /* --compare */
    VIEW_DIFFERENCE,   /* --diff */
    VIEW_COUNT
};

struct format {
    const char *name;            /* NULL ends the table */
    writer *writers[VIEW_COUNT]; /* NULL for a view that it cannot show */
    bool for_people;
    bool has_keys;   /* so a field can stand only once */
    bool has_status; /* it says whether CUDA works, whatever the fields */
    bool one_host;
    bool is_polled; /* a reader takes its file for the present state, so none may stay stale */
};
extern const struct format formats[];

/* Returns NULL if no format has the name. */
const struct format *format_named(const char *name);

struct arch_style {
    const char *name; /* NULL ends the table */
    const char *prefix, *separator;
    const char *picture; /* of one target: M is the major number, and N the minor with its suffix */
    const char *older, *newest; /* take its place with +ptx, if not NULL */
    const char *plain_ptx;      /* of PTX alone */
    bool refuses_f;
};
extern const struct arch_style arch_styles[];

/* Returns what is wrong with the text, or NULL. */
const char *arch_choice_parse(const char *text, struct arch_choice *choice);

/* Returns notes on the targets of --arch that not every toolkit builds for. */
struct result *arch_notes(const struct output_context *output);

/* Steps through the lines of a flat format, from a zeroed cursor. NULL follows the last. */
struct row_cursor {
    size_t host, gpu;
};
const struct subject *next_row(const struct output_context *output, struct row_cursor *cursor);

#define FOR_EACH_ROW(row, output)                                                             \
    for (struct row_cursor cursor = {0}; !cursor.host && !cursor.gpu; cursor.host = SIZE_MAX) \
        for (const struct subject *row; (row = next_row(output, &cursor));)

bool has_gpu_fields(struct fields fields);

/* Writes a CSV cell, empty for NULL, and the comma or line end after it. */
void csv_cell(FILE *out, const char *text, bool is_number, bool is_last);

#endif
