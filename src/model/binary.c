#include "model/binary.h"

#include <elf.h>

#include "base/str.h"

static const char *target_name(const struct target *target)
{
    static const char *const prefixes[] = {
        [CODE_CUBIN] = "sm", [CODE_PTX] = "compute", [CODE_LTO] = "lto"};
    const char suffix[] = {(char)target->suffix, '\0'};

    if (target->code == CODE_OTHER)
        return "other";
    return arena_printf("%s_%d%s", prefixes[target->code], capability_number(target->capability),
                        suffix);
}

struct strvec target_names(const struct binary *binary)
{
    struct strvec all = {0};

    for (enum code code = 0; code <= CODE_OTHER; code++) {
        struct strvec names = {0};

        for (size_t i = 0; i < binary->target_count; i++)
            if (binary->targets[i].code == code)
                strvec_push(&names, target_name(&binary->targets[i]));
        strvec_sort(names);
        for (size_t i = 0; i < names.count; i++)
            if (!i || !streq(names.at[i], names.at[i - 1]))
                strvec_push(&all, names.at[i]);
    }
    return all;
}

const char *processor_name(int machine)
{
    switch (machine) {
    case EM_X86_64:
        return "x86-64";
    case EM_AARCH64:
        return "Arm";
    case EM_PPC64:
        return "POWER";
    default:
        return "another kind of";
    }
}

struct strvec member_chain(const struct member *member)
{
    struct strvec chain = member->needed_by ? member_chain(member->needed_by) : (struct strvec){0};

    strvec_push(&chain, or_else(member->path, member->name));
    return chain;
}

const char *lacking_kernels(struct container_count count, const char *gpu)
{
    return arena_printf("%" PRId64 " of its %" PRId64 " groups of kernels %s no code for %s",
                        count.lacking, count.total, count.lacking == 1 ? "has" : "have", gpu);
}

struct fit *fit_of(const struct fits *fits, const struct program *program, size_t kind)
{
    return &fits->at[(size_t)(program - fits->binaries.at) * fits->kind_count + kind];
}

const char *unit_of(const struct program *program, const struct fit *fit)
{
    if (program->origin == NAMED || program->is_cpu_build)
        return program->members->path;
    if (program->package.folder)
        return program->package.folder;
    if (!fit->decider->file)
        return arena_printf("\n%s", fit->decider->name);
    return arena_printf("\n%p", (const void *)fit->decider->file);
}

int fit_rank(const struct fit *fit)
{
    return fit->is_minor ? 1 : 2 * (int)fit->runs;
}

bool tells_more(const struct fits *fits, size_t kind, const struct program *a,
                const struct program *b)
{
    const struct fit *of_a = fit_of(fits, a, kind), *of_b = fit_of(fits, b, kind);

    if (of_a->is_excused != of_b->is_excused)
        return of_b->is_excused;
    if (fit_rank(of_a) != fit_rank(of_b))
        return fit_rank(of_a) > fit_rank(of_b);
    if (of_a->weight != of_b->weight)
        return of_a->weight > of_b->weight;
    if (!a->package.name != !b->package.name)
        return a->package.name;
    /* A file that fails by its own code explains more than one that only needs it. */
    return of_a->decider == a->members && of_b->decider != b->members;
}
