#include "source/saved/clue.h"

#include <limits.h>
#include <string.h>

#include "base/arena.h"
#include "base/format.h"
#include "base/text.h"

/* The lines of a report that are not a GPU's values. */
static const struct marker {
    enum clue_kind kind;
    const char *text;
} markers[] = {
    {CLUE_BANNER, "CUDA Device Query ("},
    {CLUE_COUNT, "Detected # CUDA Capable device"},
    {CLUE_COUNT, "Found # CUDA Capable device"},
    {CLUE_COUNT, "There is # device supporting CUDA"},
    {CLUE_COUNT, "There are # devices supporting CUDA"},
    {CLUE_NO_DEVICE, "There is no device supporting CUDA"},
    {CLUE_NO_DEVICE, "There are no devices supporting CUDA"},
    {CLUE_NO_DEVICE, "There are no available device(s) that support CUDA"},
    {CLUE_DEVICE, "Device # :"},
    {CLUE_MODE, "Default (multiple"},
    {CLUE_MODE, "Exclusive (only"},
    {CLUE_MODE, "Prohibited (no"},
    {CLUE_MODE, "Exclusive Process (many"},
    {CLUE_PEER, "Peer access from"},
    {CLUE_PEER, "Peer-to-Peer (P2P) access from"},
    {CLUE_TRAILER, "deviceQuery, CUDA Driver ="},
    {CLUE_ERROR, "cu* returned #"},
    {CLUE_ERROR, "cuInit(0) returned #"},
    {CLUE_ERROR, "cudaGetDeviceCount FAILED"},
    {CLUE_ERROR, "checkCudaErrors() Driver API error = #"},
    {CLUE_PASS, "Result = PASS"},
    {CLUE_PASS, "Test PASSED"},
    {CLUE_FAIL, "Result = FAIL"},
    {CLUE_FAIL, "Test FAILED"},
};

/* What web pages and word processors make of spaces, quotes and brackets. */
static const char *const respellings[][2] = {
    {"\xc2\xa0", " "}, {"\xe2\x80\xaf", " "}, {"&nbsp;", " "},        {"&quot;", "\""},
    {"&gt;", ">"},     {"&lt;", "<"},         {"\xe2\x80\x9c", "\""}, {"\xe2\x80\x9d", "\""},
};

static const char *respell(const char *line)
{
    if (!strpbrk(line, "&\xc2\xe2"))
        return line;

    char *plain = copy(line, strlen(line)), *end = plain;
    while (*line) {
        size_t i = 0;

        while (i < COUNT(respellings) && !take(&line, respellings[i][0]))
            i++;
        *end++ = *(i < COUNT(respellings) ? respellings[i][1] : line++);
    }
    *end = '\0';
    return plain;
}

/*
 * Returns the end of the label in the text, or NULL. In a label # is a number and * the rest of a
 * word. Spaces match any spacing or none, and a last colon may be missing unless words follow.
 */
static const char *match(const char *text, const char *label, int64_t *number)
{
    for (; *label; label++) {
        if (*label == '*') {
            while (is_alnum(*text) || *text == '_')
                text++;
        } else if (*label != ' ') {
            const char *at = skip_spaces(text);

            if (*label == ':' && !label[1] && label[-1] != ' ' && *at != ':')
                return is_letter(*at) ? NULL : text;
            if (*label == '#' ? !take_digits(&at, 10, number) : lower(*at++) != lower(*label))
                return NULL;
            text = at;
        }
    }
    return text;
}

/* A marker or a row of the report, chained to the next one with the same first byte. */
struct label {
    enum clue_kind kind;
    const char *text;
    const struct report_row *row;
    const struct label *next;
};

static const struct label *by_initial[UCHAR_MAX + 1];

static void index_label(struct label label)
{
    const struct label **head = &by_initial[(unsigned char)lower(*label.text)];

    label.next = *head;
    *head = CLONE(label);
}

static const struct label *labels_from(char initial)
{
    static unsigned epoch = UINT_MAX;

    if (epoch != arena_epoch()) {
        epoch = arena_epoch();
        memset(by_initial, 0, sizeof by_initial);
        for (size_t i = 0; i < COUNT(markers); i++)
            index_label((struct label){.kind = markers[i].kind, .text = markers[i].text});
        for (const struct report_row *row = report_rows; row->label; row++)
            index_label((struct label){.kind = CLUE_VALUE, .text = row->label, .row = row});
    }
    return by_initial[(unsigned char)lower(initial)];
}

static void offer(const char *at, const struct label *label, struct clue *best)
{
    int64_t number = UNKNOWN;
    const char *end = match(at, label->text, &number);

    if (end && (!best->match || end >= best->rest))
        *best = (struct clue){label->kind, label->row, .match = at, .rest = end, .number = number};
}

static void describe_prefix(const char *line, struct clue *clue)
{
    const char *at = skip_spaces(line);
    size_t name = strcspn(at, ": \t");

    if (name && at[name] == ':' && is_space(at[name + 1]) && at + name < clue->match)
        clue->speaker = copy(at, name);
    for (; at < clue->match; at = skip_spaces(at)) {
        bool in_tag = false, has_letter = false;

        for (; at < clue->match && !is_space(*at); at++) {
            in_tag = *at == '<' || *at == '\033' || (in_tag && *at != '>');
            has_letter |= is_letter(*at) && !in_tag;
        }
        clue->prefix_tokens++;
        clue->prefix_words += has_letter;
    }
}

struct clue *clue_find(const char *line)
{
    struct clue clue = {0};

    /* The first label wins, and there the longest: "Memory Clock rate" holds "Clock rate". */
    line = respell(line);
    for (const char *at = line; *at && !clue.match; at++)
        if (at == line || !is_letter(*at) || !is_letter(at[-1]))
            for (const struct label *label = labels_from(*at); label; label = label->next)
                offer(at, label, &clue);
    /* This comes last, since it may as well be the prefix of every line. */
    if (!clue.match && strstr(line, "->"))
        offer(strstr(line, "->"), &(struct label){.kind = CLUE_REASON, .text = "->"}, &clue);
    if (!clue.match)
        return NULL;
    describe_prefix(line, &clue);

    size_t label_length = (size_t)(clue.rest - clue.match);
    clue.match = trimmed(clue.match);
    clue.rest = clue.match + label_length;
    return CLONE(clue);
}
