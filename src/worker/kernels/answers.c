/* The frame, and the units of plain arithmetic. The worker has no libm. */
#include "worker/kernels/answers.h"

#include <string.h>

#define FOR_EACH_THREAD(thread)                  \
    for (struct thread *thread = block->threads; \
         (thread) < block->threads + kernel_threads(kernel); (thread)++)

uint32_t expected_hash(const struct kernel *kernel, struct arguments arguments)
{
    static struct block block;
    uint32_t sum = 0;

    block.arguments = arguments;
    for (uint32_t t = 0; t < kernel_threads(kernel); t++)
        block.threads[t] = (struct thread){mix(t * 0x9e3779b1U + arguments.seed), t};
    for (block.round = 0; block.round < arguments.rounds; block.round++)
        kernel->answer(&block, kernel);
    for (uint32_t t = 0; t < kernel_threads(kernel); t++)
        sum += mix(block.threads[t].hash);
    return sum;
}

void fold_float(struct thread *thread, double value)
{
    float rounded = (float)value;
    uint32_t word;

    memcpy(&word, &rounded, sizeof word);
    fold(thread, word);
}

void fold_double(struct thread *thread, double value)
{
    uint64_t words;

    memcpy(&words, &value, sizeof words);
    fold(thread, (uint32_t)words);
    fold(thread, (uint32_t)(words >> 32));
}

double as_double(uint32_t low, uint32_t high)
{
    uint64_t words = (uint64_t)high << 32 | low;
    double value;

    memcpy(&value, &words, sizeof value);
    return value;
}

double decode_float(uint32_t word, int bits, int exponent_bits)
{
    uint64_t sign = word >> (bits - 1) & 1, rest = word & ((1U << (bits - 1)) - 1);
    uint64_t words = sign << 63 | ((rest << (53 - bits + exponent_bits)) +
                                   ((1024ULL - (1U << (exponent_bits - 1))) << 52));

    return as_double((uint32_t)words, (uint32_t)(words >> 32));
}

void answer_int32(struct block *block, const struct kernel *kernel)
{
    FOR_EACH_THREAD (thread) {
        uint32_t a = draw(thread), b = draw(thread), c = draw(thread);

        fold(thread, a * b + c);
        fold(thread, (uint32_t)((uint64_t)a * b >> 32));
        fold(thread, (a >> c % 32) - b);
        fold(thread, ((int32_t)a < (int32_t)b ? a : b) + (uint32_t)__builtin_popcount(c));
    }
}

static double float_operand(const struct block *block, struct thread *thread)
{
    return decode_float(operand(block, thread), 32, 8);
}

/* A double holds each of these exactly, so they are rounded only once. */
void answer_fp32(struct block *block, const struct kernel *kernel)
{
    FOR_EACH_THREAD (thread) {
        double a = float_operand(block, thread), b = float_operand(block, thread),
               c = float_operand(block, thread);

        fold_float(thread, a * b + c);
        fold_float(thread, b * c);
        fold_float(thread, a + c);
        fold(thread, (uint32_t)(int32_t)(a * 0x1p20));
    }
}

void answer_fp64(struct block *block, const struct kernel *kernel)
{
    __extension__ typedef __int128 wide;

    FOR_EACH_THREAD (thread) {
        double x[3];
        wide whole[3];

        for (int i = 0; i < 3; i++) {
            uint32_t low = draw(thread);

            x[i] = as_double(low, operand(block, thread));
            whole[i] = (int64_t)(x[i] * 0x1p52);
        }
        fold_double(thread,
                    (double)(whole[0] * whole[1] + whole[2] * (INT64_C(1) << 52)) * 0x1p-104);
        fold_double(thread, x[1] * x[2]);
        fold_double(thread, x[0] + x[2]);
    }
}

/* Rounds to the nearest half, and to the even one of two. */
static uint32_t encode_half(double value)
{
    double steps = (value < 0 ? -value : value) * 0x1p24;
    uint32_t exponent = 0;

    for (; steps >= 2048; exponent++)
        steps /= 2;
    steps += 0x1p52;
    return (value < 0 ? 0x8000U : 0) | ((exponent << 10) + (uint32_t)(steps - 0x1p52));
}

void answer_fp16(struct block *block, const struct kernel *kernel)
{
    FOR_EACH_THREAD (thread) {
        uint32_t x = operand(block, thread), y = operand(block, thread), z = operand(block, thread);
        uint32_t pairs[3] = {0};

        for (int shift = 0; shift < 32; shift += 16) {
            double a = decode_float(x >> shift, 16, 5), b = decode_float(y >> shift, 16, 5),
                   c = decode_float(z >> shift, 16, 5);

            pairs[0] |= encode_half(a * b + c) << shift;
            pairs[1] |= encode_half(b * c) << shift;
            pairs[2] |= encode_half(a + c) << shift;
        }
        for (int i = 0; i < 3; i++)
            fold(thread, pairs[i]);
    }
}

void answer_special(struct block *block, const struct kernel *kernel)
{
    FOR_EACH_THREAD (thread) {
        float a = (float)float_operand(block, thread), b = (float)float_operand(block, thread);

        for (int i = 0; i < 9; i++)
            fold(thread, i < 6 ? 0 : 1024);
        fold_float(thread, (double)(a / b));
    }
}

void answer_shuffle(struct block *block, const struct kernel *kernel)
{
    for (struct thread *warp = block->threads; warp < block->threads + kernel_threads(kernel);
         warp += 32) {
        uint32_t values[32];

        for (int lane = 0; lane < 32; lane++)
            values[lane] = draw(&warp[lane]);
        for (int lane = 0; lane < 32; lane++) {
            fold(&warp[lane], values[draw(&warp[lane]) % 32]);
            fold(&warp[lane], values[lane ^ 21]);
            fold(&warp[lane], values[lane >= 3 ? lane - 3 : lane]);
            fold(&warp[lane], values[lane + 7 < 32 ? lane + 7 : lane]);
        }
    }
}

void answer_burn_fma(struct block *block, const struct kernel *kernel)
{
    FOR_EACH_THREAD (thread) {
        double x[8];

        for (int i = 0; i < 8; i++)
            x[i] = decode_float(operand(block, thread), 16, 5);
        for (int i = 0; i < 16; i++)
            fold_float(thread, BURN_PRODUCTS * x[i % 4] * x[4 + i / 4]);
    }
}
