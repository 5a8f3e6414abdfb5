/*
 * The line that carries a snapshot, through the pipe from a worker and in saved files:
 *
 *     cuprobe/1 HOST RUN NUMBER RECORD KEY=VALUE...;
 *
 * The number exposes lost and repeated lines, and the semicolon a line that was cut. The manual has
 * the whole format. A pen writes such lines without allocating, so the worker uses it too.
 */
#ifndef MODEL_LINE_H
#define MODEL_LINE_H

#include <stdio.h>

#include "base/base.h"

#define LINE_MAGIC "cuprobe/"

enum {
    LINE_VERSION = 1,
    MAX_LINE = 512, /* with its newline */
    MAX_HEAD_NAME = 64,
    MAX_RUN = 32,
    MAX_VALUE = 16384,
};

enum record { RECORD_HOST, RECORD_GPU, RECORD_CARD, RECORD_NODE, RECORD_END, RECORD_KINDS };
extern const char *const record_names[RECORD_KINDS];

struct pen {
    FILE *out;
    enum record record;
    size_t index, lines;
    size_t head, length; /* of the part that every line repeats, and of the line so far */
    char line[MAX_LINE];
};

void pen_start(struct pen *pen, FILE *out, const char *host, const char *run);

/* Chooses the record that the next facts belong to. */
void pen_move(struct pen *pen, enum record record, size_t index);

/* These write nothing for a fact that is unobserved. */
void pen_text(struct pen *pen, const char *key, const char *text);
void pen_number(struct pen *pen, const char *key, int64_t number);
void pen_attr(struct pen *pen, int id, int64_t value);

/* Ends the present line, if there is one. */
void pen_lift(struct pen *pen);

/* Writes the closing line. */
void pen_finish(struct pen *pen);

#endif
