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

struct strvec member_chain(const struct member *member)
{
    struct strvec chain = member->needed_by ? member_chain(member->needed_by) : (struct strvec){0};

    strvec_push(&chain, or_else(member->path, member->name));
    return chain;
}

bool is_cuda_library(const char *name)
{
    static const char *const starts[] = {"libcudart",   "libcublas",   "libcufft", "libcurand",
                                         "libcusolver", "libcusparse", "libnvrtc", "libnvJitLink",
                                         "libcudnn",    "libnccl"};

    for (size_t i = 0; i < COUNT(starts); i++)
        if (starts_with(base_name(name), starts[i]))
            return true;
    return false;
}

const char *program_folder(const struct program *program)
{
    return program->package ? program->package : folder_of(program->members->path);
}
