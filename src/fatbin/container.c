/*
 * A fat binary's containers. NVIDIA does not publish their layout: it was measured with toolkits
 * 12.0 to 13.2. Headers are never compressed.
 */
#include <string.h>

#include "base/arena.h"
#include "fatbin/payload.h"

struct container_header {
    char magic[4];
    uint16_t version, size;
    uint64_t entries_size;
};

struct entry_header {
    uint16_t kind, unused;
    uint32_t size;
    uint64_t payload_size, compressed_size;
    uint16_t ptx_minor, ptx_major;
    uint32_t target; /* 10 * major + minor */
    uint64_t name, flags;
};

/* A header of 64 bytes or more goes on so. */
struct long_entry_header {
    struct entry_header start;
    uint64_t unused, unpacked_size;
};

enum { KIND_PTX = 1, KIND_CUBIN = 2, KIND_LTO = 8 };
enum { IS_LZ4 = 0x2000, IS_ZSTD = 0x8000, HAS_SUFFIX_A = 0x100000, HAS_SUFFIX_F = 0x200000 };
enum { LARGEST_TARGET = 9999 };

static struct target target_of(const struct entry_header *entry)
{
    return (struct target){.code = entry->kind == KIND_CUBIN ? CODE_CUBIN
                                   : entry->kind == KIND_PTX ? CODE_PTX
                                   : entry->kind == KIND_LTO ? CODE_LTO
                                                             : CODE_OTHER,
                           .capability = {(int)entry->target / 10, (int)entry->target % 10},
                           .suffix = entry->flags & HAS_SUFFIX_A   ? 'a'
                                     : entry->flags & HAS_SUFFIX_F ? 'f'
                                                                   : 0,
                           .ptx_version = entry->kind == KIND_PTX
                                              ? 100 * entry->ptx_major + MIN(entry->ptx_minor, 99)
                                              : 0};
}

static size_t find_target(const struct target *targets, size_t count, const struct target *wanted)
{
    size_t i = 0;

    while (i < count && memcmp(&targets[i], wanted, sizeof *wanted) != 0)
        i++;
    return i;
}

void add_container(struct reader *reader, const struct target *targets, const bool *zstd,
                   size_t count, enum place place)
{
    struct binary *binary = reader->binary;
    struct container_set set = {.place = place};
    size_t at = 0;

    for (size_t i = 0; i < count; i++) {
        size_t bit = find_target(binary->targets, binary->target_count, &targets[i]);

        if (bit == MAX_TARGETS) {
            reader->error = arena_printf("it has more than the limit of %d targets", MAX_TARGETS);
            return;
        }
        if (bit == binary->target_count)
            PUSH(binary->targets, binary->target_count) = targets[i];
        set.targets |= UINT64_C(1) << bit;
        set.zstd |= (uint64_t)zstd[i] << bit;
    }
    while (at < binary->set_count &&
           (binary->sets[at].targets != set.targets || binary->sets[at].zstd != set.zstd ||
            binary->sets[at].place != place))
        at++;
    if (at == MAX_CONTAINER_SETS) {
        reader->error = arena_printf("it has more than the limit of %d combinations of targets",
                                     MAX_CONTAINER_SETS);
        return;
    }
    if (at == binary->set_count)
        PUSH(binary->sets, binary->set_count) = set;
    binary->sets[at].count++;
}

/* The distinct targets of one container. One more than a file may have is kept, to be refused. */
struct targets {
    struct target at[MAX_TARGETS + 1];
    bool zstd[MAX_TARGETS + 1];
    size_t count;
};

static void remember(struct targets *targets, struct target target, bool zstd)
{
    if (targets->count < COUNT(targets->at) &&
        find_target(targets->at, targets->count, &target) == targets->count) {
        targets->zstd[targets->count] = zstd;
        targets->at[targets->count++] = target;
    }
}

/* PTX is as empty as the cubin that was made from it. */
static void drop_empty_ptx(struct targets *code, const struct targets *empty)
{
    size_t kept = 0;

    for (size_t i = 0; i < code->count; i++) {
        struct target as_cubin = {CODE_CUBIN, code->at[i].capability, code->at[i].suffix, 0};

        if (code->at[i].code != CODE_PTX ||
            find_target(empty->at, empty->count, &as_cubin) == empty->count) {
            code->zstd[kept] = code->zstd[i];
            code->at[kept++] = code->at[i];
        }
    }
    code->count = kept;
}

/* Moves the offset past the container, or as far into it as it is valid. */
static bool read_container(struct reader *reader, struct span span, uint64_t *offset,
                           enum place place)
{
    struct container_header header;
    struct targets code, empty;
    struct span entries;

    code.count = empty.count = 0;
    if (!read_at(reader, span, *offset, &header, sizeof header) ||
        memcmp(header.magic, CONTAINER_MAGIC, sizeof header.magic) != 0 || header.version != 1 ||
        header.size != sizeof header ||
        !span_within(span, *offset + sizeof header, header.entries_size, &entries))
        return false;
    *offset += sizeof header;
    while (entries.size) {
        struct long_entry_header whole = {0};
        const struct entry_header *entry = &whole.start;
        struct payload payload;

        if (entries.size < sizeof *entry ||
            !read_at(reader, entries, 0, &whole, (size_t)MIN(entries.size, sizeof whole)) ||
            entry->size < sizeof *entry || !entry->kind || entry->target > LARGEST_TARGET ||
            !span_within(entries, entry->size, entry->payload_size, &payload.span))
            return false;
        payload.packing = entry->flags & IS_ZSTD ? ZSTD_FRAME : entry->flags & IS_LZ4 ? LZ4 : PLAIN;
        payload.unpacked_size = entry->size >= sizeof whole ? whole.unpacked_size : 0;
        remember(payload_is_empty(reader, payload, target_of(entry)) ? &empty : &code,
                 target_of(entry), payload.packing == ZSTD_FRAME);
        entries = (struct span){payload.span.start + payload.span.size,
                                entries.size - entry->size - payload.span.size};
        *offset = entries.start - span.start;
    }
    reader->binary->has_empty_link |= !header.entries_size && place == PLACE_FATBIN;
    drop_empty_ptx(&code, &empty);
    if (code.count)
        add_container(reader, code.at, code.zstd, code.count, place);
    return true;
}

/* The offset of the next byte that is not padding. */
static uint64_t skip_padding(struct reader *reader, struct span span, uint64_t offset)
{
    char bytes[4096];

    /* Nearly always there is none. */
    for (size_t most = 16, size; offset < span.size; offset += size, most = sizeof bytes) {
        size = (size_t)MIN(span.size - offset, most);
        if (!read_at(reader, span, offset, bytes, size))
            break;
        for (size_t i = 0; i < size; i++)
            if (bytes[i])
                return offset + i;
    }
    return span.size;
}

void read_containers(struct reader *reader, struct span span, enum place place)
{
    static struct finder finder;
    uint64_t offset = 0;

    finder_start(&finder, span, CONTAINER_MAGIC, strlen(CONTAINER_MAGIC),
                 strlen(CONTAINER_MAGIC) - 1);
    while (!reader->error &&
           (offset = place == PLACE_DATA ? find_next(reader, &finder, offset)
                                         : skip_padding(reader, span, offset)) < span.size) {
        uint64_t start = offset;

        if (read_container(reader, span, &offset, place))
            continue;
        if (place != PLACE_DATA)
            malformed(reader, arena_printf("there is no valid container at offset %" PRIu64,
                                           span.start + start));
        offset = MAX(offset, start + 1);
    }
}
