/* The GPU code that a file holds, the libraries that it needs, and whether it runs on each GPU. */
#ifndef MODEL_BINARY_H
#define MODEL_BINARY_H

#include "hardware/arch.h"
#include "model/cuda_library.h"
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
    uint64_t targets, zstd;        /* a bit for each of the file's targets */
    uint8_t toolkits[MAX_TARGETS]; /* for each, the major of the CUDA that built the cubin, or 0 */
    enum place place;
    int64_t count;
};

enum compiler { NO_COMPILER, COMPILER_NVRTC, COMPILER_NVVM, COMPILER_PTXAS };

/* A file, under whichever name it was found. Versions of CUDA are as cuda_version counts, or 0. */
struct binary {
    struct target *targets;
    size_t target_count;
    struct container_set *sets;
    size_t set_count;
    int64_t container_count;
    bool has_empty_link; /* the link of nvcc -rdc left a container without entries */

    int64_t runtime_version;
    enum { COMPILES_NOTHING, COMPILES_PTX, COMPILES_CUBINS } compiles; /* at run time, with NVRTC */
    enum compiler compiler;                                            /* the one that it is */
    int64_t compiler_version;

    /* What the loader reads. The machine is 0 unless it is a 64-bit library or program. */
    int machine;
    bool is_program, skips_system_folders;
    const char *soname, *rpath, *runpath;
    struct strvec needed;

    /* CUDA's libraries that a file with kernels names, for dlopen. A spare runtime is left out. */
    struct strvec opened;
};

/* A file that is loaded along with a program. */
struct member {
    const char *name;          /* as it was asked for */
    const char *path;          /* without a file, that of an empty one that stops the loader */
    const struct binary *file; /* NULL if it was not found */
    const struct member *needed_by;
    bool is_opened; /* by name, with dlopen */

    const char *lacking_symbol; /* one that the importer needs from it */
    const struct member *importer;
};

/* A path that was given to --can-run. */
struct argument {
    const char *path;
    enum { PATH_OF_FILE, PATH_OF_FOLDER, PATH_OF_INTERPRETER } kind;
    const char *own_libraries; /* a program's folder beside its bin, such as lib/ollama; or NULL */
    bool is_ignored, has_bad_files;
};

/* A Python package is the topmost folder that has an __init__.py. */
struct package {
    const char *name, *folder; /* NULL for a file that is in none */
};

/* A file that gets a verdict. Its first member is the file itself. */
struct program {
    enum { NAMED, IN_FOLDER, ONLY_NEEDED } origin;
    const struct argument *argument;
    struct package package;
    bool is_installed; /* by pip or conda, so its user does not compile it */
    bool is_cpu_build; /* it stands for a PyTorch that was built without CUDA */
    const struct member *members;
    size_t count;
};

struct binaries {
    struct argument *arguments;
    size_t argument_count;
    struct program *at; /* those in which CUDA has any part */
    size_t count;
    struct strvec bad_files, notes;
    const char *replaced; /* the one that --output would replace */
    int64_t deadline;
    bool timed_out;
};

/* GPUs for which every file has the same verdict. */
struct gpu_kind {
    const char *name;
    struct capability capability;
    int64_t cuda_version;
    bool has_new_driver;   /* one that is new enough, in place of cuda_version */
    bool only_ptx, no_ptx; /* by CUDA_FORCE_PTX_JIT and CUDA_DISABLE_PTX_JIT */
    bool is_arm_only;
    struct strvec hosts;
    const char *hostlist;
};

/* From the best to the worst. The last two fail, and under --strict the last three. */
enum runs { RUNS_NO_CODE, RUNS_NATIVELY, RUNS_AS_PTX, RUNS_UNKNOWN, RUNS_PARTLY, RUNS_NOT };

/* Why a file runs only partly, or not at all. A later one hides an earlier one. */
enum obstacle {
    NO_OBSTACLE,
    NO_KERNEL,
    PTX_TOO_NEW,
    NVRTC_TOO_NEW,
    ZSTD_TOO_NEW,
    CUBIN_TOO_NEW,
    RUNTIME_TOO_NEW,
    GPU_DROPPED,
    LIBRARY_TOO_OLD,
    LIBRARY_MISSING,
    WRONG_PROCESSOR,
    CPU_BUILD,
};

/* Why a verdict is unknown. */
enum doubt {
    DOUBT_NO_PROMISE,
    DOUBT_GPU,
    DOUBT_PTX,
    DOUBT_DRIVER,
    DOUBT_NVRTC,
    DOUBT_SIDE_CONTAINER,
    DOUBT_LIBRARY_NOT_HERE,
    DOUBT_OPENED_LIBRARY,
    DOUBT_COMPILER_LACKS_GPU,
    DOUBT_COMPILER_TOO_NEW,
};

struct container_count {
    int64_t total, running, lacking; /* of the rest, it is not known */
};

/* The verdict on one program, for one kind of GPU. */
struct fit {
    enum runs runs;
    enum obstacle obstacle;
    enum doubt doubt;
    int64_t version;                  /* of the PTX or the CUDA that they are about */
    const struct member *decider;     /* the member with the worst verdict */
    int64_t weight;                   /* how much the decider tells of the whole */
    bool is_minor;                    /* it passes, but by code that says little of the whole */
    struct container_count all, main; /* of the file's own code */
    struct container_count deciding;  /* the decider's main containers */

    const char *why_unknown;
    const struct result *failure; /* what it would fail with, unless it is excused */
    bool is_excused;
    const char *replaced_by; /* the file that runs in its place, if that is the excuse */
    bool fails;              /* it fails the run */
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

/* "x86-64" for EM_X86_64, and so on. */
const char *processor_name(int machine);

/* The paths from the program to the member. */
struct strvec member_chain(const struct member *member);

/* "427 of its 497 groups of kernels have no code for " and the GPU. */
const char *lacking_kernels(struct container_count count, const char *gpu);

struct fit *fit_of(const struct fits *fits, const struct program *program, size_t kind);

/*
 * A key for what is reported as one: a named file; a package; or a library with all the files of
 * a folder that need it.
 */
const char *unit_of(const struct program *program, const struct fit *fit);

/* Orders verdicts from the best to the worst. A minor one comes before any other that passes. */
int fit_rank(const struct fit *fit);

/* Whether a, rather than b, should speak for several programs. */
bool tells_more(const struct fits *fits, size_t kind, const struct program *a,
                const struct program *b);

#define FOR_EACH_PROGRAM(each, fits)                       \
    for (const struct program *each = (fits)->binaries.at; \
         (size_t)((each) - (fits)->binaries.at) < (fits)->binaries.count; (each)++)
#define FOR_EACH_MEMBER(each, program)                   \
    for (const struct member *each = (program)->members; \
         (each) < (program)->members + (program)->count; (each)++)

#endif
