#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

#include "base/message.h"

/* A test build gives every allocation a block of its own, so that a sanitizer sees its bounds. */
#ifndef ARENA_BLOCK
#define ARENA_BLOCK (256 * (size_t)1024)
#endif

struct block {
    struct block *next;
    uint64_t room[];
};

static struct block *blocks;
static char *spare;
static size_t spare_size;
static unsigned epoch;

static void *new_block(size_t size)
{
    struct block *block = calloc(1, sizeof *block + size);

    if (!block)
        refuse("out of memory");
    block->next = blocks;
    blocks = block;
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
    if (size > spare_size) {
        spare = new_block(ARENA_BLOCK);
        spare_size = ARENA_BLOCK;
    }
    spare += size;
    spare_size -= size;
    return spare - size;
}

void *grow(void *items, size_t count, size_t size)
{
    if (count & (count - 1))
        return items;

    void *larger = allocate(count ? 2 * count : 1, size);
    return count ? memcpy(larger, items, count * size) : larger;
}

void arena_reset(void)
{
    while (blocks) {
        struct block *next = blocks->next;

        free(blocks);
        blocks = next;
    }
    spare_size = 0;
    epoch++;
}

unsigned arena_epoch(void)
{
    return epoch;
}
