#include "fields/fields.h"

#include <stdio.h>

#include "base/arena.h"
#include "base/str.h"
#include "hardware/releases.h"
#include "model/card.h"
#include "model/derive.h"
#include "model/events.h"
#include "model/machine.h"
#include "model/stages.h"

static int64_t in_tenths(int64_t thousandths)
{
    return thousandths >= 0 ? thousandths / 100 + (thousandths % 100 >= 50) : UNKNOWN;
}

/* A snapshot has the count only where it is above 0, so this decides between 0 and unknown. */
static int64_t mig_instance_count(const struct host *host, const struct card *card)
{
    if (card->mig_instances != UNKNOWN)
        return card->mig_instances;
    /* Only the nvidia module knows of instances, and release 1.0.0 did not ask it. */
    if (card->minor == UNKNOWN || streq(host->cuprobe, "1.0.0"))
        return UNKNOWN;

    /* A container may be given an instance, and not the folder that lists them. */
    const struct gpu *gpu = card_gpu(host, card);
    if (gpu && gpu_is_mig(gpu) == 1)
        return UNKNOWN;
    return 0;
}

static struct value text_value(const char *text)
{
    return (struct value){UNKNOWN, text};
}

static struct value number_value(int64_t number)
{
    return (struct value){number, NULL};
}

#define FIELD(name, scope, unit, group, expression, ...)                                          \
    static struct value get_##name(const struct subject *subject)                                 \
    {                                                                                             \
        const struct host *host = subject->host;                                                  \
        const struct gpu *gpu = subject->gpu;                                                     \
        const struct card *card = subject->card;                                                  \
        (void)host, (void)gpu, (void)card;                                                        \
        return _Generic(expression, const char *: text_value, default: number_value)(expression); \
    }
#include "fields/fields.def"

const struct field own_fields[FIELD_COUNT] = {
#define FIELD(key, of, kind, where, expression, ...) \
    {.name = #key,                                   \
     .get = get_##key,                               \
     .scope = SCOPE_##of,                            \
     .unit = UNIT_##kind,                            \
     .group = GROUP_##where,                         \
     .meaning = __VA_ARGS__},
#include "fields/fields.def"
};

/* The attributes stand before the row with this id. */
enum {
#define FIELD(name, ...) BEFORE_##name,
#define ATTRIBUTES ATTRIBUTES_PLACE,
#include "fields/fields.def"
};

enum { MAX_FIELDS = FIELD_COUNT + ATTR_LIMIT };

static struct field attr_fields[] = {
#define ATTRS_AS_TABLE
#include "attrs.h"
};

static bool is_named(enum attr_id id)
{
    return id < COUNT(attr_fields) && attr_fields[id].name;
}

const struct field *raw_attr_field(enum attr_id id)
{
    static struct field fields[ATTR_LIMIT];
    static char names[ATTR_LIMIT][sizeof "attribute_255"];

    if (!fields[id].id) {
        snprintf(names[id], sizeof names[id], "attribute_%u", (uint8_t)id);
        fields[id] = (struct field){.name = names[id],
                                    .id = id,
                                    .unit = UNIT_COUNT,
                                    .group = GROUP_UNNAMED,
                                    .meaning = "An attribute, by its id"};
    }
    return &fields[id];
}

const struct field *attr_field(enum attr_id id)
{
    static char names[ATTR_LIMIT][80];

    if (!is_named(id))
        return raw_attr_field(id);

    struct field *field = &attr_fields[id];
    /* The preprocessor cannot put a name in lower case, so a row is finished on first use. */
    if (!field->id) {
        for (size_t i = 0; field->name[i] && i + 1 < sizeof names[id]; i++)
            names[id][i] = lower(field->name[i]);
        field->name = names[id];
        field->id = id;
    }
    return field;
}

/* Lists the unnamed ids that answered too. Unless run is NULL, it leaves out other stages. */
static struct fields list_fields(const struct field *at[static MAX_FIELDS],
                                 const bool answered[static ATTR_LIMIT],
                                 const struct stage_list *run, bool of_cards)
{
    struct fields list = {at, 0};

    for (size_t i = 0; i < FIELD_COUNT; i++) {
        for (enum attr_id id = 1; id < ATTR_LIMIT && i == ATTRIBUTES_PLACE && !of_cards; id++)
            if (is_named(id) || answered[id])
                at[list.count++] = attr_field(id);
        if (of_cards ? is_on_cards(&own_fields[i])
                     : !run || !own_fields[i].stage || run->has[own_fields[i].stage])
            at[list.count++] = &own_fields[i];
    }
    return list;
}

struct fields known_fields(void)
{
    static const struct field *at[MAX_FIELDS];
    static struct fields known;

    if (!known.count)
        known = list_fields(at, (const bool[ATTR_LIMIT]){0}, NULL, false);
    return known;
}

struct fields fleet_fields(const struct verdicts *verdicts, bool of_cards)
{
    bool answered[ATTR_LIMIT] = {0};
    struct attr_pages last = {{0}};
    struct stage_list run = {0};

    for (size_t i = 0; i < verdicts->count; i++)
        for (size_t j = 0; j < verdicts->hosts[i].selected_count; j++) {
            const struct gpu *gpu = verdicts->hosts[i].selected[j].gpu;

            if (!gpu)
                break;
            for (size_t page = 0; page < COUNT(last.pages); page++)
                for (size_t k = 0; k < ATTRS_PER_PAGE && gpu->attrs.pages[page] != last.pages[page];
                     k++)
                    answered[page * ATTRS_PER_PAGE + k] |=
                        attr(gpu, (enum attr_id)(page * ATTRS_PER_PAGE + k)) != UNKNOWN;
            last = gpu->attrs;
            FOR_EACH_STAGE (stage)
                run.has[stage] |= stage_was_asked(gpu, stage);
        }
    return list_fields(NEW(const struct field *, MAX_FIELDS), answered, &run, of_cards);
}

bool fields_have(struct fields fields, const struct field *field)
{
    for (size_t i = 0; i < fields.count; i++)
        if (fields.at[i] == field || (field->id && fields.at[i]->id == field->id))
            return true;
    return false;
}

void query_add_field(struct query *query, const struct field *field)
{
    query->fetch |= field->fetch | (is_host_field(field) ? 0U : FETCH_CUDA);
    query->attrs[field->id] = true;
    for (size_t i = 0; i < COUNT(field->inputs); i++)
        query->attrs[field->inputs[i]] = true;
}
