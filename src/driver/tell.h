/* The worker's side of the pipe to the front: facts, as snapshot lines. */
#ifndef DRIVER_TELL_H
#define DRIVER_TELL_H

#include "base/base.h"

enum { THE_HOST = -1 };

/* Sends the handshake. A fault will belong to the owner: THE_HOST, or the GPU under test. */
void tell_start(int fd, int fault_owner);

/* Chooses whom the next facts and calls concern: THE_HOST, or a GPU. */
void tell_about(int who);

void tell_text(const char *key, const char *text);
void tell_number(const char *key, int64_t number);
void tell_attr(int id, int value);

/* Sends all that is known so far, and the name of the call that comes next. */
void tell_call(const char *symbol);
void tell_error(int code);

/* These send the closing line and exit, without running handlers that the driver has left. */
_Noreturn void tell_fault(const char *key, const char *text);
_Noreturn void tell_wrong(const char *pattern, ...) PRINTF_LIKE(1);
_Noreturn void tell_done(void);

#endif
