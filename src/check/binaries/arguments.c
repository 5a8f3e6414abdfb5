/* Finding no GPU code proves nothing: the code may be in a library that is opened at run time. */
#include "base/arena.h"
#include "base/str.h"
#include "check/binaries/steps.h"
#include "check/causes.h"

static bool has_gpu_code(const struct program *program)
{
    FOR_EACH_MEMBER (member, program) {
        const struct binary *file = member->file;

        if (file && (file->set_count || file->compiles || file->compiler))
            return true;
    }
    return false;
}

/* A program that fails has said more already, and one that is excused is as good as absent. */
static bool speaks_for_its_path(const struct fits *fits, const struct program *program)
{
    if (program->origin == ONLY_NEEDED)
        return false;
    for (size_t kind = 0; kind < fits->kind_count; kind++) {
        const struct fit *fit = fit_of(fits, program, kind);

        if (fit->fails || (!fit->is_excused && has_gpu_code(program)))
            return true;
    }
    return false;
}

static const char *say_no_code(const struct argument *argument)
{
    if (argument->kind == PATH_OF_INTERPRETER)
        return arena_printf("no GPU code was found in the environment of %s", argument->path);
    if (argument->kind == PATH_OF_FOLDER)
        return arena_printf("no GPU code was found under %s", argument->path);
    return arena_printf("no GPU code was found in %s, or in the libraries that it needs",
                        argument->path);
}

static const char *what_to_name(const struct argument *argument)
{
    if (argument->own_libraries)
        return arena_printf(
            "It may open its GPU code at run time. Name the folder of its libraries "
            "instead: %s",
            argument->own_libraries);
    if (argument->kind == PATH_OF_INTERPRETER)
        return "Check that a CUDA build of your package is installed there, or name the python of "
               "the environment that has it.";
    if (argument->kind == PATH_OF_FOLDER)
        return "Check that this is a CUDA build. Name the folder that has its libraries instead, "
               "or the python that runs it.";
    return "Check that this is a CUDA build. If it opens its GPU code at run time, name that "
           "library or its folder instead; for a Python program, name its python.";
}

/* The first is described, and the others are listed. */
static struct result *result_for(const struct argument *const *without_code, size_t count,
                                 bool fails)
{
    const char *message = say_no_code(without_code[0]);
    struct strvec others = {0};

    for (size_t i = 1; i < count; i++)
        strvec_push(&others, without_code[i]->path);
    if (others.count)
        message = arena_printf("%s; nor in %s", message, first_few(others));
    if (!fails)
        return result_new(OUTCOME_NOTE, "%s; --strict fails this", message);

    struct result *failure = failure_new(CAUSE_not_proved, message);
    failure->fix = what_to_name(without_code[0]);
    return failure;
}

/* Numba and Triton have no GPU code but their compilers, so those two show a use. */
static bool shows_use_of_gpus(const struct program *program)
{
    enum compiler compiler = program->members->file->compiler;

    return !is_nvidias(program->members) || compiler == COMPILER_NVVM || compiler == COMPILER_PTXAS;
}

/* pip leaves NVIDIA's libraries behind when a CUDA build is replaced by one for CPUs. */
static struct result *say_only_nvidias(const struct argument *argument, bool is_strict)
{
    const char *message = arena_printf(
        "the only GPU code in the environment of %s is in NVIDIA's libraries", argument->path);

    if (!is_strict)
        return result_new(OUTCOME_NOTE, "%s; --strict fails this", message);

    struct result *failure = failure_new(CAUSE_not_proved, message);
    failure->fix = what_to_name(argument);
    return failure;
}

/* What was found under one path. */
struct found {
    bool has_code, uses_gpus;
};

static const struct found *find_code(const struct fits *fits)
{
    struct found *all = NEW(struct found, fits->binaries.argument_count);

    FOR_EACH_PROGRAM (program, fits) {
        struct found *found = &all[program->argument - fits->binaries.arguments];

        if (!speaks_for_its_path(fits, program))
            continue;
        found->has_code = true;
        found->uses_gpus |= shows_use_of_gpus(program);
    }
    return all;
}

struct result *check_arguments(const struct fits *fits, bool is_strict)
{
    const struct binaries *binaries = &fits->binaries;
    const struct found *found = find_code(fits);
    const struct argument **without_code = NULL;
    struct result *results = NULL;
    size_t count = 0, ignored = 0;

    if (binaries->timed_out)
        return NULL;
    for (size_t i = 0; i < binaries->argument_count; i++) {
        const struct argument *argument = &binaries->arguments[i];

        if (argument->has_bad_files)
            continue;
        if (argument->is_ignored)
            ignored++;
        else if (!found[i].has_code)
            PUSH(without_code, count) = argument;
        else if (argument->kind == PATH_OF_INTERPRETER && !found[i].uses_gpus)
            results_add(&results, say_only_nvidias(argument, is_strict));
    }
    if (ignored == binaries->argument_count)
        return failure_new(CAUSE_all_ignored, "--ignore leaves out every path");
    if (count) {
        bool saw_nothing = count + ignored == binaries->argument_count;

        results_add(&results, result_for(without_code, count, is_strict || saw_nothing));
    }
    return results;
}
