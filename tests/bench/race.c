/*
 * Times whole processes, interleaved. Usage: race ROUNDS PAUSE_MS 'LABEL=COMMAND'...
 * Prints for each: label, median, first and third quartile in ms, and peak memory in MB.
 */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/base.h"

enum { MOST_RUNNERS = 16, MOST_WORDS = 16, MOST_ROUNDS = 1001 };

static struct runner {
    const char *label;
    char *words[MOST_WORDS + 1];
    double ms[MOST_ROUNDS];
    long peak_kb;
} runners[MOST_RUNNERS];

static double precise_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static double run(struct runner *runner, const posix_spawn_file_actions_t *quiet)
{
    struct rusage usage;
    double start = precise_ms();
    int status;
    pid_t pid;

    if (!runner->words[0] ||
        posix_spawnp(&pid, runner->words[0], quiet, NULL, runner->words, environ) != 0 ||
        wait4(pid, &status, 0, &usage) != pid || status != 0) {
        fprintf(stderr, "race: %s failed\n", runner->label);
        exit(EXIT_FAILURE);
    }
    runner->peak_kb = MAX(runner->peak_kb, usage.ru_maxrss);
    return precise_ms() - start;
}

static int time_order(const void *a, const void *b)
{
    return ORDER(*(const double *)a, *(const double *)b);
}

int main(int argc, char **argv)
{
    long count = argc - 3, rounds = count > 0 ? strtol(argv[1], NULL, 10) : 0;
    posix_spawn_file_actions_t quiet;

    if (count < 1 || count > MOST_RUNNERS || rounds < 1 || rounds > MOST_ROUNDS) {
        fputs("usage: race ROUNDS PAUSE_MS 'LABEL=COMMAND'...\n", stderr);
        return EXIT_FAILURE;
    }
    posix_spawn_file_actions_init(&quiet);
    posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    for (long i = 0; i < count; i++) {
        runners[i].label = strtok(argv[i + 3], "=");
        for (int word = 0; word < MOST_WORDS; word++)
            runners[i].words[word] = strtok(NULL, " ");
        run(&runners[i], &quiet);
    }

    /* A run leaves the driver in a state that sways the next, so every round has its own order. */
    long order[MOST_RUNNERS] = {0};
    unsigned seed = 1;
    for (long round = 0; round < rounds; round++) {
        for (long i = 0; i < count; i++) {
            long place = rand_r(&seed) % (i + 1);

            order[i] = order[place];
            order[place] = i;
        }
        for (long i = 0; i < count; i++) {
            usleep((useconds_t)(1000 * strtol(argv[2], NULL, 10)));
            runners[order[i]].ms[round] = run(&runners[order[i]], &quiet);
        }
    }
    for (struct runner *runner = runners; runner < runners + count; runner++) {
        qsort(runner->ms, (size_t)rounds, sizeof *runner->ms, time_order);
        printf("%s\t%.3f\t%.3f\t%.3f\t%.1f\n", runner->label, runner->ms[rounds / 2],
               runner->ms[rounds / 4], runner->ms[3 * rounds / 4],
               (double)runner->peak_kb * 1024 / 1e6);
    }
    return EXIT_SUCCESS;
}
