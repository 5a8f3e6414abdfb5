/*
 * Most of NVIDIA's libraries give their symbols versions, and the importer's table of needed
 * versions then names the library. NCCL does not, so its symbols are known by how they start.
 */
#include "fatbin/symbols.h"

#include <stdio.h>
#include <string.h>

#include "base/arena.h"
#include "base/str.h"
#include "fatbin/sections.h"

enum { LONGEST_SYMBOL = 4096, MOST_VERSIONS = 1024, MOST_SYMBOLS = 1 << 22, SYMBOLS_A_READ = 256 };

struct tables {
    struct span symbols, names;
    struct span versions; /* an index for each symbol */
    struct span needed_versions, defined_versions;
    Elf64_Sym read[SYMBOLS_A_READ];
    Elf64_Versym read_versions[SYMBOLS_A_READ];
};

static bool find_tables(struct reader *reader, struct span file, struct tables *tables)
{
    struct elf elf = {.file = file};
    struct span content;
    Elf64_Shdr section, names;

    if (!read_at(reader, file, 0, &elf.header, sizeof elf.header) || !is_native(&elf.header) ||
        !elf.header.e_shoff || !find_sections(reader, &elf))
        return false;
    for (uint64_t index = 0; read_section(reader, &elf, index, &section, &content); index++) {
        if (section.sh_type == SHT_GNU_versym)
            tables->versions = content;
        if (section.sh_type == SHT_GNU_verneed)
            tables->needed_versions = content;
        if (section.sh_type == SHT_GNU_verdef)
            tables->defined_versions = content;
        if (section.sh_type == SHT_DYNSYM &&
            read_section(reader, &elf, section.sh_link, &names, &tables->names))
            tables->symbols = content;
    }
    return tables->symbols.size && tables->symbols.size <= MOST_SYMBOLS * sizeof(Elf64_Sym);
}

/* Symbols must be asked for in order. NULL after the last. */
static const Elf64_Sym *next_symbol(struct reader *reader, struct tables *tables, uint64_t index)
{
    uint64_t offset = index * sizeof(Elf64_Sym);

    if (offset + sizeof(Elf64_Sym) > tables->symbols.size)
        return NULL;
    if (index % SYMBOLS_A_READ == 0 &&
        !read_at(reader, tables->symbols, offset, tables->read,
                 (size_t)MIN(tables->symbols.size - offset, sizeof tables->read)))
        return NULL;
    return &tables->read[index % SYMBOLS_A_READ];
}

/* The index of its version, or 0 if it has none. This too must be asked for in order. */
static Elf64_Versym next_version(struct reader *reader, struct tables *tables, uint64_t index)
{
    uint64_t offset = index * sizeof(Elf64_Versym);

    if (offset + sizeof(Elf64_Versym) > tables->versions.size)
        return 0;
    if (index % SYMBOLS_A_READ == 0)
        read_at(reader, tables->versions, offset, tables->read_versions,
                (size_t)MIN(tables->versions.size - offset, sizeof tables->read_versions));
    return tables->read_versions[index % SYMBOLS_A_READ];
}

/* The text lasts until the next call. It is cut at the same length in every file. */
static const char *name_at(struct reader *reader, const struct tables *tables, uint64_t offset)
{
    static char text[LONGEST_SYMBOL + 1];
    struct name start = read_name(reader, tables->names, offset);

    /* Most are short. */
    if (strlen(start.text) < LONGEST_NAME)
        return memcpy(text, start.text, sizeof start.text);

    size_t size = (size_t)MIN(tables->names.size - offset, LONGEST_SYMBOL);
    text[read_at(reader, tables->names, offset, text, size) ? size : 0] = '\0';
    return text;
}

static void note_versions(struct reader *reader, const struct tables *tables, uint64_t offset,
                          const char *library, struct import needs[static MOST_VERSIONS])
{
    Elf64_Vernaux version;

    for (int i = 0; i < MOST_VERSIONS; i++, offset += version.vna_next) {
        if (!read_at(reader, tables->needed_versions, offset, &version, sizeof version))
            return;
        if (version.vna_other < MOST_VERSIONS)
            needs[version.vna_other] =
                (struct import){.library = library,
                                .version = intern_text(name_at(reader, tables, version.vna_name))};
        if (!version.vna_next)
            return;
    }
}

/* For each index of a version, its name and the library from which it is needed. */
static void read_needed_versions(struct reader *reader, const struct tables *tables,
                                 struct import needs[static MOST_VERSIONS])
{
    Elf64_Verneed need;
    uint64_t offset = 0;

    for (int i = 0; i < MOST_VERSIONS; i++, offset += need.vn_next) {
        if (!read_at(reader, tables->needed_versions, offset, &need, sizeof need))
            return;
        note_versions(reader, tables, offset + need.vn_aux,
                      arena_printf("%s", name_at(reader, tables, need.vn_file)), needs);
        if (!need.vn_next)
            return;
    }
}

/* How long the library's prefix is, if the symbol has it: 8 for cublasLtMatmul and libcublasLt. */
static size_t shared_prefix(const char *symbol, const char *library)
{
    const char *prefix = is_runtime_library(library) ? "cuda" : base_name(library) + strlen("lib");
    size_t length = strcspn(prefix, ".-");

    symbol += strspn(symbol, "_");
    if (strncmp(symbol, prefix, length) != 0 || symbol[length] < 'A' || symbol[length] > 'Z')
        return 0;
    /* nvcc's link step defines these in the program itself. */
    return starts_with(symbol, "cudaRegisterLinkedBinary") ? 0 : length;
}

static const char *library_by_prefix(const struct binary *binary, const char *symbol)
{
    const char *best = NULL;
    size_t longest = 0;

    /* Nearly all of a large library's imports are mangled names of C++, which have no prefix. */
    if (starts_with(symbol, "_Z"))
        return NULL;
    for (size_t i = 0; i < binary->needed.count; i++) {
        const char *library = binary->needed.at[i];
        size_t length = is_cuda_library(library) ? shared_prefix(symbol, library) : 0;

        if (length > longest) {
            best = library;
            longest = length;
        }
    }
    return best;
}

struct imports read_imports(struct reader *reader, struct span file)
{
    struct import needs[MOST_VERSIONS] = {0};
    struct tables tables = {0};
    struct imports imports = {0};
    const Elf64_Sym *symbol;

    if (!find_tables(reader, file, &tables))
        return imports;
    read_needed_versions(reader, &tables, needs);
    for (uint64_t index = 0; (symbol = next_symbol(reader, &tables, index)); index++) {
        Elf64_Versym version = next_version(reader, &tables, index);

        if (symbol->st_shndx != SHN_UNDEF || ELF64_ST_BIND(symbol->st_info) != STB_GLOBAL)
            continue;

        struct import import = version < MOST_VERSIONS ? needs[version] : (struct import){0};
        if (import.library && !is_cuda_library(import.library))
            continue;

        const char *name = name_at(reader, &tables, symbol->st_name);
        if (!import.library)
            import.library = library_by_prefix(reader->binary, name);
        if (!import.library)
            continue;
        import.symbol = intern_text(name);
        PUSH(imports.at, imports.count) = import;
    }
    return imports;
}

/* Among the exports, a version has this before its name, and this alone says that there are any. */
#define VERSION_MARK "@"

static void add_export(struct map *exports, const char *name)
{
    *map_slot(exports, name, strlen(name)) = exports;
}

static void read_defined_versions(struct reader *reader, const struct tables *tables,
                                  struct map *exports)
{
    Elf64_Verdef version;
    Elf64_Verdaux name;
    uint64_t offset = 0;

    for (int i = 0; i < MOST_VERSIONS; i++, offset += version.vd_next) {
        if (!read_at(reader, tables->defined_versions, offset, &version, sizeof version) ||
            !read_at(reader, tables->defined_versions, offset + version.vd_aux, &name, sizeof name))
            return;
        add_export(exports, VERSION_MARK);
        add_export(exports,
                   arena_printf(VERSION_MARK "%s", name_at(reader, tables, name.vda_name)));
        if (!version.vd_next)
            return;
    }
}

bool has_version(const struct map *exports, const char *version)
{
    static char key[sizeof VERSION_MARK + LONGEST_SYMBOL];

    snprintf(key, sizeof key, VERSION_MARK "%s", version);
    return map_get(exports, key, strlen(key)) || !map_get(exports, key, strlen(VERSION_MARK));
}

struct map *read_exports(struct reader *reader, struct span file)
{
    struct tables tables = {0};
    const Elf64_Sym *symbol;

    if (!find_tables(reader, file, &tables))
        return NULL;

    struct map *exports = NEW(struct map, 1);
    for (uint64_t index = 0; (symbol = next_symbol(reader, &tables, index)); index++) {
        if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_BIND(symbol->st_info) == STB_LOCAL)
            continue;
        add_export(exports, name_at(reader, &tables, symbol->st_name));
    }
    read_defined_versions(reader, &tables, exports);
    return reader->error ? NULL : exports;
}
