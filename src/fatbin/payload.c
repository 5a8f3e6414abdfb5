#include "fatbin/payload.h"

#include <string.h>

#include "base/str.h"
#include "fatbin/sections.h"
#include "fatbin/unpack.h"

static bool cubin_is_empty(struct reader *reader, struct span cubin)
{
    struct elf elf = {.file = cubin};
    struct span content;
    Elf64_Shdr section;

    if (!read_at(reader, cubin, 0, &elf.header, sizeof elf.header) || !is_native(&elf.header) ||
        !find_sections(reader, &elf))
        return false;
    /* Code comes last. */
    for (uint64_t index = elf.section_count; index--;)
        if (!read_section(reader, &elf, index, &section, &content) ||
            (section.sh_type == SHT_PROGBITS &&
             starts_with(read_name(reader, elf.names, section.sh_name).text, ".text.")))
            return false;
    return true;
}

static bool has(const uint8_t *bytes, size_t size, const char *text)
{
    return memmem(bytes, size, text, strlen(text));
}

bool payload_is_empty(struct reader *reader, struct payload payload, struct target target)
{
    uint8_t packed[LARGEST_UNPACKED], text[LARGEST_UNPACKED];
    uint64_t size = payload.packing == PLAIN ? payload.span.size : payload.unpacked_size;

    if (target.code == CODE_CUBIN && payload.packing == PLAIN)
        return cubin_is_empty(reader, payload.span);
    /* One without a kernel is tiny. */
    if (target.code > CODE_PTX || size > sizeof text || payload.span.size > sizeof packed ||
        !read_at(reader, payload.span, 0, payload.packing == PLAIN ? text : packed,
                 payload.span.size))
        return false;
    if (payload.packing != PLAIN &&
        !(payload.packing == LZ4 ? unpack_lz4 : unpack_zstd)(packed, payload.span.size, text, size))
        return false;
    if (target.code == CODE_PTX)
        return has(text, size, ".version") && !has(text, size, ".entry");
    return size > SELFMAG && !memcmp(text, ELFMAG, SELFMAG) && !has(text, size, ".text.");
}
