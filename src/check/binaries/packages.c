/* A folder often holds builds for several GPUs or CUDAs, and libraries that only some GPUs use. */
#include "base/arena.h"
#include "base/map.h"
#include "base/str.h"
#include "check/binaries/fit.h"

/* An architecture, as in _sm90a; or a CUDA, as in _cuda124, -cu12 and cuda_v12. */
static bool skip_variant(const char **at, const char *start)
{
    const char *rest = *at + (**at == '_' || **at == '-' || **at == '.');
    bool is_word = rest == start || !is_letter(rest[-1]);
    bool is_architecture = skip_prefix_nocase(&rest, "sm") || skip_prefix_nocase(&rest, "compute");
    int64_t number;

    if (!is_architecture && !skip_prefix_nocase(&rest, "cuda") &&
        !(is_word && skip_prefix_nocase(&rest, "cu")))
        return false;
    rest += *rest == '_' || (*rest == '-' && !is_architecture);
    rest += *rest == 'v' && !is_architecture;
    if (!parse_digits(&rest, 10, &number) || number < (is_architecture ? 20 : 8))
        return false;
    while (!is_architecture && (*rest == '.' || *rest == '_') && is_digit(rest[1]))
        rest += 1 + strspn(rest + 1, "0123456789");
    *at = rest + (*rest && strchr(is_architecture ? "af" : "x", *rest) && !is_letter(rest[1]));
    return true;
}

/* What builds of one thing share: ops.so for both ops_sm90.so and ops_sm100a.so. */
static const char *stem_of(const struct program *program, bool *is_variant)
{
    const char *path = program->members->path;
    char *kept = NEW(char, strlen(path) + 1), *end = kept;

    *is_variant = false;
    for (const char *at = path; *at;)
        if (skip_variant(&at, path))
            *is_variant = true;
        else
            *end++ = *at++;

    /* Each CUDA's folder has that CUDA's version of a library. */
    char *version = strstr(base_name(kept), ".so.");
    if (version && *is_variant && is_version(version + strlen(".so.")))
        version[strlen(".so")] = '\0';
    return arena_printf("%s\n%s", or_else(program->package, ""), kept);
}

static bool runs(const struct fit *fit)
{
    return !fit->failure && fit->runs > RUNS_NO_CODE && fit->runs < RUNS_UNKNOWN;
}

static bool needs_file(const struct program *program, const struct binary *file)
{
    for (size_t i = 1; i < program->count; i++)
        if (program->members[i].file == file)
            return true;
    return false;
}

static struct fit *fit_of(const struct fits *fits, const struct program *program, size_t kind)
{
    return &fits->at[(size_t)(program - fits->binaries.at) * fits->kind_count + kind];
}

/* A library for few GPUs is optional beside one for more, unless that is just one that it needs. */
static const char *find_wider(const struct fits *fits, const struct program *program, size_t kind)
{
    const struct fit *fit = fit_of(fits, program, kind);

    if (!program->package || fit->obstacle != NO_KERNEL || fit->decider != program->members)
        return NULL;
    for (const struct program *other = fits->binaries.at;
         other < fits->binaries.at + fits->binaries.count; other++)
        if (streq(other->package, program->package) && runs(fit_of(fits, other, kind)) &&
            main_span(other->members->file) > main_span(program->members->file) &&
            !needs_file(program, other->members->file))
            return other->members->path;
    return NULL;
}

void excuse_files(struct fits *fits, size_t kind)
{
    const struct program *first = fits->binaries.at, *end = first + fits->binaries.count;
    struct map running = {0}, needed = {0};
    bool is_variant;

    for (const struct program *program = first; program < end; program++)
        if (program->origin == IN_FOLDER && runs(fit_of(fits, program, kind))) {
            const char *stem = stem_of(program, &is_variant);

            *map_slot(&running, stem, strlen(stem)) = CLONE(program->members->path);
        }

    for (const struct program *program = first; program < end; program++) {
        struct fit *fit = fit_of(fits, program, kind);

        if (program->origin == IN_FOLDER && fit->failure) {
            const char *stem = stem_of(program, &is_variant),
                       **sibling = map_get(&running, stem, strlen(stem));

            fit->replaced_by = sibling && is_variant ? *sibling : find_wider(fits, program, kind);
        }
        for (size_t i = 1; i < program->count && !fit->replaced_by; i++)
            *map_slot(&needed, &program->members[i].file, sizeof program->members[i].file) =
                &needed;
    }
    for (const struct program *program = first; program < end; program++)
        if (map_get(&needed, &program->members->file, sizeof program->members->file))
            fit_of(fits, program, kind)->replaced_by = NULL;
}
