/* --arch: the fleet's compute capabilities, as each build system wants them. */
#include <string.h>

#include "base/map.h"
#include "model/derive.h"
#include "output/page.h"

const struct arch_style arch_styles[] = {
    {"cmake", "", ";", "MN"},           {"torch", "", ";", "M.N"},
    {"sm", "", " ", "sm_MN"},           {"nvcc", "", " ", "-gencode=arch=compute_MN,code=sm_MN"},
    {"spack", "cuda_arch=", ",", "MN"}, {0},
};

static void put_target(FILE *out, const char *picture, const char *capability)
{
    char **numbers = split(capability, '.');

    for (; *picture; picture++)
        if (*picture == 'M' || *picture == 'N')
            fputs(numbers[*picture == 'N'], out);
        else
            fputc(*picture, out);
}

void write_arch(const struct page *page)
{
    struct texts capabilities = {0};
    struct map seen = {0};

    for (struct row row = {0}; next_row(page, &row);) {
        const char *capability = gpu_capability(row.gpu);
        size_t known = seen.count;

        map_slot(&seen, capability, strlen(capability));
        if (seen.count > known)
            add_text(&capabilities, capability);
    }
    sort_texts(capabilities);
    for (size_t i = 0; i < capabilities.count; i++) {
        fputs(i ? page->arch->separator : page->arch->prefix, page->out);
        put_target(page->out, page->arch->picture, capabilities.at[i]);
    }
    fputc('\n', page->out);
}
