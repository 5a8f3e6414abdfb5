#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

#include "base/message.h"

/* A test build gives every allocation a block of its own, so that a sanitizer sees its bounds. */
#ifndef ARENA_BLOCK
#define ARENA_BLOCK (256 * (size_t)1024)
#endif

struct arena_block {
    struct arena_block *next;
    uint64_t room[];
};

static struct arena arena;
static unsigned epoch;

static void *new_block(size_t size)
{
    struct arena_block *block = calloc(1, sizeof *block + size);

    if (!block)
        refuse("out of memory");
    block->next = arena.blocks;
    arena.blocks = block;
    return block->room;
}

void *allocate(size_t count, size_t size)
{
    if (size && count > SIZE_MAX / 2 / size)
        refuse("out of memory");
    size *= count;
    if (size > ARENA_BLOCK / 8 || size == 0)
        return new_block(size);

    size += -size % sizeof(uint64_t);
    if (size > arena.spare_size) {
        arena.spare = new_block(ARENA_BLOCK);
        arena.spare_size = ARENA_BLOCK;
    }
    arena.spare += size;
    arena.spare_size -= size;
    return memset(arena.spare - size, 0, size);
}

void *grow(void *items, size_t count, size_t size)
{
    if (count & (count - 1))
        return items;

    void *larger = allocate(count ? 2 * count : 1, size);
    return count ? memcpy(larger, items, count * size) : larger;
}

struct arena arena_mark(void)
{
    return arena;
}

void arena_rewind(struct arena mark)
{
    while (arena.blocks != mark.blocks) {
        struct arena_block *next = arena.blocks->next;

        free(arena.blocks);
        arena.blocks = next;
    }
    arena = mark;
    epoch++;
}

unsigned arena_epoch(void)
{
    return epoch;
}
