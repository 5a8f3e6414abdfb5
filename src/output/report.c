/* deviceQuery's report, exact to the rounding, since scripts depend on it. */
#include "model/report.h"

#include "base/arena.h"
#include "base/text.h"
#include "base/unicode.h"
#include "model/derive.h"
#include "model/machine.h"
#include "model/problem.h"
#include "model/value.h"
#include "output/page.h"

enum { LABEL_WIDTH = 47 };

struct subject {
    const struct host *host;
    const struct gpu *gpu;
    const struct report_row *row;
    int64_t first; /* the row's first attribute */
};

/* Each shape gives the line's value, or NULL to leave the line out. */

static const char *show_numbers(const struct subject *it)
{
    const enum attr_id *id = it->row->attrs;
    struct buffer text = {0};

    for (const char *at = it->row->picture; *at; at++)
        if (*at != '#')
            append_bytes(&text, at, 1);
        else if (attr(it->gpu, *id) != UNKNOWN)
            append(&text, "%" PRId64, attr(it->gpu, *id++));
        else
            return NULL;
    return text.text;
}

static const char *word_for(const struct subject *it, int64_t flag)
{
    return flag == UNKNOWN ? NULL : split(it->row->picture, ' ')[!flag];
}

static const char *show_flag(const struct subject *it)
{
    return word_for(it, it->first);
}

static const char *show_surfaces(const struct subject *it)
{
    return word_for(it, it->first != UNKNOWN ? it->first : it->gpu->surfaces_aligned);
}

static const char *show_copy(const struct subject *it)
{
    int64_t engines = attr(it->gpu, it->row->attrs[1]);
    /* deviceQuery 13 goes by the engines alone, as gpu_overlap is deprecated. */
    const char *word = word_for(it, it->first != UNKNOWN ? it->first : engines);

    return engines == UNKNOWN ? word : format("%s with %" PRId64 " copy engine(s)", word, engines);
}

static const char *show_version(const struct subject *it)
{
    const char *version = cuda_version_text(it->host);

    return version ? format("%s / %s", version, version) : NULL;
}

/* In single precision, as deviceQuery does it: that is what makes 1755 MHz "1.75 GHz". */
static double scaled(int64_t number, float factor)
{
    float product = (float)number * factor;

    return (double)product;
}

static const char *show_memory(const struct subject *it)
{
    int64_t bytes = it->gpu->total_memory;

    return bytes == UNKNOWN
               ? NULL
               : format("%.0f MBytes (%" PRId64 " bytes)", scaled(bytes, 0x1p-20F), bytes);
}

static const char *show_clock(const struct subject *it)
{
    return it->first == UNKNOWN
               ? NULL
               : format("%.0f MHz (%.2f GHz)", scaled(it->first, 1e-3F), scaled(it->first, 1e-6F));
}

static const char *show_memory_clock(const struct subject *it)
{
    return it->first == UNKNOWN ? NULL : format("%.0f Mhz", scaled(it->first, 1e-3F));
}

static const char *show_cache(const struct subject *it)
{
    return it->first ? show_numbers(it) : NULL;
}

static const char *number_or_not(int64_t number, int digits)
{
    return number == UNKNOWN ? UNAVAILABLE : format("%0*" PRId64, digits, number);
}

/* These two have no plain label, and give the whole line. */

static const char *show_cores(const struct subject *it)
{
    if (it->first == UNKNOWN)
        return NULL;
    return format("(%03" PRId64 ") Multiprocessors, (%s) CUDA Cores/MP:    %s CUDA Cores",
                  it->first, number_or_not(gpu_cores_per_sm(it->gpu), 3),
                  number_or_not(gpu_cores(it->gpu), 1));
}

static const char *show_mode(const struct subject *it)
{
    bool is_named = it->first >= 0 && it->first < (int64_t)COUNT(report_modes);

    if (it->first == UNKNOWN)
        return NULL;
    return format("%s\n     < %s >", it->row->label,
                  is_named ? report_modes[it->first] : "Unknown");
}

static const char *(*const shows[SHAPE_COUNT])(const struct subject *) = {
    [SHAPE_NUMBERS] = show_numbers, [SHAPE_FLAG] = show_flag,
    [SHAPE_VERSION] = show_version, [SHAPE_MEMORY] = show_memory,
    [SHAPE_CORES] = show_cores,     [SHAPE_CLOCK] = show_clock,
    [SHAPE_CACHE] = show_cache,     [SHAPE_MEMORY_CLOCK] = show_memory_clock,
    [SHAPE_COPY] = show_copy,       [SHAPE_SURFACES] = show_surfaces,
    [SHAPE_MODE] = show_mode,
};

static const char *name_of(const struct gpu *gpu)
{
    return printable(or_else(gpu->name, UNAVAILABLE));
}

static void write_gpu(FILE *out, const struct host *host, const struct gpu *gpu)
{
    fprintf(out, "\nDevice %d: \"%s\"\n", gpu->index, name_of(gpu));
    for (const struct report_row *row = report_rows; row->label; row++) {
        struct subject it = {host, gpu, row, attr(gpu, row->attrs[0])};
        const char *text = row->printed ? shows[row->shape](&it) : NULL;

        if (text && (row->shape == SHAPE_CORES || row->shape == SHAPE_MODE))
            fprintf(out, "  %s\n", text);
        else if (text)
            fprintf(out, "  %-*s%s\n", *text == ' ' ? 0 : LABEL_WIDTH, row->label, text);
    }
}

static void write_peers(FILE *out, const struct host *host)
{
    for (size_t i = 0; i < host->selected_count; i++)
        for (size_t j = 0; j < host->selected_count; j++) {
            const struct gpu *from = host->selected[i], *to = host->selected[j];

            if (from != to && from->peers)
                fprintf(out, "> Peer access from %s (GPU%d) -> %s (GPU%d) : %s\n", name_of(from),
                        from->index, name_of(to), to->index,
                        list_has(from->peers, to->index) ? "Yes" : "No");
        }
}

static void write_gpus(FILE *out, const struct host *host)
{
    const char *version = or_else(cuda_version_text(host), UNAVAILABLE);

    if (host->device_count != UNKNOWN)
        fprintf(out, "Detected %" PRId64 " CUDA Capable device(s)\n", host->device_count);
    for (size_t i = 0; i < host->selected_count; i++)
        write_gpu(out, host, host->selected[i]);
    write_peers(out, host);
    fprintf(out,
            "\ndeviceQuery, CUDA Driver = libcuda, CUDA Driver Version = %s, "
            "CUDA Runtime Version = %s, NumDevs = %s\n",
            version, version, number_or_not(host->device_count, 1));
}

static void write_failure(FILE *out, const struct host *host)
{
    const struct fault *fault = host->fault;

    if (fault->error != UNKNOWN)
        fprintf(out, "%s returned %" PRId64 "\n", printable(or_else(fault->call, "cuInit")),
                fault->error);
    if (fault->error_text)
        fprintf(out, "-> %s\n", printable(fault->error_text));
    else
        fprintf(out, "-> %s: %s\n", host->problems->cause, printable(host->problems->message));
}

void write_report(const struct page *page)
{
    for (size_t i = 0; i < page->fleet->count; i++) {
        const struct host *host = page->fleet->hosts[i];
        struct arena mark = arena_mark();

        if (page->fleet->count > 1)
            fprintf(page->out, "%s==> %s <==\n", i ? "\n" : "", printable(host->label));
        fprintf(page->out,
                "%s Starting...\n\n CUDA Device Query (Driver API) version (no runtime: both "
                "versions below are the driver's)\n\n",
                printable(page->program));
        (host->down ? write_failure : write_gpus)(page->out, host);
        fprintf(page->out, "Result = %s\n", host_is_sound(host) ? "PASS" : "FAIL");
        arena_rewind(mark);
    }
}
