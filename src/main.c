/* Data flows one way: a source fills the fleet, the checks judge it, and one writer prints it. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/message.h"
#include "base/text.h"
#include "base/unicode.h"
#include "cli/plan.h"
#include "model/fault.h"
#include "output/sink.h"
#include "output/stderr.h"
#include "source/live/process.h"
#include "source/saved/saved.h"

static void prepare_process(void)
{
    static char stderr_buffer[BUFSIZ];

    /* Else the next file opened would become a closed stdout. Writing to this one still fails. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/", O_RDONLY);
    /* A write that fails is then an error to report, and no sudden death. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* Whole lines, which a launcher cannot interleave with another host's. */
    setvbuf(stderr, stderr_buffer, _IOLBF, sizeof stderr_buffer);
}

static bool is_capable_terminal(int fd)
{
    return isatty(fd) && !equal(getenv("TERM"), "dumb");
}

static void refuse_on(const char *error)
{
    if (error)
        refuse("%s", printable(error));
}

static bool has_self_test(const struct fleet *fleet, unsigned needs)
{
    for (size_t i = 0; i < fleet->count; i++) {
        const struct host *host = fleet->hosts[i];

        for (size_t j = 0; j < host->gpu_count; j++)
            if (gpu_ran(host->gpus[j], needs))
                return true;
        /* Its test may have been asked for, and it has a failure to tell in any case. */
        if (!host->gpu_count || host->damage || is_fault(host->fault))
            return true;
    }
    return !fleet->count;
}

static void read_saved(const struct plan *plan, struct fleet *fleet)
{
    refuse_on(saved_read(plan->files, plan->live.deadline, fleet));
    if (plan->live.hostname && fleet->count > 1)
        refuse("--hostname names one host, and the input has %zu", fleet->count);
    if (plan->live.hostname && fleet->count)
        fleet->hosts[0]->name = plan->live.hostname;
    if (!has_self_test(fleet, plan->checks.needs))
        refuse("the input holds no such self-test, and none can run on a file; take the snapshot "
               "with %s",
               flag_name(plan->checks.needs & NEED_MEASURE ? FLAG_MEASURE : FLAG_TEST));
}

static void fill(struct plan *plan, struct fleet *fleet)
{
    if (plan->files.count) {
        read_saved(plan, fleet);
        return;
    }
    if (!plan->quiet && is_capable_terminal(STDERR_FILENO))
        plan->live.progress = write_progress;

    struct host *host = live_snapshot(&plan->live);
    PUSH(fleet->hosts, fleet->count) = host;
}

/* Returns why the output could not be written, or NULL. */
static const char *print(const char *path, writer *write_page, struct page page)
{
    struct sink sink;
    const char *error = sink_open(&sink, path);

    if (error)
        return error;
    page.out = sink.out;
    page.terminal = isatty(fileno(sink.out));
    page.colour = is_capable_terminal(fileno(sink.out)) && !*or_else(getenv("NO_COLOR"), "");
    if (write_page)
        write_page(&page);
    return sink_close(&sink);
}

static enum status run(struct plan *plan, const char *program)
{
    struct fleet fleet = {0};
    struct page page = {.program = program,
                        .fleet = &fleet,
                        .arch = plan->arch,
                        .short_titles = plan->view != VIEW_NAMED};

    if (plan->view != VIEW_LIST) {
        fill(plan, &fleet);
        check_fleet(&fleet, &plan->checks);
    }
    if (plan->format->one_host && fleet.count > 1)
        refuse("the %s format holds one host, and there are %zu", plan->format->name, fleet.count);
    if (plan->view == VIEW_COMPARE)
        page.comparison = compare(&fleet, &plan->compare);
    page.fields = view_fields(plan, &fleet);

    enum status status = fleet_exit_status(&fleet);
    bool shown = (plan->output || !plan->quiet) && (fleet.count || plan->view == VIEW_LIST);
    /* Half a list of targets would build a program that fails on the other half. */
    bool withheld = plan->view == VIEW_ARCH && status != STATUS_OK;
    const char *error =
        shown ? print(plan->output, withheld ? NULL : view_writer(plan), page) : NULL;

    if (error)
        fprintf(stderr, "cuprobe: %s\n", printable(error));
    write_problems(&fleet, shown && plan->view == VIEW_COMPARE);
    processes_reap(plan->live.deadline);
    return error ? STATUS_USAGE : status;
}

static void write_version(const struct page *page)
{
    fputs("cuprobe " VERSION "\n", page->out);
}

int main(int argc, char **argv)
{
    const char *program = argc ? argv[0] : "cuprobe";

    prepare_process();
    set_program_name(program);

    struct options options = options_parse(argv + !!argc);
    if (options.given[FLAG_HELP].count || options.given[FLAG_VERSION].count) {
        refuse_on(print(NULL, options.given[FLAG_HELP].count ? write_help : write_version,
                        (struct page){0}));
        return EXIT_SUCCESS;
    }

    struct plan plan = plan_make(&options);
    return exit_code(run(&plan, program));
}
