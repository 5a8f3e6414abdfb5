/* Data flows one way: a source observes, the checks return verdicts, and one writer prints them. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/clock.h"
#include "base/die.h"
#include "base/str.h"
#include "base/unicode.h"
#include "check/asked.h"
#include "cli/plan.h"
#include "input/files.h"
#include "output/diag.h"
#include "output/outfile.h"
#include "supervisor/process.h"

static void prepare_process(void)
{
    static char stderr_buffer[BUFSIZ];

    /* Else the next file opened would become a closed stdout. Writing to this one still fails. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/", O_RDONLY);
    /* A write that fails is then an error to report, not a fatal signal. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* Whole lines, which a launcher cannot interleave with another host's. */
    setvbuf(stderr, stderr_buffer, _IOLBF, sizeof stderr_buffer);
}

static bool is_capable_terminal(int fd)
{
    return isatty(fd) && !streq(getenv("TERM"), "dumb");
}

static void die_on(const char *error)
{
    if (error)
        die("%s", printable(error));
}

static void read_saved(const struct plan *plan, struct fleet *fleet)
{
    die_on(read_files(plan->files, plan->input_deadline, fleet));
    if (plan->live.hostname && fleet->count > 1)
        die("--hostname names one host, and the input has %zu", fleet->count);
    if (plan->live.hostname && fleet->count) {
        struct host *renamed = CLONE(*fleet->hosts[0]);

        renamed->name = plan->live.hostname;
        fleet->hosts[0] = renamed;
    }
    die_on(why_input_lacks_tests(fleet, &plan->checks));
}

static void fill(struct plan *plan, struct fleet *fleet)
{
    if (plan->files.count) {
        read_saved(plan, fleet);
        return;
    }

    const struct host *host = live_snapshot(&plan->live);
    PUSH(fleet->hosts, fleet->count) = host;
}

/* Returns why the output could not be written, or NULL. */
static const char *print(const char *path, writer *write_output, struct output_context output,
                         int64_t deadline)
{
    struct outfile outfile;
    const char *error = outfile_open(&outfile, path, deadline);

    if (error)
        return error;
    output.out = outfile.out;
    output.terminal = isatty(fileno(outfile.out));
    output.colour = is_capable_terminal(fileno(outfile.out)) && !*or_else(getenv("NO_COLOR"), "");
    if (write_output)
        write_output(&output);
    return outfile_close(&outfile);
}

static const char *polled_file;

/* Replaces the metrics of an earlier run, which would otherwise pass for this one's. */
static void write_failure(void)
{
    struct verdicts verdicts = {.results = failure_new(CAUSE_bad_input, "")};

    if (print(polled_file, write_prometheus, (struct output_context){.verdicts = &verdicts},
              now_ms()))
        outfile_remove(polled_file);
}

static enum status run(struct plan *plan, const char *program)
{
    unsigned traits = plan->view->traits;
    struct fleet fleet = {0};

    if (!plan->quiet && is_capable_terminal(STDERR_FILENO))
        plan->live.progress = write_progress;
    if (!(traits & VIEW_NO_HOSTS))
        fill(plan, &fleet);

    struct verdicts verdicts = check_fleet(&fleet, &plan->checks);
    struct output_context output = {.program = program,
                                    .verdicts = &verdicts,
                                    .fields = plan->fields,
                                    .arch = plan->arch,
                                    .has_health = plan->checks.health};
    if (plan->format->one_host && verdicts.count > 1)
        die("the %s format holds one host, and there are %zu", plan->format->name, verdicts.count);
    if (plan->view->prepare)
        plan->view->prepare(plan, &verdicts, &output);

    enum status status = exit_status(&verdicts);
    bool shown = (plan->output || !plan->quiet) &&
                 (verdicts.count || traits & VIEW_NO_HOSTS || plan->format->is_polled);
    bool empty = traits & VIEW_SILENT || (traits & VIEW_ALL_OR_NONE && status != STATUS_OK);
    bool has_table = shown && !plan->output && view_writer(plan) == write_health;
    bool on_terminal = isatty(STDOUT_FILENO) && isatty(STDERR_FILENO);
    enum detail detail = shown && traits & VIEW_SHOWS_FAILURES ? DETAIL_HEADLINES
                         : has_table && verdicts.count > 1     ? DETAIL_FIXES
                                                               : DETAIL_ALL;
    const char *error =
        shown ? print(plan->output, empty ? NULL : view_writer(plan), output, plan->live.deadline)
              : NULL;

    if (error && polled_file)
        outfile_remove(polled_file);

    write_remarks("", (struct strvec){&error, error != NULL});
    write_results(&verdicts, detail, !(has_table && on_terminal && verdicts.count == 1));
    write_remarks("warning: ", plan->warnings);
    write_remarks("note: ", processes_reap(plan->live.deadline));
    return error ? STATUS_USAGE : status;
}

static void write_version(const struct output_context *output)
{
    fputs("cuprobe " VERSION "\n", output->out);
}

int main(int argc, char **argv)
{
    const char *program = argc ? argv[0] : "cuprobe";

    prepare_process();
    set_program_name(program);

    struct options options = options_parse(argv + !!argc);
    polled_file = plan_polled_file(&options);
    if (polled_file) {
        on_die(write_failure);
        outfile_prepare_failure(polled_file, "cuprobe_up 0\n");
        processes_on_signal(outfile_write_failure);
    }
    die_on(options.error);
    if (options.given[FLAG_HELP].count || options.given[FLAG_VERSION].count) {
        die_on(print(NULL, options.given[FLAG_HELP].count ? write_help : write_version,
                     (struct output_context){0}, NEVER));
        return EXIT_SUCCESS;
    }

    struct plan plan = plan_make(&options);
    return exit_code(run(&plan, program));
}
