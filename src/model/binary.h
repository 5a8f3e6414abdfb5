/* The GPU code that a file holds, the libraries that it needs, and whether it runs on each GPU. */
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

enum place {
    PLACE_FATBIN,     /* containers stand end to end, and anything else is an error */
    PLACE_LINK_INPUT, /* likewise; they were linked into another container, by nvcc -rdc */
    PLACE_DATA,       /* they may stand anywhere, as a pool from which the library picks */
};

/* The containers that have the same targets. Only they are counted, so memory stays bounded. */
struct container_set {
    uint64_t targets, zstd; /* a bit for each of the file's targets */
    enum place place;
    int64_t count;
};

/* A file, under whichever name it was found. Versions of CUDA are as cuda_version counts, or 0. */
struct binary {
    struct target *targets;
    size_t target_count;
    struct container_set *sets;
    size_t set_count;
    bool has_empty_link; /* the link of nvcc -rdc left a container without entries */

    int64_t runtime_version;
    enum { COMPILES_NOTHING, COMPILES_PTX, COMPILES_CUBINS } compiles; /* at run time, with NVRTC */
    int64_t nvrtc_version;                                             /* if it is NVRTC itself */

    /* What the loader reads. The machine is 0 unless it is a 64-bit library or program. */
    int machine;
    bool is_program, skips_system_folders;
    const char *soname, *rpath, *runpath;
    struct strvec needed;

    bool is_listed; /* it has a program of its own */
};

/* A file that is loaded along with a program. */
struct member {
    const char *name; /* as it was asked for */
    const char *path;
    const struct binary *file; /* NULL if it was not found */
    const struct member *needed_by;
};

/* A file that gets a verdict. Its first member is the file itself. */
struct program {
    enum { NAMED, IN_FOLDER, ONLY_NEEDED } origin;
    size_t argument;     /* the place of the path that led to it */
    const char *package; /* the folder of its Python package, or NULL */
    const struct member *members;
    size_t count;
};

struct binaries {
    struct strvec paths;
    struct program *at; /* those in which CUDA has any part */
    size_t count;
    struct strvec bad_files, notes;
    const char *replaced; /* the one that --output would replace */
    bool timed_out;
};

/* GPUs for which every file has the same verdict. */
struct gpu_kind {
    const char *name;
    struct capability capability;
    int64_t cuda_version;
    bool has_new_driver;   /* one that is new enough, in place of cuda_version */
    bool only_ptx, no_ptx; /* by CUDA_FORCE_PTX_JIT and CUDA_DISABLE_PTX_JIT */
    struct strvec hosts;
    const char *hostlist;
};

struct fit {
    /* From the best to the worst. */
    enum runs {
        RUNS_NO_CODE,
        RUNS_NATIVELY,
        RUNS_AS_PTX,
        RUNS_PARTLY,
        RUNS_UNKNOWN,
        RUNS_NOT
    } runs;
    enum obstacle {
        NO_OBSTACLE,
        NO_KERNEL,
        PTX_TOO_NEW,
        NVRTC_TOO_NEW,
        ZSTD,
        RUNTIME_TOO_NEW,
        LIBRARY_MISSING
    } obstacle;
    int64_t version; /* of the PTX or the CUDA that is too new */
    const char *why_unknown;
    const struct member *decider; /* the member with the worst verdict */

    /* Of the file's own code. */
    int64_t containers, running, main_containers, main_running;

    const struct result *failure; /* what it would fail with, if it counts */
    const char *replaced_by;      /* a file that runs in its place */
    bool counts;                  /* it fails the run */
};

struct fits {
    struct binaries binaries;
    struct gpu_kind **kinds;
    size_t kind_count;
    struct fit *at; /* for each program, one for each kind */
    struct result *results;
};

/* "sm_90a" and "compute_80", in order. */
struct strvec target_names(const struct binary *binary);

/* The paths from the program to the member. */
struct strvec member_chain(const struct member *member);

bool is_cuda_library(const char *name);

/* The folder whose files share a line of the output with it: its package's, or its own. */
const char *program_folder(const struct program *program);

#endif
