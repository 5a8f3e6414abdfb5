#include "model/cuda_library.h"

#include <string.h>

#include "base/str.h"

/* A name has the first row that it starts with. A wheel may have put a hash after the stem. */
static const struct library {
    const char *stem, *product;
    bool has_cudas_number; /* cuFFT and others count their own versions */
    bool is_optional;
} libraries[] = {
    {"libcudart", "CUDA's runtime", true, false},
    {"libcublasLt", "cuBLAS", true, false},
    {"libcublasmp", "cuBLASMp", false, true},
    {"libcublas", "cuBLAS", true, false},
    {"libcufft", "cuFFT", false, false},
    {"libcurand", "cuRAND", false, false},
    {"libcusolver", "cuSOLVER", false, false},
    {"libcusparseLt", "cuSPARSELt", false, true},
    {"libcusparse", "cuSPARSE", false, false},
    {"libnvrtc", "NVRTC", true, false},
    {"libnvJitLink", "nvJitLink", false, false},
    {"libcudnn", "cuDNN", false, true},
    {"libnccl", "NCCL", false, true},
};

static struct library find_library(const char *name)
{
    name = base_name(name);
    for (size_t i = 0; i < COUNT(libraries); i++)
        if (starts_with(name, libraries[i].stem))
            return libraries[i];
    return (struct library){0};
}

bool is_cuda_library(const char *name)
{
    return find_library(name).stem;
}

bool is_runtime_library(const char *name)
{
    return starts_with(base_name(name), "libcudart");
}

const char *product_name(const char *name)
{
    return find_library(name).product;
}

bool is_optional_library(const char *name)
{
    return find_library(name).is_optional;
}

bool is_seldom_used_library(const char *name)
{
    return starts_with(base_name(name), "libcufile") || starts_with(base_name(name), "libcupti");
}

bool names_cuda_library(const char *text)
{
    const char *stem = find_library(text).stem;

    if (!stem || !skip_prefix(&text, stem))
        return false;
    /* cuDNN has several parts. NCCL's plug-ins, such as libnccl-net.so, are not NVIDIA's. */
    if (streq(stem, "libcudnn"))
        text += strspn(text, "_abcdefghijklmnopqrstuvwxyz");
    if (!skip_prefix(&text, ".so"))
        return false;
    return !*text || (*text == '.' && is_version(text + 1));
}

int64_t version_in_name(const char *name)
{
    const char *version = strstr(base_name(name), ".so.");
    int64_t major, minor = 0;

    if (!version)
        return 0;
    version += strlen(".so.");
    if (!parse_digits(&version, 10, &major) || major > 99)
        return 0;
    if (skip_prefix(&version, "."))
        parse_digits(&version, 10, &minor);
    return 1000 * major + 10 * MIN(minor, 99);
}

int64_t runtime_in_name(const char *name)
{
    int64_t version = find_library(name).has_cudas_number ? version_in_name(name) : 0;

    /* From CUDA 11, a runtime works on any driver of its major. */
    return version >= 11000 ? version / 1000 * 1000 : version;
}
