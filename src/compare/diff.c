#include "compare/diff.h"

#include "base/arena.h"
#include "base/hostlist.h"
#include "base/str.h"
#include "check/causes.h"
#include "compare/vote.h"
#include "model/card.h"
#include "model/derive.h"
#include "model/machine.h"
#include "model/selector.h"

struct work {
    struct difference *found;
    const struct compare_options *options;
    struct fields of_host, of_gpu, attributes;
    struct map changes;
    const char *lacking; /* the first named field that one side lacks */
    struct strvec lacking_hosts;

    /* Of the pair of hosts at hand. */
    const struct verdict *before, *after;
    bool is_changed, is_incomplete, gpus_differ, gpus_are_shown, same_driver;
};

/* A GPU, or a card that CUDA lacks; and the same one on the other side. */
struct device {
    const struct subject *subject, *match;
    const char *key;
};

struct devices {
    struct device at[MAX_GPUS + MAX_CARDS];
    size_t count;
};

/* False if the field is ignored. */
static bool record(struct work *work, struct change change)
{
    const struct {
        const void *field, *address, *gpus, *before_text, *after_text;
        int64_t kind, before, after;
    } key = {change.field,
             intern_text(change.address),
             intern_text(change.gpus),
             intern_text(change.before.text),
             intern_text(change.after.text),
             change.kind,
             change.before.number,
             change.after.number};

    if (fields_have(work->options->ignored, change.field))
        return false;

    void **slot = map_slot(&work->changes, &key, sizeof key);
    if (!*slot)
        *slot = PUSH(work->found->changes, work->found->change_count) = CLONE(change);
    strvec_push(&((struct change *)*slot)->hosts, work->after->label);
    return work->is_changed = true;
}

static bool is_mig(const struct subject *subject)
{
    return subject->gpu && gpu_is_mig(subject->gpu) == 1;
}

static void list_devices(const struct verdict *verdict, bool only_cards, struct devices *devices)
{
    const struct host *host = verdict->host;
    struct subjects cards = only_cards ? (struct subjects){0} : list_cards(host);

    devices->count = 0;
    for (size_t i = 0; i < verdict->selected_count; i++)
        devices->at[devices->count++] = (struct device){.subject = &verdict->selected[i]};
    for (size_t i = 0; i < cards.count; i++)
        if (verdict->down || !card_gpu(host, cards.at[i].card))
            devices->at[devices->count++] = (struct device){.subject = &cards.at[i]};
    for (struct device *device = devices->at; device < devices->at + devices->count; device++) {
        device->key = is_mig(device->subject) ? subject_uuid(device->subject)
                                              : subject_address(device->subject);
        device->key = device->key ? device->key : arena_printf("%d", device->subject->index);
    }
}

/* A GPU that has become a mere card is lost, unless all of CUDA is. */
static void pair_devices(const struct work *work, struct devices *before, struct devices *after)
{
    for (struct device *old = before->at; old < before->at + before->count; old++)
        for (struct device *now = after->at; now < after->at + after->count && !old->match; now++)
            if (!now->match && streq(old->key, now->key) &&
                (!old->subject->gpu == !now->subject->gpu || work->before->down ||
                 work->after->down)) {
                old->match = now->subject;
                now->match = old->subject;
            }
}

static void record_unpaired(struct work *work, const struct devices *devices,
                            const struct verdict *other, enum change_kind kind)
{
    for (const struct device *device = devices->at; device < devices->at + devices->count;
         device++) {
        const struct subject *subject = device->subject;
        struct value name = {UNKNOWN, is_mig(subject) ? device->key
                                                      : or_else(subject_name(subject),
                                                                subject_pci_id(subject))},
                     none = {UNKNOWN, NULL};
        bool on_other_bus = false;

        for (size_t i = 0; i < other->host->card_count && !device->match; i++)
            on_other_bus |= streq(other->host->cards[i]->address, subject_address(subject));
        /* Where CUDA does not tell, only a bus that was read shows that a card is absent. */
        if (device->match || ((!subject->gpu || other->down) &&
                              (on_other_bus || bus_gpu_count(other->host) == UNKNOWN)))
            continue;
        work->gpus_differ = true;
        work->gpus_are_shown =
            record(work, (struct change){.kind = kind,
                                         .field = FIELD_NAMED(pci_address),
                                         .address = or_else(subject_address(subject), device->key),
                                         .before = kind == CHANGE_LOST ? name : none,
                                         .after = kind == CHANGE_LOST ? none : name});
    }
}

static bool differs(const struct work *work, const struct field *field, struct change values,
                    const struct subject *now)
{
    if (same_value(values.before, values.after))
        return false;
    if (is_known(values.before) && is_known(values.after))
        return !(field->traits & TRAIT_MEASURED) ||
               10 * (double)values.after.number <= 9 * (double)values.before.number;
    /* Other values are optional: they depend on the driver, the user, or cuprobe's release. */
    if (field == FIELD_NAMED(pcie_width))
        return link_reads_dead(now->card);
    return work->same_driver && now->gpu &&
           (field->id || field == FIELD_NAMED(total_memory) || field == FIELD_NAMED(name));
}

static struct change change_of(const struct field *field, const struct subject *old,
                               const struct subject *now)
{
    return (struct change){.kind = CHANGE_VALUE,
                           .field = field,
                           .before = field_value(field, old),
                           .after = field_value(field, now)};
}

/* The GPUs that changed in the same way share one change. */
static void diff_field(struct work *work, const struct field *field, const struct devices *devices)
{
    bool done[MAX_GPUS] = {0};

    for (const struct device *device = devices->at, *end = device + devices->count; device < end;
         device++) {
        if (!device->match || !device->match->gpu != !device->subject->gpu ||
            (device->subject->gpu && done[device->subject->index]))
            continue;

        struct change change = change_of(field, device->match, device->subject);
        if (!differs(work, field, change, device->subject))
            continue;

        bool alike[MAX_GPUS] = {0};
        for (const struct device *other = device; other < end && other->subject->gpu; other++)
            if (other->match && same_value(field_value(field, other->match), change.before) &&
                same_value(field_value(field, other->subject), change.after))
                done[other->subject->index] = alike[other->subject->index] = true;
        change.gpus = device->subject->gpu ? indexes_fold(alike) : NULL;
        change.address = device->subject->gpu ? NULL : device->key;
        record(work, change);
    }
}

static void diff_devices(struct work *work)
{
    static struct devices before, after;
    bool attributes_differ = false;

    list_devices(work->before, work->options->of_cards, &before);
    list_devices(work->after, work->options->of_cards, &after);
    pair_devices(work, &before, &after);
    record_unpaired(work, &before, work->after, CHANGE_LOST);
    record_unpaired(work, &after, work->before, CHANGE_NEW);

    for (const struct device *device = after.at; device < after.at + after.count; device++) {
        if (!device->match)
            continue;

        /* Where CUDA has failed on one side, the kernel's word counts on both. */
        struct subject old = *device->match, now = *device->subject;
        if (!old.gpu || !now.gpu)
            old.gpu = now.gpu = NULL;

        struct change swap = change_of(FIELD_NAMED(uuid), &old, &now);
        swap.kind = CHANGE_SWAPPED;
        swap.address = device->key;
        if (swap.before.text && swap.after.text && !streq(swap.before.text, swap.after.text))
            record(work, swap);

        attributes_differ |= device->subject->gpu && device->match->gpu &&
                             !same_attrs(device->subject->gpu, device->match->gpu);
    }
    for (size_t i = 0; i < work->of_gpu.count; i++)
        if (!(work->gpus_differ && work->of_gpu.at[i]->traits & TRAIT_POSITIONAL))
            diff_field(work, work->of_gpu.at[i], &after);
    for (size_t i = 0; i < work->attributes.count && attributes_differ; i++)
        diff_field(work, work->attributes.at[i], &after);
}

static struct value soundness(const struct verdict *verdict)
{
    return (struct value){UNKNOWN, host_is_sound(verdict) ? "ok" : host_status(verdict)};
}

/* A new driver brings its own version of CUDA, and a library of another name. */
static bool follows_ignored_driver(const struct work *work, const struct field *field)
{
    return (field == FIELD_NAMED(cuda_version) || field == FIELD_NAMED(libcuda_path)) &&
           !work->options->chosen.count &&
           fields_have(work->options->ignored, FIELD_NAMED(driver_version)) &&
           !streq(driver_version(work->before->host), driver_version(work->after->host));
}

/* Nothing shows that a field is unchanged if one side lacks it. */
static void check_named_fields(struct work *work)
{
    for (size_t f = 0; f < work->options->chosen.count; f++)
        for (int side = 0; side < 2; side++) {
            const struct field *field = work->options->chosen.at[f];
            const struct verdict *verdict = side ? work->after : work->before;
            size_t known = 0;

            while (known < verdict->selected_count &&
                   is_known(field_value(field, &verdict->selected[known])))
                known++;
            if (known == verdict->selected_count || fields_have(work->options->ignored, field))
                continue;
            if (!work->lacking_hosts.count)
                work->lacking = arena_printf("%s is unavailable %s", field->name,
                                             side ? "now" : "in the earlier snapshot");
            strvec_push(&work->lacking_hosts, work->after->label);
            work->is_incomplete = true;
            return;
        }
}

static void diff_host(struct work *work, const struct verdict *before, const struct verdict *after)
{
    struct change status = {.kind = CHANGE_VALUE,
                            .field = FIELD_NAMED(status),
                            .before = soundness(before),
                            .after = soundness(after)};

    if (host_failure(before) && host_failure(before)->status == STATUS_USAGE) {
        results_add(&work->found->results,
                    failure_new(CAUSE_bad_input,
                                arena_printf("%s: %s: %s", before->host->origin, before->label,
                                             host_failure(before)->message)));
        return;
    }
    work->before = before;
    work->after = after;
    work->is_changed = work->is_incomplete = work->gpus_differ = work->gpus_are_shown = false;
    work->same_driver =
        before->host->from_report != 1 && after->host->from_report != 1 &&
        before->host->cuda_version == after->host->cuda_version &&
        streq(or_else(driver_version(before->host), ""), or_else(driver_version(after->host), ""));
    if (!same_value(status.before, status.after))
        record(work, status);
    diff_devices(work);
    check_named_fields(work);
    for (size_t i = 0; i < work->of_host.count; i++) {
        const struct field *field = work->of_host.at[i];
        struct change change = change_of(field, &before->self, &after->self);
        bool is_shown = work->gpus_are_shown &&
                        (field == FIELD_NAMED(device_count) || field == FIELD_NAMED(pci_gpu_count));

        if (!is_shown && !follows_ignored_driver(work, field) &&
            differs(work, field, change, &after->self))
            record(work, change);
    }
    if (work->is_changed || !work->is_incomplete)
        strvec_push(work->is_changed ? &work->found->changed_hosts : &work->found->same_hosts,
                    after->label);
}

static void choose_fields(struct work *work, const struct verdicts *verdicts)
{
    const struct compare_options *options = work->options;
    struct fields all =
        options->chosen.count ? options->chosen : fleet_fields(verdicts, options->of_cards);

    for (size_t i = 0; i < all.count; i++) {
        const struct field *field = all.at[i];
        struct fields *list = is_host_field(field) ? &work->of_host
                              : field->id          ? &work->attributes
                                                   : &work->of_gpu;
        /* These follow the order in which the driver met the cards. */
        bool shifts =
            field == FIELD_NAMED(device_file) || (field->id && field->group == GROUP_PLACE);
        bool is_apart = field == FIELD_NAMED(uuid) || field == FIELD_NAMED(status);

        if (!is_apart &&
            (options->chosen.count || !(shifts || field->traits & (TRAIT_VARIES | TRAIT_DERIVED))))
            PUSH(list->at, list->count) = field;
    }
}

/* Both lists are sorted, so one cursor finds each host's latest snapshot before this one. */
static const struct verdict *find_earlier(const struct verdicts *before, size_t *cursor,
                                          const struct host *host)
{
    while (*cursor < before->count && host_order(before->sorted[*cursor]->host, host) < 0)
        ++*cursor;
    if (*cursor && streq(before->sorted[*cursor - 1]->host->name, host->name))
        return before->sorted[*cursor - 1];
    return *cursor < before->count && streq(before->sorted[*cursor]->host->name, host->name)
               ? before->sorted[*cursor]
               : NULL;
}

static void conclude(struct difference *found)
{
    struct change **sorted = NEW(struct change *, found->change_count), **end = sorted;
    const struct {
        const char *state;
        struct strvec hosts;
    } parts[] = {{"missing", found->missing_hosts},
                 {"changed", found->changed_hosts},
                 {"new", found->new_hosts}};
    struct strbuf message = {0};

    for (enum change_kind kind = 0; kind <= CHANGE_VALUE; kind++)
        for (size_t i = 0; i < found->change_count; i++)
            if (found->changes[i]->kind == kind)
                *end++ = found->changes[i];
    found->changes = sorted;
    for (size_t i = 0; i < COUNT(parts); i++)
        if (parts[i].hosts.count)
            strbuf_add_item(&message, "; ",
                            arena_printf("%s %s: %s", plural(parts[i].hosts.count, "host"),
                                         parts[i].state, hostlist_fold(parts[i].hosts)));
    if (message.text)
        results_add(&found->results, failure_new(CAUSE_hosts_changed, message.text));
}

struct difference *diff(const struct verdicts *before, const struct verdicts *after,
                        const struct compare_options *options, bool is_fleet)
{
    struct work work = {.found = NEW(struct difference, 1), .options = options};
    bool hosts_count = is_fleet && !fields_have(options->ignored, FIELD_NAMED(host));
    struct map seen = {0};

    choose_fields(&work, after);
    for (size_t i = 0, cursor = 0; i < after->count; i++) {
        const struct verdict *now = after->sorted[i],
                             *old = find_earlier(before, &cursor, now->host);

        if (now->missing)
            continue;
        *map_slot(&seen, now->host->name, strlen(now->host->name)) = &seen;
        if (old)
            diff_host(&work, old, now);
        else if (hosts_count)
            strvec_push(&work.found->new_hosts, now->label);
    }
    for (size_t i = 0; i < before->count && hosts_count; i++) {
        const char *name = before->sorted[i]->host->name;
        void **slot = map_slot(&seen, name, strlen(name));

        if (!*slot)
            strvec_push(&work.found->missing_hosts, name);
        *slot = &seen;
    }
    conclude(work.found);
    if (work.lacking)
        results_add(
            &work.found->results,
            failure_new(CAUSE_field_unavailable, arena_printf("%s, on %s", work.lacking,
                                                              hostlist_fold(work.lacking_hosts))));
    if (!work.found->results && !work.found->same_hosts.count && before->count && after->count)
        work.found->results = failure_new(
            CAUSE_bad_input,
            arena_printf("%s has no snapshot of %s; --hostname gives a host another name",
                         before->hosts->host->origin, after->hosts->label));
    return work.found;
}
