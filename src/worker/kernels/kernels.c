/* The tables of kernels. */
#include "worker/kernels/kernels.h"

#include "worker/kernels/answers.h"

EMBED_FILE(registers_ptx, "src/worker/kernels/unit_registers.ptx");
EMBED_FILE(wgmma_ptx, "src/worker/kernels/burn_wgmma.ptx");
EMBED_FILE(mma16_ptx, "src/worker/kernels/burn_mma16.ptx");
EMBED_FILE(mma8_ptx, "src/worker/kernels/burn_mma8.ptx");
EMBED_FILE(mma4_ptx, "src/worker/kernels/burn_mma4.ptx");
EMBED_FILE(fma_ptx, "src/worker/kernels/burn_fma.ptx");

#define ANY INT32_MAX
#define ALL UINT32_MAX

/* A shape is its counts of registers for A, B and D, and the operands of its instruction. */
#define M16_COUNTS 4, 2, 4
#define M16_PTX "{d0, d1, d2, d3}, {a0, a1, a2, a3}, {b0, b1}, {c, c, c, c}; $for(i, 4, $fold(d$i))"
#define M8_COUNTS 1, 1, 2
#define M8_PTX "{d0, d1}, {a0}, {b0}, {c, c}; $for(i, 2, $fold(d$i))"
#define TURING_COUNTS 2, 1, 4
#define TURING_PTX "{d0, d1, d2, d3}, {a0, a1}, {b0}, {c, c, c, c}; $for(i, 4, $fold(d$i))"
#define VOLTA_COUNTS 2, 2, 8
#define VOLTA_PTX                                                                     \
    "{d0, d1, d2, d3, d4, d5, d6, d7}, {a0, a1}, {b0, b1}, {c, c, c, c, c, c, c, c};" \
    "$for(i, 8, $fold(d$i))"

/* These draw the operands of a matrix product, and the number c that is added to it. */
#define MATRICES_PTX "$for(i, 4, $operand(a$i)) $for(i, 2, $operand(b$i))"
#define F32_PTX MATRICES_PTX "shr.s32 c, state, 28; cvt.rn.f32.s32 c, c;"
#define S32_PTX MATRICES_PTX "shr.s32 c, state, 28;"

/*
 * wgmma reads B from shared memory. Each warp stores its registers of B there, 256 bytes in the
 * order of the lanes, and the four warps of a group all multiply by those of the first. A
 * descriptor has the address and two strides, 128 and 256 bytes, each in units of 16.
 */
#define WGMMA_PTX(instruction, options)                                                   \
    "mov.u32 d4, words; and.b32 d5, t, -32; add.u32 d5, d5, t; mad.lo.u32 d5, d5, 4, d4;" \
    "st.shared.u32 [d5], b0; st.shared.u32 [d5 + 128], b1;"                               \
    "and.b32 d5, t, -128; mad.lo.u32 d5, d5, 8, d4; bfe.u32 d5, d5, 4, 14;"               \
    "cvt.u64.u32 f0, d5; or.b64 f0, f0, 0x1000080000; $for(i, 4, mov.b32 d$i, c;)"        \
    "fence.proxy.async.shared::cta; bar.sync 0; wgmma.fence.sync.aligned;"                \
    "wgmma.mma_async.sync.aligned." instruction " {d0, d1, d2, d3}, {a0, a1, a2, a3},"    \
    "f0, " options "; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"  \
    "$for(i, 4, $fold(d$i)) bar.sync 0;"

/* A unit's text is one round. */
#define ROUND ".reg .b32 a<4>, b<2>, c, d<8>;\n.reg .b64 f<6>;\nagain:\n.pragma \"nounroll\";\n"

#define ROW(name_, first_, last_, version_, answer_)                                        \
    .name = name_, .first = first_, .last = last_, .version = (int)(10 * (version_) + 0.5), \
    .answer = answer_

#define UNIT(name, first, last, version, answer, keep, set, text)                      \
    {ROW(name, first, last, version, answer), .ptx = ROUND text, .exact = {keep, set}, \
     .close = {keep, set}},
#define STORAGE(name, first, version, answer, kind, text)                  \
    {ROW(name, first, ANY, version, answer), .ptx = text, .storage = kind, \
     .has_slice = (kind) != REGISTER_FILE},
#define ATOMIC(name, answer, text) \
    {ROW(name, 20, ANY, 3.2, answer), .ptx = ROUND text, .has_slice = true},
#define MMA(name, first, last, version, element, shape, sum, instruction, keep, set, ...)          \
    {ROW(name, first, last, version, answer_mma),                                                  \
     .ptx = ROUND sum##_PTX "mma.sync.aligned." instruction " " shape##_PTX, .exact = {keep, set}, \
     .close = {__VA_ARGS__}, .mma = {element, shape##_COUNTS}},
#define WGMMA(name, element, sum, instruction, options, keep, set, ...) \
    {ROW(name, 90, 90, 8.0, answer_wgmma),                              \
     .is_specific = true,                                               \
     .ptx = ROUND sum##_PTX WGMMA_PTX(instruction, options),            \
     .exact = {keep, set},                                              \
     .close = {__VA_ARGS__},                                            \
     .mma = {element, M16_COUNTS}},

const struct kernel unit_kernels[] = {
#include "worker/kernels/units.def"
    {0},
};

/* Random signs and mantissas are what draws the most power. */
#define BURN(name, first, last, version, answer, text, count)                    \
    ROW(name, first, last, version, answer), .ptx = text, .accumulators = count, \
                                             .exact = {0x83c083c0, 0x3c003c00},  \
                                             .close = {0x83ff83ff, 0x38003800}

const struct kernel burn_kernels[] = {
    {BURN("wgmma", 90, 90, 8.0, answer_burn_wgmma, wgmma_ptx, 64), .mma = {F16, M16_COUNTS},
     .is_specific = true},
    {BURN("mma.m16n8k16", 80, ANY, 7.0, answer_burn_mma, mma16_ptx, 64), .mma = {F16, M16_COUNTS}},
    {BURN("mma.m16n8k8", 75, ANY, 6.5, answer_burn_mma, mma8_ptx, 32), .mma = {F16, TURING_COUNTS}},
    {BURN("mma.m8n8k4", 70, 72, 6.4, answer_burn_mma, mma4_ptx, 64), .mma = {F16, VOLTA_COUNTS}},
    {BURN("fma", 20, ANY, 3.2, answer_burn_fma, fma_ptx, 16)},
    {0},
};
