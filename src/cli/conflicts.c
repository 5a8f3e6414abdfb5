#include "base/die.h"
#include "base/str.h"
#include "base/unicode.h"
#include "cli/plan.h"

#define FLAGS(...) ((const enum flag[]){__VA_ARGS__, FLAG_COUNT})
#define FORMATS FLAG_FORMAT, FLAG_JSON
#define VIEWS_BUT_ATTR \
    FLAG_SUMMARY, FLAG_ALL, FLAG_ARCH, FLAG_SNAPSHOT, FLAG_COMPARE, FLAG_CAN_RUN, FLAG_DIFF
#define VIEWS FLAGS(FLAG_ATTR, VIEWS_BUT_ATTR)
#define CHOOSE "both choose what to print"

static const enum flag gpu_tests[] = {FLAG_HEALTH,
#define STAGE(id, ...) FLAG_##id,
#include "model/stages.def"
                                      FLAG_COUNT};

static const struct conflict {
    enum flag flag;
    const enum flag *excludes, *unless; /* each ends with FLAG_COUNT */
    const char *why;
} conflicts[] = {
    {FLAG_SUMMARY, VIEWS, NULL, CHOOSE},
    {FLAG_ARCH, VIEWS, NULL, CHOOSE},
    {FLAG_CAN_RUN, VIEWS, NULL, CHOOSE},
    {FLAG_CAN_RUN, gpu_tests, NULL, CHOOSE},
    {FLAG_SNAPSHOT, VIEWS, NULL, CHOOSE},
    {FLAG_DIFF, FLAGS(VIEWS_BUT_ATTR), NULL, CHOOSE},
    {FLAG_DIFF, FLAGS(FLAG_DEVICE), NULL, "a GPU that is left out would count as lost"},
    {FLAG_ALL, FLAGS(FLAG_ATTR), FLAGS(FLAG_COMPARE), CHOOSE},
    {FLAG_ARCH, FLAGS(FORMATS), NULL, "the style already sets the format"},
    {FLAG_SNAPSHOT, FLAGS(FORMATS), NULL,
     "a snapshot has one format; read it back with --from for another"},
    {FLAG_SNAPSHOT, FLAGS(FLAG_DEVICE), gpu_tests,
     "a snapshot holds every GPU; use -d when you read it with --from"},
    {FLAG_CARDS, FLAGS(FLAG_SNAPSHOT), NULL, "a snapshot holds the cards as well"},
    {FLAG_CARDS, FLAGS(FLAG_LIBCUDA), NULL, "it does not use CUDA"},
    {FLAG_CARDS, gpu_tests, NULL, "it does not use CUDA"},
    {FLAG_FOR, FLAGS(FLAG_FROM, FLAG_CARDS, FLAG_DEVICE, FLAG_REQUIRE, FLAG_LIBCUDA), NULL,
     "it describes the host, so no machine or snapshot is read"},
    {FLAG_FROM, FLAGS(FLAG_LIBCUDA, FLAG_SYSROOT), NULL,
     "saved hosts are read instead of this machine"},
};

static const enum flag *const with_list =
    FLAGS(FLAG_LIST, FORMATS, FLAG_OUTPUT, FLAG_QUIET, FLAG_TIMEOUT, FLAG_LIBCUDA, FLAG_SYSROOT,
          FLAG_HOSTNAME);

/* The first flag of each row needs one of the others. */
static const enum flag *const companions[] = {
    FLAGS(FLAG_IGNORE, FLAG_COMPARE, FLAG_DIFF, FLAG_CAN_RUN), FLAGS(FLAG_HOSTS, FLAG_FROM),
    FLAGS(FLAG_FOR, FLAG_CAN_RUN), FLAGS(FLAG_STRICT, FLAG_CAN_RUN)};

static const enum flag *const single = FLAGS(
    FLAG_SINCE, FLAG_SMTEST, FLAG_MEMTEST, FLAG_BURN, FLAG_HEALTH, FLAG_LIST, FLAG_ARCH,
    FLAG_FORMAT, FLAG_OUTPUT, FLAG_HOSTNAME, FLAG_TIMEOUT, FLAG_LIBCUDA, FLAG_SYSROOT, FLAG_DIFF);

static bool is_among(enum flag flag, const enum flag *list)
{
    while (*list != FLAG_COUNT && *list != flag)
        list++;
    return *list == flag;
}

static bool has_any(const struct options *options, const enum flag *list)
{
    while (list && *list != FLAG_COUNT && !options->given[*list].count)
        list++;
    return list && *list != FLAG_COUNT;
}

static void check_flag(const struct options *options, enum flag flag)
{
    struct strvec values = options->given[flag];

    if (options->given[FLAG_LIST].count && !is_among(flag, with_list))
        die("--list conflicts with %s: the list is of fields, not of GPUs", flag_name(flag));
    for (const struct conflict *rule = conflicts; rule < conflicts + COUNT(conflicts); rule++)
        if (options->given[rule->flag].count && flag != rule->flag &&
            is_among(flag, rule->excludes) && !has_any(options, rule->unless))
            die("%s conflicts with %s: %s", flag_name(rule->flag), flag_name(flag), rule->why);

    for (size_t i = 0; i < COUNT(companions); i++) {
        struct strvec names = {0};

        if (flag != *companions[i] || has_any(options, companions[i] + 1))
            continue;
        for (const enum flag *other = companions[i] + 1; *other != FLAG_COUNT; other++)
            strvec_push(&names, flag_name(*other));
        die("%s works only with %s", flag_name(flag), strvec_join(names, " or "));
    }

    for (size_t i = 1; i < values.count && is_among(flag, single); i++)
        if (!streq(values.at[i], values.at[0]))
            die("%s is given as both '%s' and '%s'", flag_name(flag), printable(values.at[0]),
                printable(values.at[i]));
    if (flag == FLAG_FORMAT && options->given[FLAG_JSON].count && !streq(values.at[0], "json"))
        die("--json conflicts with --format %s", printable(values.at[0]));
}

void check_conflicts(const struct options *options)
{
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++)
        if (options->given[flag].count)
            check_flag(options, flag);
}
