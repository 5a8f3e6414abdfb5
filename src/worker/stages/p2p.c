/* --p2p: copies from this GPU to each of its selected peers, and checks what arrives. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "worker/stages/test_context.h"

#define COPY_SIZE (32 * MIB)
#define WORDS (COPY_SIZE / sizeof(uint32_t))

static void copy_to_peer(const struct job *job)
{
    MUST(cuMemcpyPeerAsync, job->to, job->peer, job->from, job->test->context, job->size, NULL);
}

static uint32_t pattern(size_t word)
{
    return (uint32_t)(word + 1) * 0x9e3779b1U;
}

/* So that a copy that does nothing shows. */
static void clear_destination(const struct job *job)
{
    MUST(cuCtxSetCurrent, job->peer);
    MUST(cuMemsetD32_v2, job->to, 0, WORDS);
    MUST(cuCtxSynchronize, );
    MUST(cuCtxSetCurrent, job->test->context);
}

/* Without access enabled, the copy would go through the host. False if it has too many peers. */
static bool open_peer(struct job *job, CUdevice peer)
{
    MUST(cuCtxCreate_v2, &job->peer, 0, peer);
    MUST(cuMemAlloc_v2, &job->to, job->size);
    clear_destination(job);

    CUresult result = TRY(cuCtxEnablePeerAccess, job->peer, 0);
    if (result != CUDA_ERROR_TOO_MANY_PEERS)
        must(result);
    return result == CUDA_SUCCESS;
}

static void verify(const struct job *job, uint32_t *words)
{
    MUST(cuCtxSynchronize, );
    MUST(cuCtxSetCurrent, job->peer);
    MUST(cuMemcpyDtoH_v2, words, job->to, job->size);
    MUST(cuCtxSetCurrent, job->test->context);
    emit_call("cuMemcpyPeerAsync");
    for (size_t i = 0; i < WORDS; i++)
        if (words[i] != pattern(i))
            wrong_word(WRONG_IN_PEER_COPY, i, words[i], pattern(i));
}

/* False if the driver allows no more peers. The rate is in MB/s, or UNKNOWN. */
static bool test_peer(struct job *job, CUdevice peer, uint32_t *words, int64_t *rate)
{
    bool is_open = open_peer(job, peer);

    if (is_open) {
        /* The timed copies would mend a first one that went wrong, so both are checked. */
        copy_to_peer(job);
        verify(job, words);
        clear_destination(job);
        *rate = job_rate(job, (double)job->size);
        verify(job, words);
    }
    MUST(cuCtxDestroy_v2, job->peer);
    MUST(cuCtxSetCurrent, job->test->context);
    return is_open;
}

void run_p2p(const struct test_context *test)
{
    static char rates[MAX_GPUS * sizeof ",255:1000000000000000000"];
    static char refused[MAX_GPUS * sizeof ",255"];
    struct job job = {.enqueue = copy_to_peer, .test = test, .size = COPY_SIZE};
    uint32_t *words = host_alloc(COPY_SIZE);
    size_t length = 0;

    begin_step("p2p");
    for (size_t i = 0; i < WORDS; i++)
        words[i] = pattern(i);
    MUST(cuMemAlloc_v2, &job.from, job.size);
    MUST(cuMemcpyHtoD_v2, job.from, words, job.size);

    for (int index = 0; index < MAX_GPUS; index++) {
        char address[33] = "";
        CUdevice peer = 0;
        int can = 0;

        if (test->query->skipped_gpus[index] || index == test->query->tested_gpu)
            continue;
        MUST(cuDeviceGet, &peer, index);
        MUST(cuDeviceCanAccessPeer, &can, test->device, peer);
        if (!can)
            continue;
        MUST(cuDeviceGetPCIBusId, address, (int)sizeof address - 1, peer);
        begin_step("copy to GPU %d (%s)", index, address);
        int64_t rate = UNKNOWN;
        if (!test_peer(&job, peer, words, &rate))
            snprintf(strchr(refused, '\0'), sizeof ",255", "%s%u", *refused ? "," : "",
                     (uint8_t)index);
        if (rate != UNKNOWN)
            length += (size_t)snprintf(rates + length, sizeof rates - length, "%s%d:%" PRId64,
                                       length ? "," : "", index, rate);
    }
    emit_text(KEY_gpu_peer_mbs, rates);
    emit_text(KEY_gpu_refused_peers, *refused ? refused : NULL);
    free(words);
}
