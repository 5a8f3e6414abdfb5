/* The GPU code that a file holds, and whether it runs on each kind of GPU. */
#ifndef MODEL_BINARY_H
#define MODEL_BINARY_H

#include "hardware/arch.h"
#include "model/verdict.h"

enum { MAX_TARGETS = 64, MAX_CONTAINER_SETS = 1024 };

/* What one entry of a container was compiled for. */
struct target {
    enum code { CODE_CUBIN, CODE_PTX, CODE_LTO, CODE_OTHER } code;
    struct capability capability;
    int suffix;      /* 'a', 'f' or 0 */
    int ptx_version; /* 100 * major + minor */
};

/* The containers that have the same targets. Only they are counted, so memory stays bounded. */
struct container_set {
    uint64_t targets;   /* a bit for each of the file's */
    bool is_link_input; /* it was linked into another container of the file, by nvcc -rdc */
    int64_t count;
};

struct binary {
    const char *path;
    bool in_folder;
    struct target *targets;
    size_t target_count;
    struct container_set *sets;
    size_t set_count;
    bool has_empty_link;     /* the link of nvcc -rdc left a container without entries */
    int64_t runtime_version; /* of the CUDA that it links to, as cuda_version counts; or 0 */
};

struct binaries {
    struct binary *at; /* those with GPU code */
    size_t count;
    struct strvec bad_files, notes;
    bool timed_out;
};

/* GPUs for which every file has the same verdict. */
struct gpu_kind {
    const char *name;
    struct capability capability;
    int64_t cuda_version;
    bool only_ptx, no_ptx; /* by CUDA_FORCE_PTX_JIT and CUDA_DISABLE_PTX_JIT */
    struct strvec hosts;
    const char *hostlist;
};

struct fit {
    enum runs { RUNS_NATIVELY, RUNS_AS_PTX, RUNS_PARTLY, RUNS_UNKNOWN, RUNS_NOT } runs;
    int64_t containers, running;
    int ptx_too_new; /* the version that the driver would refuse, or 0 */
    bool runtime_too_new;
    const char *why_unknown;
    const struct result *failure; /* if it does not run */
    const char *replaced_by;      /* a sibling that runs in its place */
};

struct fits {
    struct binaries binaries;
    struct gpu_kind **kinds;
    size_t kind_count;
    struct fit *at; /* for each file, one for each kind */
    struct result *results;
};

/* "sm_90a" and "compute_80", in order. */
struct strvec target_names(const struct binary *binary);

#endif
