/* --test: do data and a kernel really pass through this GPU unharmed? */
#include "driver/kernels.h"
#include "driver/rig.h"
#include "driver/worker.h"

static void expect(size_t word, uint32_t found, uint32_t expected)
{
    if (found != expected)
        tell_wrong("word %zu is 0x%08" PRIx32 ", not 0x%08" PRIx32, word, found, expected);
}

static void test_copies(const struct rig *rig)
{
    begin_step("copy");
    /* An odd factor makes every word different, so that a stuck address line shows too. */
    for (size_t i = 0; i < rig->threads; i++)
        rig->sent[i] = (uint32_t)(i + 1) * 0x9e3779b1U;
    MUST(cuMemcpyHtoD_v2, rig->in, rig->sent, rig->size);
    MUST(cuMemcpyDtoH_v2, rig->received, rig->in, rig->size);
    for (size_t i = 0; i < rig->threads; i++)
        expect(i, rig->received[i], rig->sent[i]);
}

static void test_kernel(struct rig *rig)
{
    begin_step("compile");
    CUfunction scramble = compile(scramble_ptx, "scramble");

    begin_step("kernel");
    /* Else the answers of an earlier run could pass for those of a kernel that never ran. */
    MUST(cuMemsetD32_v2, rig->out, 0, rig->threads);
    launch(rig, scramble, (void *[]){&rig->in, &rig->out});
    MUST(cuCtxSynchronize, );
    MUST(cuMemcpyDtoH_v2, rig->received, rig->out, rig->size);
    tell_call("the kernel's result");
    for (size_t i = 0; i < rig->threads; i++)
        expect(i, rig->received[i], scramble_result(rig->sent, i));
}

void self_test(int index, bool and_measure)
{
    static struct rig rig;

    tell_about(index);
    rig_open(&rig, index);
    test_copies(&rig);
    test_kernel(&rig);
    if (and_measure)
        measure(&rig);
    begin_step("done");
}
