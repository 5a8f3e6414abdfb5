#include "output/stderr.h"

#include <stdio.h>
#include <string.h>

#include "base/hostlist.h"
#include "base/text.h"
#include "base/unicode.h"
#include "model/problem.h"

enum {
    HEADLINE = 199, /* with its newline, what a scheduler takes as a reason */
    HOSTS_IN_HEADLINE = 70,
    WIDTH = 100,
};

static void write_wrapped(const char *lead, const char *text)
{
    char **word = split(printable(format("%s%s", lead, text)), ' ');
    size_t column = 2 + display_width(*word);

    for (fprintf(stderr, "  %s", *word++); *word; word++) {
        bool fits = column + 1 + display_width(*word) <= WIDTH;

        fprintf(stderr, "%s%s", fits ? " " : "\n    ", *word);
        column = (fits ? column + 1 : 4) + display_width(*word);
    }
    fputc('\n', stderr);
}

static void write_complaint(const struct complaint *complaint, bool name_hosts, bool brief)
{
    const struct problem *problem = complaint->problem;
    const char *hosts = printable(name_hosts ? hostlist_fold(complaint->hosts) : "");
    const char *headline =
        printable(format("cuprobe: %s: %s%s%s", problem->cause, shorten(hosts, HOSTS_IN_HEADLINE),
                         *hosts ? ": " : "", problem->message));

    fprintf(stderr, "%s\n", shorten(headline, HEADLINE));
    if (strlen(headline) > HEADLINE && (!brief || problem->status == STATUS_USAGE))
        write_wrapped("in full: ", problem->message);
    if (brief)
        return;
    if (strlen(hosts) > HOSTS_IN_HEADLINE)
        write_wrapped("hosts: ", hosts);
    for (size_t i = 0; i < problem->evidence.count; i++)
        write_wrapped("", problem->evidence.at[i]);
    if (problem->fix)
        write_wrapped("fix: ", problem->fix);
}

void write_problems(const struct fleet *fleet, bool brief)
{
    for (const struct complaint *complaint = gather_complaints(fleet); complaint;
         complaint = complaint->next)
        write_complaint(complaint, fleet->count > 1, brief);
    for (size_t i = 0; i < fleet->notes.count; i++)
        fprintf(stderr, "cuprobe: note: %s\n", printable(fleet->notes.at[i]));
}

void write_progress(const struct gpu *gpu, size_t position, size_t count)
{
    fputs("\r\033[K", stderr);
    if (gpu)
        fprintf(stderr, "Testing GPU %d (%zu of %zu): %s", gpu->index, position + 1, count,
                printable(gpu->step));
    fflush(stderr);
}
