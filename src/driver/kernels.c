#include "driver/kernels.h"

#define TWICE(text) text text
#define TIMES_8(text) TWICE(TWICE(TWICE(text)))
#define TIMES_32(text) TWICE(TWICE(TIMES_8(text)))

/* CUDA 5.5's PTX, for Fermi. Every later driver compiles it for whatever GPU it drives. */
#define PREAMBLE ".version 3.2\n.target sm_20\n.address_size 64\n"

/* Leaves the thread's place in its block in %t, and its word's offset in the grid in %offset. */
#define FIND_THREAD                 \
    ".reg .u32 %t, %i;\n"           \
    ".reg .u64 %offset, %at;\n"     \
    "mov.u32 %t, %tid.x;\n"         \
    "mov.u32 %i, %ctaid.x;\n"       \
    "mad.lo.u32 %i, %i, 256, %t;\n" \
    "mul.wide.u32 %offset, %i, 4;\n"

#define POINT_INTO(array)              \
    "ld.param.u64 %at, [" array "];\n" \
    "cvta.to.global.u64 %at, %at;\n"   \
    "add.u64 %at, %at, %offset;\n"

_Static_assert(BLOCK_THREADS == 256 && FMAS_PER_ROUND == 8 * 32, "the PTX spells these out");

// clang-format off
const char scramble_ptx[] =
    PREAMBLE
    ".visible .entry scramble(.param .u64 in, .param .u64 out) {\n"
    ".shared .align 4 .u32 words[256];\n"
    ".reg .u32 %x, %y;\n"
    ".reg .u64 %words;\n"
    ".reg .f32 %f;\n"
    FIND_THREAD
    POINT_INTO("in")
    "ld.global.u32 %x, [%at];\n"

    /* Trade words with the thread at the other end of the block. */
    "mov.u64 %words, words;\n"
    "mad.wide.u32 %at, %t, 4, %words;\n"
    "st.shared.u32 [%at], %x;\n"
    "bar.sync 0;\n"
    "xor.b32 %y, %t, 255;\n"
    "mad.wide.u32 %at, %y, 4, %words;\n"
    "ld.shared.u32 %x, [%at];\n"

    TIMES_8(
        "mad.lo.u32 %x, %x, 1664525, %i;\n"
        "shr.u32 %y, %x, 21;\n"
        "cvt.rn.f32.u32 %f, %y;\n"
        "fma.rn.f32 %f, %f, %f, %f;\n"
        "cvt.rzi.u32.f32 %y, %f;\n"
        "xor.b32 %x, %x, %y;\n")

    POINT_INTO("out")
    "st.global.u32 [%at], %x;\n"
    "}\n";

#define EACH_CHAIN(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7)
#define START(n) "add.u32 %y, %t, " #n ";\ncvt.rn.f32.u32 %x" #n ", %y;\n"
#define STEP(n) "fma.rn.f32 %x" #n ", %x" #n ", %one, 1.0;\n"
#define SUM(n) "add.f32 %sum, %sum, %x" #n ";\n"

/*
 * Eight independent chains hide the latency of an FMA, and 256 to a round make the loop's own three
 * instructions about 1% of the whole. The factor is an argument so that it cannot be folded away.
 */
const char burn_ptx[] =
    PREAMBLE
    ".visible .entry burn(.param .u64 out, .param .u32 rounds, .param .f32 one) {\n"
    ".reg .f32 %x<8>, %one, %sum;\n"
    ".reg .u32 %y, %left;\n"
    ".reg .pred %more;\n"
    FIND_THREAD
    "ld.param.u32 %left, [rounds];\n"
    "ld.param.f32 %one, [one];\n"
    EACH_CHAIN(START)

    "again:\n"
    ".pragma \"nounroll\";\n"
    TIMES_32(EACH_CHAIN(STEP))
    "sub.u32 %left, %left, 1;\n"
    "setp.ne.u32 %more, %left, 0;\n"
    "@%more bra again;\n"

    "mov.f32 %sum, 0.0;\n"
    EACH_CHAIN(SUM)
    POINT_INTO("out")
    "st.global.f32 [%at], %sum;\n"
    "}\n";
// clang-format on

/* The float step squares 11 bits, so it is exact, and integers can stand in for it. */
uint32_t scramble_result(const uint32_t *in, size_t thread)
{
    uint32_t x = in[thread ^ (BLOCK_THREADS - 1)];

    for (int round = 0; round < 8; round++) {
        x = x * 1664525 + (uint32_t)thread;
        x ^= (x >> 21) * (x >> 21) + (x >> 21);
    }
    return x;
}

/* Each FMA adds one. The sum is exact while it stays below 2^24, so for 65,000 rounds. */
float burn_result(size_t thread, uint32_t rounds)
{
    return (float)(8 * (thread % BLOCK_THREADS) + 28 + (size_t)rounds * FMAS_PER_ROUND);
}
