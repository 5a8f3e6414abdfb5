#include "fuzz.h"

static void fuzz(const char *text, size_t size)
{
    struct fleet fleet = {0};

    if (!read_bytes(text, size, &fleet))
        judge_and_write(&fleet);
}
