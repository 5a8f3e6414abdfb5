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

struct result *check_arguments(const struct fits *fits, bool is_strict)
{
    const struct binaries *binaries = &fits->binaries;
    bool *has_code = NEW(bool, binaries->argument_count);
    const struct argument **without_code = NULL;
    size_t count = 0;

    if (binaries->timed_out)
        return NULL;
    FOR_EACH_PROGRAM (program, fits)
        if (speaks_for_its_path(fits, program))
            has_code[program->argument - binaries->arguments] = true;
    for (size_t i = 0; i < binaries->argument_count; i++)
        if (!has_code[i] && !binaries->arguments[i].has_bad_files)
            PUSH(without_code, count) = &binaries->arguments[i];
    if (!count)
        return NULL;
    return result_for(without_code, count, is_strict || count == binaries->argument_count);
}
