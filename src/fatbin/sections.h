/* The table of an ELF file's sections. */
#ifndef FATBIN_SECTIONS_H
#define FATBIN_SECTIONS_H

#include <elf.h>

#include "fatbin/reader.h"

enum { LONGEST_NAME = 63 };

struct elf {
    struct span file, table, names;
    Elf64_Ehdr header;
    uint64_t section_count;
};

struct name {
    char text[LONGEST_NAME + 1];
};

bool is_native(const Elf64_Ehdr *header);
bool find_sections(struct reader *reader, struct elf *elf);
bool read_section(struct reader *reader, const struct elf *elf, uint64_t index, Elf64_Shdr *section,
                  struct span *content);
struct name read_name(struct reader *reader, struct span strings, uint64_t offset);

#endif
