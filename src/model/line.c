#include "model/line.h"

#include <string.h>

#include "base/text.h"

/* Leaves room for the semicolon and the newline. */
enum { FULL = MAX_LINE - 2, LONGEST_ESCAPE = 3 };

const char *const record_names[RECORD_KINDS] = {"host", "gpu", "card", "node", "end"};

/* Spells a byte as a web form does, so that no value holds a space, a semicolon or a control. */
static size_t encode(char byte, char out[static LONGEST_ESCAPE])
{
    if (byte == ' ' || is_alnum(byte) || strchr("._-/:,()", byte)) {
        out[0] = (char)(byte == ' ' ? '+' : byte);
        return 1;
    }
    out[0] = '%';
    out[1] = "0123456789ABCDEF"[(unsigned char)byte >> 4];
    out[2] = "0123456789ABCDEF"[byte & 15];
    return LONGEST_ESCAPE;
}

static size_t encoded_length(const char *text, size_t length)
{
    char scratch[LONGEST_ESCAPE];
    size_t sum = 0;

    for (size_t i = 0; i < length; i++)
        sum += encode(text[i], scratch);
    return sum;
}

static void put(struct pen *pen, const char *text)
{
    size_t length = strlen(text);

    memcpy(pen->line + pen->length, text, length);
    pen->length += length;
}

void pen_start(struct pen *pen, FILE *out, const char *host, const char *run)
{
    *pen = (struct pen){.out = out};
    pen->length = (size_t)snprintf(pen->line, sizeof pen->line, LINE_MAGIC "%d ", LINE_VERSION);
    for (size_t i = 0; host[i] && i < MAX_HEAD_NAME; i++)
        pen->length += encode(host[i], pen->line + pen->length);
    put(pen, " ");
    put(pen, run);
    pen->head = pen->length;
}

static void open_line(struct pen *pen)
{
    bool indexed = pen->record != RECORD_HOST && pen->record != RECORD_END;

    if (pen->length > pen->head)
        return;
    pen->length += (size_t)snprintf(pen->line + pen->head, sizeof pen->line - pen->head,
                                    indexed ? " %zu %s%zu" : " %zu %s", ++pen->lines,
                                    record_names[pen->record], pen->index);
}

void pen_lift(struct pen *pen)
{
    if (pen->length == pen->head)
        return;
    put(pen, ";\n");
    fwrite(pen->line, 1, pen->length, pen->out);
    pen->length = pen->head;
}

void pen_move(struct pen *pen, enum record record, size_t index)
{
    if (record != pen->record || index != pen->index)
        pen_lift(pen);
    pen->record = record;
    pen->index = index;
}

void pen_text(struct pen *pen, const char *key, const char *text)
{
    if (!text)
        return;

    size_t length = strnlen(text, MAX_VALUE), done = 0;
    if (pen->length + strlen(" =") + strlen(key) + encoded_length(text, length) > FULL)
        pen_lift(pen);
    for (;;) {
        char bytes[LONGEST_ESCAPE];

        open_line(pen);
        put(pen, " ");
        put(pen, key);
        if (done) {
            put(pen, "@");
            put(pen, integer_text((int64_t)done, &(struct digits){0}));
        }
        put(pen, "=");
        for (size_t size; done < length && pen->length + (size = encode(text[done], bytes)) <= FULL;
             done++) {
            memcpy(pen->line + pen->length, bytes, size);
            pen->length += size;
        }
        if (done == length)
            return;
        pen_lift(pen);
    }
}

void pen_number(struct pen *pen, const char *key, int64_t number)
{
    if (number != UNKNOWN)
        pen_text(pen, key, integer_text(number, &(struct digits){0}));
}

void pen_attr(struct pen *pen, int id, int64_t value)
{
    pen_number(pen, integer_text(id, &(struct digits){0}), value);
}

void pen_finish(struct pen *pen)
{
    pen_move(pen, RECORD_END, 0);
    open_line(pen);
    pen_lift(pen);
}
