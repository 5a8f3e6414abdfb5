#include "fatbin/linking.h"

#include <string.h>

#include "base/str.h"

enum { MOST_NEEDED = 1024, LONGEST_PATHS = 1 << 16, LONGEST_LIBRARY = 4096 };

#define WHOLE(text) text, sizeof text

/* The version after ".so.". A wheel may have put a hash in the name before it. */
static int64_t version_in_name(const char *library)
{
    const char *version = strstr(library, ".so.");
    int64_t major, minor = 0;

    if (!version || !skip_prefix(&version, ".so.") || !parse_digits(&version, 10, &major) ||
        major > 99)
        return 0;
    if (skip_prefix(&version, "."))
        parse_digits(&version, 10, &minor);
    return 1000 * major + 10 * MIN(minor, 99);
}

/* The numbers of cuFFT and others are not CUDA's. From CUDA 11, only the major counts. */
static int64_t runtime_version(const char *library)
{
    bool has_cudas_number =
        starts_with(library, "libcudart") || starts_with(library, "libnvrtc") ||
        (starts_with(library, "libcublas") && !starts_with(library, "libcublasmp"));
    int64_t version = has_cudas_number ? version_in_name(library) : 0;

    return version >= 11000 ? version / 1000 * 1000 : version;
}

static bool needs_library(const struct binary *binary, const char *start)
{
    for (size_t i = 0; i < binary->needed.count; i++)
        if (starts_with(base_name(binary->needed.at[i]), start))
            return true;
    return false;
}

static const char *read_string(struct reader *reader, struct span strings, uint64_t offset,
                               size_t limit)
{
    static char text[LONGEST_PATHS];

    /* Most are short. */
    for (size_t size = 256; offset < strings.size && size <= limit; size *= 16) {
        size_t got = (size_t)MIN(strings.size - offset, size);

        if (read_at(reader, strings, offset, text, got) && memchr(text, '\0', got))
            return arena_printf("%s", text);
    }
    malformed(reader, "the name or the path of a library is incomplete, or too long");
    return "";
}

static bool read_segment(struct reader *reader, const struct elf *elf, size_t index,
                         Elf64_Phdr *segment)
{
    struct span table;

    return index < elf->header.e_phnum &&
           span_within(elf->file, elf->header.e_phoff, elf->header.e_phnum * sizeof *segment,
                       &table) &&
           read_at(reader, table, index * sizeof *segment, segment, sizeof *segment);
}

static struct span find_strings(struct reader *reader, const struct elf *elf, struct span dynamic)
{
    uint64_t address = 0, size = 0;
    struct span strings;
    Elf64_Phdr segment;
    Elf64_Dyn entry;

    for (uint64_t at = 0;
         read_at(reader, dynamic, at, &entry, sizeof entry) && entry.d_tag != DT_NULL;
         at += sizeof entry) {
        address = entry.d_tag == DT_STRTAB ? entry.d_un.d_ptr : address;
        size = entry.d_tag == DT_STRSZ ? entry.d_un.d_val : size;
    }
    for (size_t i = 0; read_segment(reader, elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && address >= segment.p_vaddr &&
            address - segment.p_vaddr < segment.p_filesz &&
            span_within(elf->file, segment.p_offset + (address - segment.p_vaddr), size, &strings))
            return strings;
    return (struct span){0};
}

static void read_dynamic(struct reader *reader, const struct elf *elf, struct span dynamic)
{
    struct binary *binary = reader->binary;
    struct span strings = find_strings(reader, elf, dynamic);
    Elf64_Dyn entry;
    uint64_t at = 0;

    for (; read_at(reader, dynamic, at, &entry, sizeof entry) && entry.d_tag != DT_NULL;
         at += sizeof entry) {
        const char **text = entry.d_tag == DT_SONAME    ? &binary->soname
                            : entry.d_tag == DT_RPATH   ? &binary->rpath
                            : entry.d_tag == DT_RUNPATH ? &binary->runpath
                                                        : NULL;

        if (text && !*text)
            *text = read_string(reader, strings, entry.d_un.d_val, LONGEST_PATHS);
        binary->skips_system_folders |=
            entry.d_tag == DT_FLAGS_1 && entry.d_un.d_val & DF_1_NODEFLIB;
        if (entry.d_tag != DT_NEEDED)
            continue;
        if (binary->needed.count == MOST_NEEDED) {
            reader->error =
                arena_printf("it needs more than the limit of %d libraries", MOST_NEEDED);
            return;
        }

        const char *name = read_string(reader, strings, entry.d_un.d_val, LONGEST_LIBRARY);
        strvec_push(&binary->needed, name);
        binary->runtime_version = MAX(binary->runtime_version, runtime_version(base_name(name)));
    }
    if (needs_library(binary, "libnvrtc") &&
        find_string(reader, strings, WHOLE("nvrtcGetPTX"), &at))
        binary->compiles = COMPILES_PTX;
    if (needs_library(binary, "libnvrtc") &&
        find_string(reader, strings, WHOLE("nvrtcGetCUBIN"), &at))
        binary->compiles = COMPILES_CUBINS;
}

void read_segments(struct reader *reader, const struct elf *elf)
{
    struct span content, dynamic = {0};
    Elf64_Phdr segment;
    size_t count = 0;

    for (; read_segment(reader, elf, count, &segment); count++) {
        if (!segment.p_filesz)
            continue;
        /* A file of debugging symbols keeps the segments of its program, without their contents. */
        if (!span_within(elf->file, segment.p_offset, segment.p_filesz, &content)) {
            if (!elf->section_count)
                break;
        } else if (segment.p_type == PT_DYNAMIC) {
            dynamic = content;
        }
        reader->binary->is_program |= segment.p_type == PT_INTERP;
    }
    if (count < elf->header.e_phnum)
        malformed(reader, "its segments do not fit in it");
    reader->binary->machine = elf->header.e_machine;
    read_dynamic(reader, elf, dynamic);
}

/* A runtime that is linked statically leaves its tables of names, even after strip. */
static int64_t static_runtime(struct reader *reader, struct span constants)
{
    uint64_t at;

    if (!find_string(reader, constants, WHOLE("cudaErrorUnsupportedPtxVersion"), &at) ||
        !find_string(reader, constants, WHOLE("cudaErrorInsufficientDriver"), &at))
        return 0;
    if (!find_string(reader, constants, WHOLE("cudaErrorCdpVersionMismatch"), &at))
        return 11000;
    return find_string(reader, constants, WHOLE("cudaMemDiscardBatchAsync"), &at) ? 13000 : 12000;
}

void read_versions(struct reader *reader, struct span constants)
{
    static const char builtins[] = "libnvrtc-builtins.so.";
    struct binary *binary = reader->binary;
    uint64_t at;

    if (starts_with(binary->soname, "libnvrtc") &&
        find_string(reader, constants, builtins, strlen(builtins), &at))
        binary->nvrtc_version = version_in_name(read_name(reader, constants, at).text);
    if (reader->wants_static_runtime && !needs_library(binary, "libcudart")) {
        int64_t version = static_runtime(reader, constants);

        binary->runtime_version = MAX(binary->runtime_version, version);
    }
}
