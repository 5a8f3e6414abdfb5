/* The program's real readers and writers, working on memory: for the property tests and fuzzers. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "check/check.h"
#include "check/compare.h"
#include "check/vote.h"
#include "output/page.h"
#include "source/saved/saved.h"

/* Returns what saved_read does. */
static inline const char *read_bytes(const void *bytes, size_t size, struct fleet *fleet)
{
    static FILE *file;

    if (!file && (!(file = tmpfile()) || dup2(fileno(file), STDIN_FILENO) < 0))
        abort();
    if (pwrite(STDIN_FILENO, bytes, size, 0) != (ssize_t)size ||
        ftruncate(STDIN_FILENO, (off_t)size) != 0 || lseek(STDIN_FILENO, 0, SEEK_SET) != 0)
        abort();
    return saved_read((struct texts){(const char *[]){"-"}, 1}, NEVER, fleet);
}

static inline const char *render(writer *write_page, struct page page)
{
    char *text;
    size_t size;

    page.out = open_memstream(&text, &size);
    if (!page.out)
        abort();
    write_page(&page);
    fclose(page.out);

    const char *kept = copy(text, size);
    free(text);
    return kept;
}

#endif
