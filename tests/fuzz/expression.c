#include "fuzz.h"

static void fuzz(const char *text, size_t size)
{
    struct requirement requirement;

    if (strlen(text) < size || requirement_parse(text, &requirement))
        return;

    struct fleet fleet = sample_fleet();
    check_fleet(&fleet,
                &(struct checks){.fails_on = FAILS_ON_CUDA, .requirements = {&requirement, 1}});
}
