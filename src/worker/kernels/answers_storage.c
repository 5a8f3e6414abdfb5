/* The host's copy of the units that keep words: registers, shared memory, caches and atomics. */
#include "worker/kernels/answers.h"

static void write_words(struct block *block)
{
    for (uint32_t i = 0; i < block->arguments.word_count; i++)
        block->words[i] = draw(&block->threads[i % UNIT_THREADS]);
}

static void read_words(struct block *block)
{
    uint32_t count = block->arguments.word_count;

    for (uint32_t i = 0; i < count; i++)
        fold(&block->threads[i % UNIT_THREADS], block->words[count - 1 - i]);
}

void answer_shared(struct block *block, const struct kernel *kernel)
{
    write_words(block);
    read_words(block);
    if (kernel->storage == L1_CACHE)
        read_words(block);
}

void answer_registers(struct block *block, const struct kernel *kernel)
{
    for (size_t t = 0; t < kernel_threads(kernel); t++) {
        struct thread *thread = &block->threads[t];
        uint32_t *registers = &block->words[t * HELD_REGISTERS];

        if (!block->round)
            for (uint32_t i = 0; i < HELD_REGISTERS; i++)
                registers[i] = thread->state + i;

        uint32_t previous = draw(thread);
        for (size_t i = 0; i < HELD_REGISTERS; i++)
            previous = registers[i] += previous * 0x2c1b3c6dU;
        fold(thread, previous);
    }
}

/* What a thread starts its own words with, and what it adds to the words of which other. */
struct update {
    uint32_t start, value, other;
};

static void draw_updates(struct block *block, const struct kernel *kernel, struct update *updates)
{
    for (size_t t = 0; t < kernel_threads(kernel); t++) {
        updates[t].start = draw(&block->threads[t]);
        updates[t].value = draw(&block->threads[t]);
        updates[t].other = draw(&block->threads[t]) % UNIT_THREADS;
    }
}

void answer_atomic_u32(struct block *block, const struct kernel *kernel)
{
    static struct update updates[UNIT_THREADS];
    uint32_t sums[UNIT_THREADS], maxima[UNIT_THREADS];

    draw_updates(block, kernel, updates);
    for (size_t t = 0; t < UNIT_THREADS; t++)
        sums[t] = maxima[t] = updates[t].start;
    for (const struct update *update = updates; update < updates + UNIT_THREADS; update++) {
        sums[update->other] += update->value;
        maxima[update->other] = MAX(maxima[update->other], update->value);
    }
    for (size_t t = 0; t < UNIT_THREADS; t++) {
        const uint32_t results[] = {sums[t], updates[t].value, updates[t].start, maxima[t],
                                    sums[t]};

        for (size_t i = 0; i < COUNT(results); i++)
            fold(&block->threads[t], results[i]);
    }
}

void answer_atomic_f32(struct block *block, const struct kernel *kernel)
{
    static struct update updates[UNIT_THREADS];
    int32_t sums[UNIT_THREADS];

    draw_updates(block, kernel, updates);
    for (size_t t = 0; t < UNIT_THREADS; t++)
        sums[t] = (int32_t)updates[t].start >> 18;
    for (const struct update *update = updates; update < updates + UNIT_THREADS; update++)
        sums[update->other] += (int32_t)update->value >> 18;
    for (size_t t = 0; t < UNIT_THREADS; t++)
        fold_float(&block->threads[t], sums[t]);
}
