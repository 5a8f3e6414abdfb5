/* The sections of programs, libraries, objects and cubins. */
#include <string.h>

#include "base/str.h"
#include "fatbin/linking.h"
#include "fatbin/sections.h"

enum { MACHINE_CUDA = 190 };

static void read_sections(struct reader *reader, const struct elf *elf)
{
    struct span constants = {0};
    uint64_t total = 0;

    for (uint64_t index = 0; index < elf->section_count && !reader->error; index++) {
        struct span content;
        Elf64_Shdr section;

        /* The sum keeps sections that overlap from multiplying the work. */
        if (!read_section(reader, elf, index, &section, &content) ||
            (total += content.size) > elf->file.size) {
            malformed(reader, "its sections do not fit in it");
            return;
        }

        if (section.sh_type != SHT_PROGBITS || section.sh_flags & SHF_EXECINSTR)
            continue;

        struct name name = read_name(reader, elf->names, section.sh_name);
        if (streq(name.text, ".rodata"))
            constants = content;
        if (streq(name.text, ".nv_fatbin"))
            read_containers(reader, content, PLACE_FATBIN);
        else if (streq(name.text, "__nv_relfatbin"))
            read_containers(reader, content,
                            elf->header.e_type == ET_REL ? PLACE_FATBIN : PLACE_LINK_INPUT);
        else if (!starts_with(name.text, ".debug") && !starts_with(name.text, ".eh_frame") &&
                 !starts_with(name.text, ".gcc_except"))
            read_containers(reader, content, PLACE_DATA);
    }
    if (reader->binary->machine)
        read_constants(reader, constants);
}

void read_elf(struct reader *reader, struct span file)
{
    struct elf elf = {.file = file};

    if (!read_at(reader, file, 0, &elf.header, sizeof elf.header)) {
        malformed(reader, "its ELF header is incomplete");
        return;
    }
    if (is_native(&elf.header) && elf.header.e_shoff && !find_sections(reader, &elf))
        malformed(reader, "its table of sections does not fit in it");

    /* A bare cubin, whose flags have no known layout. */
    if (elf.header.e_machine == MACHINE_CUDA) {
        add_bare_cubin(reader);
        return;
    }
    if (is_native(&elf.header) && !file.start && elf.header.e_type != ET_REL)
        read_segments(reader, &elf);
    if (elf.section_count) {
        read_sections(reader, &elf);
        return;
    }
    read_containers(reader, file, PLACE_DATA);
    if (reader->binary->machine)
        read_constants(reader, file);
}
