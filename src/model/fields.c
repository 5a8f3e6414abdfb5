#include "model/fields.h"

#include <stdio.h>

#include "base/arena.h"
#include "base/text.h"
#include "model/getters.h"

static const struct field own_fields[] = {
#define FIELD(key, kind, where, ...) \
    {.name = #key,                   \
     .get = get_##key,               \
     .unit = UNIT_##kind,            \
     .group = GROUP_##where,         \
     .meaning = __VA_ARGS__},
#include "model/fields.def"
#undef FIELD
};

static struct field attr_fields[ATTR_LIMIT] = {
#define ATTRS_AS_TABLE
#include "attrs.h"
};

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
    struct field *field = &attr_fields[id];

    if (!field->name)
        return raw_attr_field(id);
    /* The preprocessor cannot put a name in lower case, so a row is finished on first use. */
    if (!field->id) {
        for (size_t i = 0; field->name[i] && i + 1 < sizeof names[id]; i++)
            names[id][i] = lower(field->name[i]);
        field->name = names[id];
        field->id = id;
    }
    return field;
}

static struct fields list_fields(const bool answered[static ATTR_LIMIT], unsigned work)
{
    struct fields list = {0};

    for (size_t i = 0; i < COUNT(own_fields); i++)
        if (own_fields[i].group != GROUP_TEST)
            PUSH(list.at, list.count) = &own_fields[i];
    for (enum attr_id id = 1; id < ATTR_LIMIT; id++)
        if (attr_fields[id].name || answered[id])
            PUSH(list.at, list.count) = attr_field(id);
    for (size_t i = 0; i < COUNT(own_fields); i++)
        if (own_fields[i].group == GROUP_TEST && !(own_fields[i].needs & ~work))
            PUSH(list.at, list.count) = &own_fields[i];
    return list;
}

struct fields known_fields(void)
{
    static struct fields known;
    static unsigned epoch;

    if (!known.count || epoch != arena_epoch())
        known = list_fields((const bool[ATTR_LIMIT]){0}, NEED_TEST | NEED_MEASURE);
    epoch = arena_epoch();
    return known;
}

struct fields fleet_fields(const struct fleet *fleet)
{
    bool answered[ATTR_LIMIT] = {0};
    unsigned work = 0;

    for (size_t i = 0; i < fleet->count; i++)
        for (size_t j = 0; j < fleet->hosts[i]->selected_count; j++) {
            const struct gpu *gpu = fleet->hosts[i]->selected[j];

            for (enum attr_id id = 1; id < ATTR_LIMIT; id++)
                answered[id] |= attr(gpu, id) != UNKNOWN;
            work |= (gpu->step ? NEED_TEST : 0U) | (gpu->measured == 1 ? NEED_MEASURE : 0U);
        }
    return list_fields(answered, work);
}

bool fields_have(struct fields fields, const struct field *field)
{
    for (size_t i = 0; i < fields.count; i++)
        if (fields.at[i] == field || (field->id && fields.at[i]->id == field->id))
            return true;
    return false;
}

void query_add(struct query *query, const struct field *field)
{
    query->needs |= field->needs | (is_host_field(field) ? 0U : NEED_CUDA);
    query->attrs[field->id] = true;
    for (size_t i = 0; i < COUNT(field->inputs); i++)
        query->attrs[field->inputs[i]] = true;
}
