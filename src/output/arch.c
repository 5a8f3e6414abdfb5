/* --arch: the fleet's compute capabilities, as each build system wants them. */
#include <stdlib.h>

#include "base/arena.h"
#include "base/str.h"
#include "model/card.h"
#include "output/output.h"

#define GENCODE "-gencode=arch=compute_MN,code="

/* CMake and Spack add PTX to every target unless they are told otherwise. */
const struct arch_style arch_styles[] = {
    {"cmake", "", ";", "MN", .older = "MN-real", .plain_ptx = "MN-virtual"},
    {"torch", "", ";", "M.N", .newest = "M.N+PTX", .plain_ptx = "M.N+PTX", .refuses_f = true},
    {"sm", "", " ", "sm_MN", .newest = "sm_MN compute_MN", .plain_ptx = "compute_MN"},
    {"nvcc", "", " ", GENCODE "sm_MN", .newest = GENCODE "sm_MN " GENCODE "compute_MN",
     .plain_ptx = GENCODE "compute_MN"},
    {"spack", "cuda_arch=", ",", "MN", .plain_ptx = "MN"},
    {0},
};

const char *arch_choice_parse(const char *text, struct arch_choice *choice)
{
    char **part = split(text, '+');
    struct strvec names = {0};

    for (choice->style = arch_styles; choice->style->name && !streq(choice->style->name, *part);
         choice->style++)
        strvec_push(&names, choice->style->name);
    if (!choice->style->name)
        return arena_printf("the styles are %s", strvec_join(names, ", "));
    while (*++part) {
        bool *option = streq(*part, "a")            ? &choice->a
                       : streq(*part, "f")          ? &choice->f
                       : streq_nocase(*part, "ptx") ? &choice->ptx
                                                    : NULL;

        if (!option)
            return "a style takes +a, +f and +ptx";
        *option = true;
    }
    return NULL;
}

static int capability_order(const void *a, const void *b)
{
    const struct capability *left = a, *right = b;

    return left->major != right->major ? ORDER(left->major, right->major)
                                       : ORDER(left->minor, right->minor);
}

static const char *target_text(const char *picture, struct capability capability,
                               const char *suffix)
{
    struct strbuf text = {0};

    for (; *picture; picture++)
        if (*picture == 'M')
            strbuf_printf(&text, "%d", capability.major);
        else if (*picture == 'N')
            strbuf_printf(&text, "%d%s", capability.minor, suffix);
        else
            strbuf_add(&text, picture, 1);
    return text.text;
}

static void add_targets(struct strvec *targets, struct arch_choice choice,
                        struct capability capability, bool is_newest)
{
    const struct arch_style *style = choice.style;
    const char *older = or_else(choice.ptx ? style->older : NULL, style->picture);
    const char *last =
        is_newest ? or_else(choice.ptx ? style->newest : NULL, style->picture) : older;
    bool a = choice.a && has_feature_of(capability, 9, 0) == 1,
         f = choice.f && has_feature_of(capability, 10, 0) == 1;

    if (a && f)
        strvec_push(targets, target_text(older, capability, "a"));
    /* A plain cubin runs on the later GPUs of its family too. */
    const char *suffix = f ? (style->refuses_f ? "" : "f") : a ? "a" : "";
    strvec_push(targets, target_text(last, capability, suffix));
    /* PTX with a suffix runs on no later major. */
    if (*suffix && choice.ptx && is_newest)
        strvec_push(targets, target_text(style->plain_ptx, capability, ""));
}

void write_arch(const struct output_context *output)
{
    struct capability *all = NULL;
    struct strvec targets = {0};
    size_t count = 0;

    FOR_EACH_ROW (row, output) {
        struct capability capability = subject_capability(row);

        if (!count || capability_order(&all[count - 1], &capability))
            PUSH(all, count) = capability;
    }
    if (count)
        qsort(all, count, sizeof *all, capability_order);
    for (size_t i = 0; i < count; i++)
        if (i + 1 == count || capability_order(&all[i], &all[i + 1]))
            add_targets(&targets, output->arch, all[i], i + 1 == count);
    fprintf(output->out, "%s%s\n", count ? output->arch.style->prefix : "",
            or_else(strvec_join(targets, output->arch.style->separator), ""));
}
