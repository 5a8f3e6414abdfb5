#include "output/diag.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hostlist.h"
#include "base/map.h"
#include "base/unicode.h"

enum {
    HEADLINE = 199, /* with its newline, what a scheduler takes as a reason */
    HOSTS_IN_HEADLINE = 70,
    WIDTH = 100,
    FEW_NOTES = 6,
};

bool stderr_joins_stdout(void)
{
    struct stat out, err;

    if (isatty(STDOUT_FILENO) && isatty(STDERR_FILENO))
        return true;
    if (fstat(STDOUT_FILENO, &out) != 0 || fstat(STDERR_FILENO, &err) != 0)
        return false;
    return out.st_dev == err.st_dev && out.st_ino == err.st_ino;
}

static void write_wrapped(const char *lead, const char *text)
{
    char **word = split(printable(arena_printf("%s%s", lead, text)), ' ');
    size_t column = 2 + display_width(*word);

    for (fprintf(stderr, "  %s", *word++); *word; word++) {
        bool fits = column + 1 + display_width(*word) <= WIDTH;

        fprintf(stderr, "%s%s", fits ? " " : "\n    ", *word);
        column = (fits ? column + 1 : 4) + display_width(*word);
    }
    fputc('\n', stderr);
}

/* A command stays on one line, so that it can be pasted. */
static void write_fix(const char *fix)
{
    char **line = split(fix, '\n');

    for (write_wrapped("fix: ", *line++); *line; line++)
        fprintf(stderr, "    %s%s\n", **line == ' ' ? " " : "", printable(*line));
}

static void write_failure(const struct shared_result *shared, bool name_hosts, enum detail detail)
{
    bool brief = detail == DETAIL_HEADLINES;
    const struct result *failure = shared->result;
    const char *hosts = printable(name_hosts ? hostlist_fold(shared->hosts) : "");
    const char *headline = printable(
        arena_printf("cuprobe: %s%s: %s%s%s",
                     failure->outcome == OUTCOME_WARNING ? "warning: " : "", cause_name(failure),
                     shorten(hosts, HOSTS_IN_HEADLINE), *hosts ? ": " : "", failure->message));

    fprintf(stderr, "%s\n", shorten(headline, HEADLINE));
    if (strlen(headline) > HEADLINE && (!brief || failure->status == STATUS_USAGE))
        write_wrapped("in full: ", failure->message);
    if (brief)
        return;
    if (strlen(hosts) > HOSTS_IN_HEADLINE)
        write_wrapped("hosts: ", hosts);
    /* The evidence of a warning is that of its first host only. */
    for (size_t i = 0; i < failure->evidence.count && detail != DETAIL_FIXES &&
                       !(failure->outcome == OUTCOME_WARNING && shared->hosts.count > 1);
         i++)
        write_wrapped("", failure->evidence.at[i]);
    if (failure->fix)
        write_fix(failure->fix);
}

static void write_note(const struct shared_result *shared, bool name_hosts)
{
    const struct result *note = shared->result;
    struct strvec parts = {0};

    if (name_hosts)
        strvec_push(&parts, hostlist_fold(shared->hosts));
    if (note->check)
        strvec_push(&parts, note->check);
    if (note->subject)
        strvec_push(&parts, shared->has_other_subjects
                                ? arena_printf("%s and others", note->subject)
                                : note->subject);
    strvec_push(&parts, note->message);
    fprintf(stderr, "cuprobe: note: %s\n", printable(strvec_join(parts, ": ")));
}

void write_results(const struct verdicts *verdicts, enum detail detail)
{
    struct map shown = {0};
    size_t notes = 0;

    for (const struct shared_result *shared = group_results(verdicts); shared;
         shared = shared->next) {
        const struct result *result = shared->result;
        bool name_hosts = verdicts->count > 1 && shared->hosts.count;

        if (result->outcome != OUTCOME_NOTE) {
            const char *kind =
                arena_printf("%d %d %s", result->outcome, result->action, cause_name(result));
            void **first = map_slot(&shown, kind, strlen(kind));

            if (!*first || detail != DETAIL_FIXES || !name_hosts)
                write_failure(shared, name_hosts, detail);
            *first = &shown;
        } else if ((detail != DETAIL_NO_HOST_NOTES || !shared->hosts.count) &&
                   (detail != DETAIL_FIXES || notes++ < FEW_NOTES)) {
            write_note(shared, name_hosts);
        }
    }
    if (notes > FEW_NOTES)
        fprintf(stderr, "cuprobe: note: and %zu more; --json has them all\n", notes - FEW_NOTES);
}

void write_remark(const char *kind, const char *text)
{
    fprintf(stderr, "cuprobe: %s%s\n", kind, printable(text));
}

void write_remarks(const char *kind, struct strvec texts)
{
    for (size_t i = 0; i < texts.count; i++)
        write_remark(kind, texts.at[i]);
}

void write_progress(const char *text)
{
    /* A line that wrapped could not be wiped. */
    fprintf(stderr, "\r\033[K%s", text ? shorten(text, 79) : "");
    fflush(stderr);
}
