/* Not getopt_long: it takes abbreviations, which a flag added later would make ambiguous. */
#include "cli/options.h"

#include <string.h>

#include "base/die.h"
#include "base/str.h"
#include "base/suggest.h"
#include "base/unicode.h"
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

static _Noreturn void die_unknown_flag(const char *word)
{
    if (nvidia_smi_advice(word))
        die("%s is nvidia-smi's flag; %s", printable(word), nvidia_smi_advice(word));

    struct suggestions near = {.typed = word};

    for (enum flag flag = 0; flag < FLAG_COUNT; flag++)
        suggest(&near, flags[flag].name, flags[flag].name);
    die("unknown flag '%s'%s", printable(word),
        or_else(strlen(word) > 2 ? suggestions_text(&near) : NULL, "; see cuprobe --help"));
}

/* Records the flag. Its argument is the one attached, or else uses up the next word. */
static void give(struct options *options, enum flag flag, const char *attached, char ***rest)
{
    const char *kind = flags[flag].argument, *argument = attached, *next = **rest;
    bool optional = !kind || *kind == '[';

    if (attached && !kind)
        die("%s takes no argument", flags[flag].name);
    if (!attached && kind && kind[1] != '=' && next && !starts_with(next, "--") &&
        !((optional || takes_many(flag)) && is_flag(next)))
        argument = *(*rest)++;
    if (!optional && (!argument || !*argument))
        die("%s needs an argument: %s", flags[flag].name, kind);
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
        die_unknown_flag(name);
    give(options, flag, equals ? equals + 1 : NULL, rest);
}

static void parse_letters(struct options *options, const char *word, char ***rest)
{
    for (const char *at = word + 1; *at; at++) {
        enum flag flag = 0;

        while (flag < FLAG_COUNT && flags[flag].letter != *at)
            flag++;
        if (flag == FLAG_COUNT)
            die_unknown_flag(at == word + 1 && *at == 'i' && is_digit(at[1]) ? "-i" : word);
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
            if (!options.files)
                die("unexpected argument '%s'; a field follows -a, a file --from or --can-run, and "
                    "--memtest "
                    "and --health take theirs after =",
                    printable(word));
            strvec_push(options.files, word);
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
