/* The steps of --can-run, from the code of one file up to the findings of the whole run. */
#ifndef CHECK_BINARIES_STEPS_H
#define CHECK_BINARIES_STEPS_H

#include "check/binaries/binaries.h"

/* A verdict, with all that is needed to word it. */
struct judged {
    const struct program *program;
    const struct gpu_kind *kind;
    const struct fit *fit;
};

/* kinds.c: the CUDA of the kind's driver, or UNKNOWN. */
enum { NEW_ENOUGH_DRIVER = 999000 };
int64_t driver_release(const struct gpu_kind *kind);

/* containers.c: the verdict on one file's GPU code, and the majors that its main
 * containers span. */
struct fit code_fit(const struct binary *binary, const struct gpu_kind *kind);
int main_span(const struct binary *binary);

/* program.c: the verdict on one member, and on a file with all that it needs. */
struct fit member_fit(const struct program *program, const struct member *member,
                      const struct gpu_kind *kind, const struct fit_options *options);
struct fit program_fit(const struct program *program, const struct gpu_kind *kind,
                       const struct fit_options *options);

/* Whether the member is cuFile or CUPTI, and its verdict would have been bad. */
bool is_overlooked(const struct program *program, const struct member *member,
                   const struct gpu_kind *kind);

/* The member's soname, or else the name of its file. */
const char *library_name(const struct member *member);
bool is_nvidias(const struct member *member);

/* variants.c: what builds of one thing share, as ops.so is for ops_sm90.so and ops_sm100a.so. */
struct stem {
    const char *text;
    bool is_variant; /* it is not the whole path */
};
struct stem stem_of(const struct member *file);

/* excuses.c: finds the files of folders that need not run. */
void excuse_files(struct fits *fits, size_t kind, const struct fit_options *options);

/* explain.c: the failure, without its fix, for a verdict that is unknown or worse. */
struct result *explain_fit(struct judged judged);
const char *why_unknown(struct judged judged);
const char *compiler_name(const struct binary *file); /* "NVRTC 12.4" */
const char *first_few(struct strvec names);           /* "a, b, c, d, e and 9 more" */
const char *gpu_name(const struct gpu_kind *kind);    /* "the T4" */

/* fixes.c: one fix for several verdicts of one kind of GPU. The first tells the most. */
const char *find_fix(const struct judged *all, size_t count);

/* findings.c: one result for each cause, however many files it is true of. */
struct result *gather_findings(const struct fits *fits, size_t kind);

/* arguments.c: the paths in which no GPU code was found. */
struct result *check_arguments(const struct fits *fits, bool is_strict);

#endif
