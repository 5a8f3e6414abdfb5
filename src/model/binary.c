#include "model/binary.h"

#include "base/str.h"

struct strvec target_names(const struct binary *binary)
{
    static const char *const prefixes[] = {"sm", "compute", "lto", "other"};
    struct strvec all = {0};

    for (enum code code = 0; code <= CODE_OTHER; code++) {
        struct strvec names = {0};

        for (const struct target *target = binary->targets;
             target < binary->targets + binary->target_count; target++)
            if (target->code == code)
                strvec_push(&names, code == CODE_OTHER
                                        ? prefixes[code]
                                        : arena_printf("%s_%d%.1s", prefixes[code],
                                                       capability_number(target->capability),
                                                       &(char){(char)target->suffix}));
        strvec_sort(names);
        for (size_t i = 0; i < names.count; i++)
            if (!i || !streq(names.at[i], names.at[i - 1]))
                strvec_push(&all, names.at[i]);
    }
    return all;
}
