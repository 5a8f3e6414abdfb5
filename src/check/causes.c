#include "check/causes.h"

#include "base/arena.h"
#include "base/unicode.h"
#include "model/card.h"
#include "model/stages.h"

const struct cause causes[CAUSE_COUNT] = {
#define CAUSE(id, name, status, action, fix) {name, fix, STATUS_##status, ACTION_##action},
#include "check/causes.def"
};

static const bool only_unchecked[CAUSE_COUNT] = {
#define UNCHECKED(id) [CAUSE_##id] = true,
#include "check/causes.def"
};

struct result *failure_new(enum cause_id id, const char *message)
{
    const struct cause *cause = &causes[id];
    struct result failure = {.outcome = OUTCOME_FAIL,
                             .message = message,
                             .cause = cause,
                             .status = cause->status,
                             .action = cause->action,
                             .fix = cause->fix,
                             .only_unchecked = only_unchecked[id]};

    return CLONE(failure);
}

bool has_cause(const struct result *result, enum cause_id cause)
{
    return result && result->cause == &causes[cause];
}

void fill_in_fix(struct result *result, const char *placeholder, const char *value)
{
    struct strbuf fix = {0};
    const char *rest = result->fix, *mark;

    if (!rest || !value)
        return;

    /* This runs for each failed GPU of a fleet, and printf would take most of that time. */
    value = printable(value);
    while ((mark = strstr(rest, placeholder))) {
        strbuf_add(&fix, rest, (size_t)(mark - rest));
        strbuf_add(&fix, value, strlen(value));
        rest = mark + strlen(placeholder);
    }
    if (!fix.text)
        return;
    strbuf_add(&fix, rest, strlen(rest));
    result->fix = fix.text;
}

void fill_in_test(struct result *result, enum stage stage)
{
    fill_in_fix(result, "--TEST", stage_flag(stage, 0));
}

void set_subject_address(struct result *result, const char *address)
{
    result->subject = address;
    result->address = address;
    fill_in_fix(result, "ADDRESS", address);
}

void set_subject_gpu(struct result *result, const struct gpu *gpu)
{
    set_subject_address(result, gpu->pci_address);
    result->subject = gpu_title(gpu);
}

void about_gpu(struct result *result, const struct gpu *gpu)
{
    set_subject_gpu(result, gpu);
    if (!result->cause)
        return;
    result->finding = result->message;
    result->message = arena_printf("%s: %s", result->subject, result->finding);
}

void about_card(struct result *result, const char *kind, const char *address)
{
    set_subject_address(result, address);
    if (!result->cause)
        return;
    result->finding = result->message;
    result->message = arena_printf("%s %s %s", kind, address, result->finding);
}
