#include "source/saved/saved.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "model/line.h"
#include "model/problem.h"
#include "source/saved/input.h"
#include "source/saved/rejoin.h"
#include "source/saved/reports.h"
#include "source/saved/snapshots.h"

#define INSTEAD "; --from reads what cuprobe --snapshot or deviceQuery printed"

static bool is_csv_header(const char *line)
{
    size_t length = strspn(line, "abcdefghijklmnopqrstuvwxyz0123456789_,");

    return memchr(line, ',', length) && (!line[length] || is_space(line[length]));
}

/* Names what the file is instead, from its start. */
static const char *identify(const char *sample)
{
    const char *start = skip_spaces(sample);

    if (!*start)
        return "it is empty";
    if (*start == '{' || (*start == '[' && *skip_spaces(start + 1) == '{'))
        return "it is JSON, which holds answers and not the facts behind them" INSTEAD;
    if (is_csv_header(start))
        return "it is CSV, which holds answers and not the facts behind them" INSTEAD;
    if (starts_with(start, "CUPROBE_") || starts_with(start, "# HELP cuprobe_"))
        return "it is cuprobe's env or prometheus output" INSTEAD;
    if (strstr(start, "NVIDIA-SMI") || strstr(start, "NVSMI LOG"))
        return "it is nvidia-smi's output" INSTEAD;
    if (strstr(start, LINE_MAGIC "1") || find_any_case(start, "CUDA Device Query"))
        return "it is cut before its first GPU, or has lost its line breaks";
    return "it holds no snapshot and no deviceQuery report";
}

/* Returns what is wrong with the file, or NULL. */
static const char *read_file(struct input *input, struct snapshots *snapshots)
{
    struct intake *intake = snapshots->intake;
    struct reports reports = {.intake = intake};
    struct map unfinished = {0};
    bool has_snapshots = false;

    for (const char *line; !intake->refusal && (line = input_line(input));)
        if (snapshots_take(snapshots, rejoin(&unfinished, line)))
            has_snapshots = true;
        else
            reports_take(&reports, line);
    reports_finish(&reports, has_snapshots);

    if (input->error)
        return starts_with(input->sample, "\x1f\x8b") ? "it is compressed; pipe it through zcat"
                                                      : input->error;
    return has_snapshots || reports.runs || input->timed_out ? NULL : identify(input->sample);
}

static void sort_within_files(struct fleet *fleet)
{
    for (size_t first = 0, end = 0; first < fleet->count; first = end) {
        while (end < fleet->count && fleet->hosts[end]->origin == fleet->hosts[first]->origin)
            end++;
        qsort(fleet->hosts + first, end - first, sizeof(struct host *), host_order);
    }
}

const char *saved_read(struct texts paths, int64_t deadline, struct fleet *fleet)
{
    static struct input input;
    struct intake intake = {.fleet = fleet};
    struct snapshots snapshots = {.intake = &intake};

    input.timed_out = false;
    for (size_t i = 0; i < paths.count && !intake.refusal && !input.timed_out; i++) {
        bool is_stdin = equal(paths.at[i], "-");
        /* A FIFO without a writer would block in open, where no deadline applies. */
        int fd = is_stdin ? STDIN_FILENO : open(paths.at[i], O_RDONLY | O_NOCTTY | O_NONBLOCK);
        const char *error = fd < 0 ? strerror(errno) : NULL;

        intake.origin = is_stdin ? "stdin" : paths.at[i];
        if (fd >= 0) {
            input_start(&input, fd, deadline);
            error = read_file(&input, &snapshots);
        }
        if (fd >= 0 && !is_stdin)
            close(fd);
        if (error)
            problem_add(&fleet->problems,
                        (struct problem){.cause = "bad-input",
                                         .status = STATUS_USAGE,
                                         .message = format("%s: %s", intake.origin, error)});
    }
    if (input.timed_out)
        problem_add(
            &fleet->problems,
            (struct problem){.cause = "timeout",
                             .status = STATUS_HUNG,
                             .message = format("%s had not ended by the deadline", intake.origin),
                             .fix = "Raise --timeout, or give the launcher a timeout of its own."});
    if (!intake.refusal) {
        snapshots_finish(&snapshots);
        sort_within_files(fleet);
    }
    return intake.refusal;
}
