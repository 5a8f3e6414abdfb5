#include "worker/kernels/kernels.h"

#include "worker/kernels/answers.h"
#include "worker/kernels/ptx.h"

EMBED_FILE(frame_ptx, "src/worker/kernels/frame.ptx");
EMBED_FILE(wgmma_ptx, "src/worker/kernels/burn_wgmma.ptx");
EMBED_FILE(mma16_ptx, "src/worker/kernels/burn_mma16.ptx");
EMBED_FILE(mma8_ptx, "src/worker/kernels/burn_mma8.ptx");
EMBED_FILE(fma_ptx, "src/worker/kernels/burn_fma.ptx");

#define ANY INT32_MAX
#define ALL UINT32_MAX
#define TARGET(version, capability) ".version " #version "\n.target sm_" #capability

/* A shape is its counts of registers for A, B and D, and the operands of its instruction. */
#define M16_COUNTS 4, 2, 4
#define M16_PTX "{d0, d1, d2, d3}, {a0, a1, a2, a3}, {b0, b1}, {c, c, c, c}; $for(i, 4, $fold(d$i))"
#define M8_COUNTS 1, 1, 2
#define M8_PTX "{d0, d1}, {a0}, {b0}, {c, c}; $for(i, 2, $fold(d$i))"
#define TURING_COUNTS 2, 1, 4
#define TURING_PTX "{d0, d1, d2, d3}, {a0, a1}, {b0}, {c, c, c, c}; $for(i, 4, $fold(d$i))"
#define VOLTA_COUNTS 2, 2, 8
#define VOLTA_PTX                                                                                 \
    "{d0, d1, d2, d3, d4, d5, d6, d7}, {a0, a1}, {b0, b1}, {c, c, c, c, c, c, c, c}; $for(i, 8, " \
    "$fold(d$i))"
#define F32_PTX "shr.s32 c, state, 28; cvt.rn.f32.s32 c, c;"
#define S32_PTX "shr.s32 c, state, 28;"

const struct kernel unit_kernels[] = {
#define UNIT(name, first, last, version, answer, keep, set, ptx) \
    {name, first, last, TARGET(version, first), ptx, answer, {keep, set}, {keep, set}, {0}, 0},
#define MMA(name, first, last, version, element, shape, sum, instruction, keep, set, ...) \
    {name,                                                                                \
     first,                                                                               \
     last,                                                                                \
     TARGET(version, first),                                                              \
     "$for(i, 4, $operand(a$i)) $for(i, 2, $operand(b$i))" sum##_PTX                      \
     "mma.sync.aligned." instruction " " shape##_PTX,                                     \
     answer_mma,                                                                          \
     {keep, set},                                                                         \
     {__VA_ARGS__},                                                                       \
     {element, shape##_COUNTS},                                                           \
     0},
#include "worker/kernels/units.def"
    {0},
};

/* Random signs and mantissas are what draws the most power. */
#define BURN_MASKS             \
    {0x83c083c0, 0x3c003c00},  \
    {                          \
        0x83ff83ff, 0x38003800 \
    }

const struct kernel burn_kernels[] = {
    {"wgmma", 90, 90, TARGET(8.0, 90a), wgmma_ptx, answer_wgmma, BURN_MASKS, {F16, M16_COUNTS}, 64},
    {"mma.m16n8k16",
     80,
     ANY,
     TARGET(7.0, 80),
     mma16_ptx,
     answer_burn_mma,
     BURN_MASKS,
     {F16, M16_COUNTS},
     64},
    {"mma.m16n8k8",
     75,
     ANY,
     TARGET(6.5, 75),
     mma8_ptx,
     answer_burn_mma,
     BURN_MASKS,
     {F16, TURING_COUNTS},
     32},
    {"fma", 0, ANY, TARGET(3.2, 20), fma_ptx, answer_burn_fma, BURN_MASKS, {0}, 16},
    {0},
};

const char *kernel_ptx(const struct kernel *kernel)
{
    bool burns = kernel->accumulators;
    /* answers.h has the host's copies of the first four. */
    struct macro macros[] = {
        {"draw",
         "mad.lo.u32 state, state, 1664525, 1013904223; shr.u32 tmp, state, 15; xor.b32 $x, state, "
         "tmp;\n",
         NULL},
        {"operand", "$draw($x) and.b32 $x, $x, keep; or.b32 $x, $x, set;\n", NULL},
        {"fold",
         "mov.b32 value, $x; xor.b32 hash, hash, value; mul.lo.u32 hash, hash, 0x9e3779b1; "
         "shl.b32 tmp, hash, 13; shr.u32 hash, hash, 19; or.b32 hash, hash, tmp;\n",
         NULL},
        {"mix",
         "$for(m, 3, mul.lo.u32 $x, $x, 0x2c1b3c6d; shr.u32 tmp, $x, 15; xor.b32 $x, $x, tmp;)",
         NULL},
        {"name", kernel->name, NULL},
        {"target", kernel->target, NULL},
        {"entry", kernel_entry(kernel), NULL},
        {"bounds", burns ? ".maxntid 256\n.minnctapersm 2" : ".maxntid 1024", NULL},
        {"body", burns ? "$text" : ".reg .b32 a<4>, b<2>, c, d<8>;\n.reg .b64 f<6>;\nagain:\n$text",
         NULL},
        {"text", kernel->ptx, NULL},
    };

    for (size_t i = 1; i < COUNT(macros); i++)
        macros[i].outer = &macros[i - 1];
    return ptx_expand(frame_ptx, &macros[COUNT(macros) - 1]);
}
