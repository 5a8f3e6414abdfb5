/* A library of CUDA's that is found may still be older than the one that a file was linked with. */
#include <string.h>

#include "base/str.h"
#include "fatbin/imports.h"

struct member *find_member(struct member *members, size_t count, const char *name)
{
    for (struct member *member = members; member < members + count; member++) {
        if (member->needed_by && streq(member->name, name))
            return member;
        if (member->file && streq(member->file->soname, name))
            return member;
    }
    return NULL;
}

/* Symbols are read only when they are asked for, since most files need none of CUDA's. */
static const struct file *with_symbols(struct search *search, const struct member *member,
                                       bool wants_exports)
{
    struct file *file = file_of(search, member->file);
    bool *was_read = wants_exports ? &file->has_exports : &file->has_imports;

    if (*was_read)
        return file;
    *was_read = true;

    struct reader reader = open_reader(search, member->path, file);
    struct span whole = {0, file->size};
    if (wants_exports)
        file->exports = read_exports(&reader, whole);
    else
        file->imports = read_imports(&reader, whole);
    close_reader(search, &reader);
    return file;
}

/* True also if its symbols cannot be read. */
static bool may_define(struct search *search, const struct member *member, const char *symbol)
{
    const struct map *exports = with_symbols(search, member, true)->exports;

    return !exports || map_get(exports, symbol, strlen(symbol));
}

/* The loader takes a symbol from any library that is loaded. */
static bool is_defined(struct search *search, const struct program *program, const char *symbol)
{
    FOR_EACH_MEMBER (member, program)
        if (member->file && !member->is_opened && may_define(search, member, symbol))
            return true;
    return false;
}

/* What the library lacks of the import, or NULL. */
static const char *find_lack(struct search *search, const struct program *program,
                             const struct member *library, const struct import *import)
{
    const struct map *exports = with_symbols(search, library, true)->exports;

    if (!may_define(search, library, import->symbol) &&
        !is_defined(search, program, import->symbol))
        return import->symbol;
    if (exports && import->version && !has_version(exports, import->version))
        return arena_printf("%s@%s", import->symbol, import->version);
    return NULL;
}

static bool needs_cuda_library(const struct binary *file)
{
    for (size_t i = 0; i < file->needed.count; i++)
        if (is_cuda_library(file->needed.at[i]))
            return true;
    return false;
}

void find_lacking_symbols(struct search *search, struct member *members, size_t count)
{
    const struct program program = {.members = members, .count = count};

    FOR_EACH_MEMBER (importer, &program) {
        if (!importer->file || importer->is_opened || !needs_cuda_library(importer->file))
            continue;

        struct imports imports = with_symbols(search, importer, false)->imports;
        for (size_t i = 0; i < imports.count; i++) {
            struct member *library = find_member(members, count, imports.at[i].library);

            if (!library || !library->file || library->lacking_symbol)
                continue;
            library->lacking_symbol = find_lack(search, &program, library, &imports.at[i]);
            if (library->lacking_symbol)
                library->importer = importer;
        }
    }
}
