/*
 *     WATCHDOG=ms    a launch that took longer makes the next one fail
 *     SLOW=n         each launch takes n times as long
 *     ELAPSED=ms     the time between any two events is that
 */
#include "shim.h"

/* Before a launch, with a factor of 0, it notes the time. After it, it waits in proportion. */
static const char delay_ptx[] =
    ".version 6.0\n.target sm_50\n.address_size 64\n.global .u64 starts[2];\n"
    ".visible .entry delay(.param .u32 stream, .param .u32 factor) {"
    ".reg .u32 i, n; .reg .u64 at, start, now, wide, end; .reg .pred p;"
    "ld.param.u32 i, [stream]; ld.param.u32 n, [factor];"
    "mov.u64 at, starts; mad.wide.u32 at, i, 8, at; mov.u64 now, %globaltimer;"
    "setp.eq.u32 p, n, 0; @p st.global.u64 [at], now; @p ret;"
    "ld.global.u64 start, [at]; sub.u64 now, now, start; cvt.u64.u32 wide, n;"
    "mad.lo.u64 end, now, wide, start;"
    "wait: mov.u64 now, %globaltimer; setp.lt.u64 p, now, end; @p bra wait; }";

/* Events time each launch in its own stream, since waiting for it would keep two streams apart. */
static struct watch {
    CUevent start, end;
} watches[4096];
static size_t started, checked;

static void delay(CUstream stream, uint32_t factor)
{
    static CUfunction function;
    uint32_t is_side_stream = stream != NULL;

    if (!getenv("SLOW"))
        return;
    if (!function) {
        CUmodule module = NULL;

        if (REAL(cuModuleLoadData)(&module, delay_ptx) ||
            REAL(cuModuleGetFunction)(&function, module, "delay"))
            abort();
    }
    if (REAL(cuLaunchKernel)(function, 1, 1, 1, 1, 1, 1, 0, stream,
                             (void *[]){&is_side_stream, &factor}, NULL))
        abort();
}

void before_launch(CUstream stream)
{
    struct watch *watch = &watches[started % COUNT(watches)];

    if (getenv("WATCHDOG") && !watch->start) {
        cuEventCreate(&watch->start, 0);
        cuEventCreate(&watch->end, 0);
    }
    delay(stream, 0);
    if (watch->start)
        cuEventRecord(watch->start, stream);
}

void after_launch(CUstream stream)
{
    delay(stream, (uint32_t)setting("SLOW"));
    if (getenv("WATCHDOG"))
        cuEventRecord(watches[started++ % COUNT(watches)].end, stream);
}

bool any_launch_was_long(void)
{
    for (; checked < started; checked++) {
        const struct watch *watch = &watches[checked % COUNT(watches)];
        float ms = 0;

        /* The next launch needs this pair of events. */
        if (started - checked == COUNT(watches))
            cuEventSynchronize(watch->end);
        if (REAL(cuEventElapsedTime)(&ms, watch->start, watch->end) != CUDA_SUCCESS)
            return false;
        if (ms > (float)setting("WATCHDOG"))
            return true;
    }
    return false;
}

CUresult cuEventElapsedTime(float *ms, CUevent start, CUevent end)
{
    CUresult result = REAL(cuEventElapsedTime)(ms, start, end);

    if (getenv("ELAPSED"))
        *ms = (float)setting("ELAPSED");
    return result;
}
