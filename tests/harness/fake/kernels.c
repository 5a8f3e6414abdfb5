/* Does on the CPU what each kernel does. A launch of over 100 ms fails, as under a watchdog. */
#include <stdlib.h>
#include <string.h>

#include "api.h"
#include "base/str.h"
#include <stdio.h>

#define GPU (&profile.gpus[current])
#define ARGUMENT(type, n) (*(type *)arguments[n])

struct CUmod_st {
    const char *source;
};

static struct CUfunc_st {
    const char *name;
    /* Returns the milliseconds that it takes, or -1 for a bad address. */
    double (*run)(size_t blocks, void **arguments, bool corrupt);
} functions[4];

static struct CUmod_st loaded;

/* As the PTX does it, floats and all, so that the worker's shortcut is put to the test. */
void scramble(const uint32_t *in, uint32_t *out, size_t threads)
{
    for (size_t i = 0; i < threads; i++) {
        uint32_t x = in[i - i % 256 + (255 - i % 256)];

        for (int round = 0; round < 8; round++) {
            x = x * 1664525 + (uint32_t)i;

            float f = (float)(x >> 21);
            x ^= (uint32_t)(f * f + f);
        }
        out[i] = x;
    }
}

static bool fills_the_gpu_twice(size_t blocks)
{
    return (int64_t)blocks * 256 >= 2 * GPU->attrs[ATTR_MULTIPROCESSOR_COUNT] *
                                        GPU->attrs[ATTR_MAX_THREADS_PER_MULTIPROCESSOR];
}

static double run_scramble(size_t blocks, void **arguments, bool corrupt)
{
    uint32_t *in = resolve(ARGUMENT(CUdeviceptr, 0), blocks * 1024),
             *out = resolve(ARGUMENT(CUdeviceptr, 1), blocks * 1024);

    if (!in || !out || !fills_the_gpu_twice(blocks))
        return -1;
    scramble(in, out, blocks * 256);
    out[blocks * 256 - 1] ^= corrupt ? 4 : 0;
    return 0;
}

static double run_fp32_rate(size_t blocks, void **arguments, bool corrupt)
{
    static bool done;
    float *out = resolve(ARGUMENT(CUdeviceptr, 0), blocks * 1024);
    uint32_t rounds = ARGUMENT(uint32_t, 1);

    if (!out || !fills_the_gpu_twice(blocks))
        return -1;
    for (size_t i = 0; i < blocks * 256 && !done; i++) {
        out[i] = 0;
        for (uint32_t chain = 0; chain < 8; chain++)
            out[i] += (float)(i % 256 + chain + 32 * (size_t)rounds);
    }
    out[0] += (float)corrupt;
    done = true;
    return 2.0 * 256 * rounds * 256 * (double)blocks / (double)GPU->fp32_gflops / 1e6;
}

/* Any pattern of the cell and the seed will do, since the worker never computes it. */
static double run_memtest(size_t blocks, void **arguments, bool corrupt)
{
    size_t size = blocks * 4096;
    uint32_t *words = resolve(ARGUMENT(CUdeviceptr, 0), size), mode = ARGUMENT(uint32_t, 4);
    uint64_t *report = resolve(ARGUMENT(CUdeviceptr, 5), 120), first = ARGUMENT(uint64_t, 1);

    if (!words || !report)
        return -1;
    if (corrupt && mode == 3 && blocks > 1 && !first)
        words[0x1234] ^= 0x400;
    for (size_t i = 0; i < MIN(size, 1 << 20) / sizeof *words; i++) {
        uint32_t expected = ((uint32_t)(4 * first + i) * 0x9e3779b1U + ARGUMENT(uint32_t, 2)) ^
                            ARGUMENT(uint32_t, 3);
        uint32_t wrong = mode & 1 && !profile.blind ? words[i] ^ expected : 0;

        if (wrong && report[2] < 4) {
            report[3 + 3 * report[2]] = first + i / 4;
            memcpy((char *)&report[4 + 3 * report[2]] + i % 4 * sizeof wrong, &wrong, sizeof wrong);
        }
        report[1] += wrong != 0;
        report[2] += wrong != 0;
        words[i] = mode & 2 ? ~expected : words[i];
    }
    report[0] += blocks;
    return (mode == 3 ? 2 : 1) * (double)size / (double)GPU->device_gbs / 1e6;
}

static float from_half(uint16_t half)
{
    return (half & 0x8000 ? -1.0F : 1.0F) * (float)(1024 + (half & 1023)) *
           (float)(1 << (half >> 10 & 31)) / 0x1p25F;
}

/* As if a thread's first A and B stood for all of its inputs, which is so in the known round. */
static double run_burn(size_t blocks, void **arguments, bool corrupt)
{
    const uint16_t *in = resolve(ARGUMENT(CUdeviceptr, 0), 32768);
    uint64_t *out = resolve(ARGUMENT(CUdeviceptr, 1), blocks * 24),
             sms = (uint64_t)GPU->attrs[ATTR_MULTIPROCESSOR_COUNT];
    uint32_t rounds = ARGUMENT(uint32_t, 2), sum = 0;
    int products = strstr(loaded.source, "wgmma")  ? 64
                   : strstr(loaded.source, "k16")  ? 16
                   : strstr(loaded.source, "n8k8") ? 8
                                                   : 1;
    int accumulators = products > 8 ? 64 : products > 1 ? 32 : 16;
    double ms = 2.0 * accumulators * products * rounds * 256 * (double)blocks /
                (double)GPU->tensor_tflops / 1e9;

    if (!in || !out)
        return -1;
    for (size_t thread = 0; thread < 256 && !profile.blind; thread++) {
        float value = from_half(in[32 * thread]) * from_half(in[8192 + 32 * thread]) *
                      (float)rounds * (float)products;
        uint32_t hash = (uint32_t)thread, bits;

        memcpy(&bits, &value, sizeof bits);
        for (int i = 0; i < accumulators; i++)
            hash = hash * 8191 + bits;
        sum += (hash ^ hash >> 15) * 0x2c1b3c6d;
    }
    for (size_t block = 0; block < blocks; block++, out += 3) {
        out[0] = block % sms << 32 | (sum ^ (corrupt && block % sms == 1 && clock_ms > 500));
        out[1] = 1 + (uint64_t)(clock_ms * 1.5e6);
        out[2] = 1 + (uint64_t)((clock_ms + ms) * 1.5e6);
    }
    return MAX(ms, 0.002);
}

static struct CUfunc_st functions[] = {{"scramble", run_scramble},
                                       {"fp32_rate", run_fp32_rate},
                                       {"memtest", run_memtest},
                                       {"burn", run_burn}};

static void save_ptx(const char *text)
{
    char path[NAME_SIZE + sizeof "/XXXXXX"];

    snprintf(path, sizeof path, "%s/XXXXXX", profile.ptx_folder);
    if (*profile.ptx_folder)
        dprintf(mkstemp(path), "%s", text);
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    ENTER_CONTEXT;
    /* The real compiler would leave a cache file. */
    if (!streq(getenv("CUDA_CACHE_DISABLE"), "1"))
        enter("cache-file", current);
    if (*profile.rejected && strstr(image, profile.rejected))
        return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    save_ptx(image);
    loaded.source = image;
    *module = injected.nonsense ? NULL : &loaded;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    ENTER_CONTEXT;
    for (size_t i = 0; i < COUNT(functions) && module && strstr(module->source, name); i++)
        if (streq(name, functions[i].name)) {
            *function = injected.nonsense ? NULL : &functions[i];
            return CUDA_SUCCESS;
        }
    return CUDA_ERROR_NOT_FOUND;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **arguments, void **extra)
{
    ENTER_CONTEXT;
    if (!function || !grid_x || MAX(grid_x, grid_y) > 65535 || grid_z * block_y * block_z != 1 ||
        block_x != 256 || shared_bytes || stream || extra)
        return CUDA_ERROR_INVALID_VALUE;

    struct injection own = enter(function->name, current);
    double ms =
        injected.nonsense || own.nonsense
            ? 0.002
            : function->run((size_t)grid_x * grid_y, arguments, injected.corrupt || own.corrupt);
    clock_ms += ms;
    return ms < 0     ? CUDA_ERROR_ILLEGAL_ADDRESS
           : ms > 100 ? CUDA_ERROR_LAUNCH_TIMEOUT
                      : (CUresult)own.error;
}
