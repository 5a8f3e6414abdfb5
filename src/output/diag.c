#include "output/diag.h"

#include <stdio.h>
#include <string.h>

#include "base/hostlist.h"
#include "base/unicode.h"

enum {
    HEADLINE = 199, /* with its newline, what a scheduler takes as a reason */
    HOSTS_IN_HEADLINE = 70,
    WIDTH = 100,
};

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

static void write_failure(const struct shared_result *shared, bool name_hosts, bool brief)
{
    const struct result *failure = shared->result;
    const char *hosts = printable(name_hosts ? hostlist_fold(shared->hosts) : "");
    const char *headline = printable(arena_printf(
        "cuprobe: %s%s: %s%s%s", failure->outcome == OUTCOME_WARNING ? "warning: " : "",
        failure->cause, shorten(hosts, HOSTS_IN_HEADLINE), *hosts ? ": " : "", failure->message));

    fprintf(stderr, "%s\n", shorten(headline, HEADLINE));
    if (strlen(headline) > HEADLINE && (!brief || failure->status == STATUS_USAGE))
        write_wrapped("in full: ", failure->message);
    if (brief)
        return;
    if (strlen(hosts) > HOSTS_IN_HEADLINE)
        write_wrapped("hosts: ", hosts);
    /* The evidence of a warning is that of its first host only. */
    for (size_t i = 0; i < failure->evidence.count &&
                       !(failure->outcome == OUTCOME_WARNING && shared->hosts.count > 1);
         i++)
        write_wrapped("", failure->evidence.at[i]);
    if (failure->fix)
        write_wrapped("fix: ", failure->fix);
}

void write_results(const struct verdicts *verdicts, bool brief)
{
    for (const struct shared_result *shared = group_results(verdicts); shared;
         shared = shared->next) {
        const struct result *result = shared->result;
        bool name_hosts = verdicts->count > 1 && shared->hosts.count;

        if (result->outcome != OUTCOME_NOTE)
            write_failure(shared, name_hosts, brief);
        else
            fprintf(stderr, "cuprobe: note: %s%s%s%s\n",
                    printable(name_hosts ? arena_printf("%s: ", hostlist_fold(shared->hosts)) : ""),
                    result->check ? arena_printf("%s: ", result->check) : "",
                    printable(result->subject ? arena_printf("%s: ", result->subject) : ""),
                    printable(result->message));
    }
}

void write_remarks(const char *kind, struct strvec texts)
{
    for (size_t i = 0; i < texts.count; i++)
        fprintf(stderr, "cuprobe: %s%s\n", kind, printable(texts.at[i]));
}

void write_progress(const struct gpu *gpu, size_t position, size_t count)
{
    fputs("\r\033[K", stderr);
    if (gpu)
        fprintf(stderr, "Testing GPU %d (%zu of %zu): %s", gpu->index, position + 1, count,
                printable(gpu->step));
    fflush(stderr);
}
