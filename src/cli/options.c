/* Not getopt_long: it takes abbreviations, which a flag added later would make ambiguous. */
#include "cli/options.h"

#include <string.h>

#include "base/str.h"
#include "base/suggest.h"
#include "fields/nvidia_smi.h"

static const struct flag_row {
    char letter;
    const char *name, *argument, *help;
} flags[FLAG_COUNT] = {
#define FLAG(id, letter, name, argument, help) {letter, "--" name, argument, help},
#include "cli/flags.def"
};

const char *flag_name(enum flag flag)
{
    return flags[flag].name;
}

static bool is_flag(const char *word)
{
    return word[0] == '-' && word[1];
}

static bool takes_many(enum flag flag)
{
    return flags[flag].argument && strstr(flags[flag].argument, "...");
}

static void refuse(struct options *options, const char *error)
{
    options->error = or_else(options->error, error);
}

static const char *unknown_flag(const char *word)
{
    if (nvidia_smi_advice(word))
        return arena_printf("%s is nvidia-smi's flag; %s", word, nvidia_smi_advice(word));

    struct suggestions near = {.typed = word};
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++)
        suggest(&near, flags[flag].name, flags[flag].name);
    return arena_printf(
        "unknown flag '%s'%s", word,
        or_else(strlen(word) > 2 ? suggestions_text(&near) : NULL, "; see cuprobe --help"));
}

/* Records the flag. Its argument is the one attached, or else uses up the next word. */
static void give(struct options *options, enum flag flag, const char *attached, char ***rest)
{
    const char *kind = flags[flag].argument, *argument = attached, *next = **rest;
    bool optional = !kind || *kind == '[';

    if (attached && !kind)
        refuse(options, arena_printf("%s takes no argument", flags[flag].name));
    if (!attached && kind && kind[1] != '=' && next && !starts_with(next, "--") &&
        !((optional || takes_many(flag)) && is_flag(next)))
        argument = *(*rest)++;
    if (!optional && (!argument || !*argument))
        refuse(options, arena_printf("%s needs an argument: %s", flags[flag].name, kind));
    else
        strvec_push(&options->given[flag], or_else(argument, ""));
    if (takes_many(flag))
        options->files = &options->given[flag];
}

static void parse_long(struct options *options, const char *word, char ***rest)
{
    const char *equals = strchr(word, '='),
               *name = equals ? arena_strndup(word, (size_t)(equals - word)) : word;
    enum flag flag = 0;

    while (flag < FLAG_COUNT && !streq(flags[flag].name, name))
        flag++;
    if (flag == FLAG_COUNT)
        refuse(options, unknown_flag(name));
    else
        give(options, flag, equals ? equals + 1 : NULL, rest);
}

static void parse_letters(struct options *options, const char *word, char ***rest)
{
    for (const char *at = word + 1; *at; at++) {
        enum flag flag = 0;

        while (flag < FLAG_COUNT && flags[flag].letter != *at)
            flag++;
        if (flag == FLAG_COUNT) {
            refuse(options,
                   unknown_flag(at == word + 1 && *at == 'i' && is_digit(at[1]) ? "-i" : word));
            return;
        }
        give(options, flag, flags[flag].argument && at[1] ? at + 1 : NULL, rest);
        if (flags[flag].argument)
            return;
    }
}

struct options options_parse(char **arguments)
{
    struct options options = {0};
    bool only_files = false;

    while (*arguments) {
        const char *word = *arguments++;

        if (only_files || !is_flag(word)) {
            if (options.files)
                strvec_push(options.files, word);
            else
                refuse(
                    &options,
                    arena_printf(
                        "unexpected argument '%s'; put -a before a field, and --from or --can-run "
                        "before a file. --health, --smtest and --memtest take theirs after =",
                        word));
        } else if (streq(word, "--")) {
            only_files = true;
        } else if (!streq(word, "-noprompt") && !streq(word, "--noprompt")) {
            (word[1] == '-' ? parse_long : parse_letters)(&options, word, &arguments);
        }
    }
    options.files = NULL;
    return options;
}

static void write_flag(FILE *out, const struct flag_row *flag)
{
    const char *argument = or_else(flag->argument, "");
    const char *names =
        arena_printf("%s %s%s%s", flag->letter ? arena_printf("-%c,", flag->letter) : "   ",
                     flag->name, starts_with(argument, "[=") ? "" : " ", argument);

    fprintf(out, "  %-23s%s\n", names, flag->help);
}

void write_help(const struct output_context *output)
{
    FILE *out = output->out;

    fputs("cuprobe                             the deviceQuery report, or why CUDA fails\n"
          "cuprobe -a multiprocessor_count     one value, for a script\n"
          "cuprobe -r 'total_memory>=75GiB'    a requirement, as an exit status\n"
          "pdsh -w 'gpu[01-64]' cuprobe --snapshot | cuprobe --from - --compare\n",
          out);
#define HEADING(text) fputs("\n" text ":\n", out);
#define FLAG(id, ...) write_flag(out, &flags[FLAG_##id]);
#include "cli/flags.def"
    fputs("\nFORMAT:", out);
    for (const struct format *row = formats; row->name; row++)
        fprintf(out, " %s", row->name);
    fputs("\nSTYLE: ", out);
    for (const struct arch_style *row = arch_styles; row->name; row++)
        fprintf(out, " %s", row->name);
    fputs("\nExit: 1 check failed, 2 usage, 3 no libcuda, 4 no GPU, 5 driver failed,\n"
          "      6 hung or crashed, 7 field unavailable, 8 GPU busy. See man cuprobe.\n",
          out);
}
