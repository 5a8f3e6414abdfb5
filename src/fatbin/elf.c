/* The sections of programs, libraries, objects and cubins. */
#include <string.h>

#include "base/str.h"
#include "fatbin/sections.h"

enum { MACHINE_CUDA = 190 };

/* The numbers of cuFFT and the other libraries are not CUDA's. A wheel may have put a hash in the
 * name. */
static int64_t runtime_version(const char *library)
{
    const char *version = strstr(library, ".so.");
    int64_t major, minor = 0;

    if (!(starts_with(library, "libcudart") || starts_with(library, "libcublas")) ||
        starts_with(library, "libcublasmp") || !version || !skip_prefix(&version, ".so.") ||
        !parse_digits(&version, 10, &major) || major > 99)
        return 0;
    if (skip_prefix(&version, "."))
        parse_digits(&version, 10, &minor);
    return 1000 * major + (major < 11 ? 10 * MIN(minor, 99) : 0);
}

static void read_dependencies(struct reader *reader, const struct elf *elf, uint32_t link,
                              struct span dynamic)
{
    struct span strings;
    Elf64_Shdr section;
    Elf64_Dyn entry;

    if (!read_section(reader, elf, link, &section, &strings)) {
        malformed(reader, "the names of its libraries are missing");
        return;
    }
    for (uint64_t at = 0;
         read_at(reader, dynamic, at, &entry, sizeof entry) && entry.d_tag != DT_NULL;
         at += sizeof entry)
        if (entry.d_tag == DT_NEEDED) {
            int64_t version = runtime_version(read_name(reader, strings, entry.d_un.d_val).text);

            reader->binary->runtime_version = MAX(reader->binary->runtime_version, version);
        }
}

static void read_sections(struct reader *reader, const struct elf *elf)
{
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
        if (section.sh_type == SHT_DYNAMIC)
            read_dependencies(reader, elf, section.sh_link, content);
        if (section.sh_type != SHT_PROGBITS || section.sh_flags & SHF_EXECINSTR)
            continue;

        struct name name = read_name(reader, elf->names, section.sh_name);
        if (streq(name.text, ".nv_fatbin"))
            read_containers(reader, content, PLACE_FATBIN);
        else if (streq(name.text, "__nv_relfatbin"))
            read_containers(reader, content,
                            elf->header.e_type == ET_REL ? PLACE_FATBIN : PLACE_LINK_INPUT);
        else if (!starts_with(name.text, ".debug") && !starts_with(name.text, ".eh_frame") &&
                 !starts_with(name.text, ".gcc_except"))
            read_containers(reader, content, PLACE_DATA);
    }
}

static bool segments_are_whole(struct reader *reader, const struct elf *elf)
{
    struct span table, content;
    Elf64_Phdr segment;

    if (!span_within(elf->file, elf->header.e_phoff, elf->header.e_phnum * sizeof segment, &table))
        return false;
    for (uint64_t at = 0; read_at(reader, table, at, &segment, sizeof segment);
         at += sizeof segment)
        if (segment.p_filesz &&
            !span_within(elf->file, segment.p_offset, segment.p_filesz, &content))
            return false;
    return true;
}

void read_elf(struct reader *reader, struct span file)
{
    struct elf elf = {.file = file};

    if (!read_at(reader, file, 0, &elf.header, sizeof elf.header))
        malformed(reader, "its ELF header is incomplete");
    else if (is_native(&elf.header) && (elf.header.e_shoff ? !find_sections(reader, &elf)
                                                           : !segments_are_whole(reader, &elf)))
        malformed(reader, "its table of sections or segments does not fit in it");
    else if (elf.header.e_machine ==
             MACHINE_CUDA) /* a bare cubin, whose flags have no known layout */
        add_container(reader, &(struct target){.code = CODE_OTHER}, 1, PLACE_FATBIN);
    else if (elf.section_count)
        read_sections(reader, &elf);
    else
        read_containers(reader, file, PLACE_DATA);
}
