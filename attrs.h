/* Expands attrs.def into the enum of attribute ids and, for who asks, the table's rows. */
#ifndef ATTRS_H
#define ATTRS_H

enum attr_id {
    ATTR_NONE,
#define ATTR(id, name, ...) ATTR_##name = (id),
#include "attrs.def"
#undef ATTR
    /* Ids below this are asked of the driver and kept, whether the table knows them or not. */
    ATTR_LIMIT = 256
};

#endif

/*
 * With ATTRS_AS_TABLE defined, a second inclusion yields initialisers for an array of struct field
 * that is indexed by id. Only fields/fields.c does that, so the worker carries none of the prose.
 */
#ifdef ATTRS_AS_TABLE
#define ATTR_IS_COUNT .unit = UNIT_COUNT
#define ATTR_IS_BOOL .unit = UNIT_BOOL
#define ATTR_IS_BYTES .unit = UNIT_BYTES
#define ATTR_IS_KHZ .unit = UNIT_KHZ
#define ATTR_IS_BITS .unit = UNIT_BITS
#define ATTR_IS_PCI_ID .unit = UNIT_PCI_ID
#define ATTR_IS_ENUM(names) .unit = UNIT_ENUM, .constants = (names)
#define ATTR_IS_MASK(names) .unit = UNIT_MASK, .constants = (names)
#define ATTR(id, NAME, others, kind, where, text) \
    [id] = {.name = #NAME,                        \
            .aliases = (others),                  \
            ATTR_IS_##kind,                       \
            .group = GROUP_##where,               \
            .meaning = (text)},
#include "attrs.def"
#undef ATTR
#endif
