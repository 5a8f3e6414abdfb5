#include "driver/tell.h"

#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "model/line.h"

static struct pen pen;
static int owner, subject;
static const char *last_call;

static struct pen *pen_on(int who)
{
    pen_move(&pen, who == THE_HOST ? RECORD_HOST : RECORD_GPU, (size_t)MAX(who, 0));
    return &pen;
}

void tell_start(int fd, int fault_owner)
{
    FILE *out = fdopen(fd, "w");

    if (!out || setvbuf(out, NULL, _IONBF, 0) != 0)
        _exit(EXIT_FAILURE);
    owner = fault_owner;
    subject = THE_HOST;
    pen_start(&pen, out, "worker", "0");
    pen_text(&pen, "cuprobe", VERSION);
    pen_lift(&pen);
}

void tell_about(int who)
{
    subject = who;
    last_call = NULL;
}

void tell_text(const char *key, const char *text)
{
    pen_text(pen_on(subject), key, text);
}

void tell_number(const char *key, int64_t number)
{
    pen_number(pen_on(subject), key, number);
}

void tell_attr(int id, int value)
{
    pen_attr(pen_on(subject), id, value);
}

void tell_call(const char *symbol)
{
    /* A write for each of 255 attributes would cost more than asking for them. */
    if (equal(symbol, last_call))
        return;
    last_call = symbol;
    pen_text(pen_on(owner), "call", symbol);
    if (subject != owner && subject != THE_HOST)
        pen_number(&pen, "call_gpu", subject);
    pen_lift(&pen);
}

void tell_error(int code)
{
    pen_number(pen_on(owner), "error", code);
    pen_lift(&pen);
}

void tell_fault(const char *key, const char *text)
{
    pen_text(pen_on(owner), key, text);
    tell_done();
}

void tell_wrong(const char *pattern, ...)
{
    char text[160];
    va_list args;

    va_start(args, pattern);
    vsnprintf(text, sizeof text, pattern, args);
    va_end(args);
    tell_fault("wrong", text);
}

void tell_done(void)
{
    pen_finish(&pen);
    _exit(EXIT_SUCCESS);
}
