/* A column for each field and a row for each GPU, with units. */
#include "base/text.h"
#include "model/value.h"
#include "output/grid.h"

/* So that --summary fits 100 columns. */
static const char *const short_titles[][2] = {
    {"index", "GPU"},
    {"architecture", "ARCH"},
    {"compute_capability", "CC"},
    {"multiprocessor_count", "SMS"},
    {"cuda_cores", "CORES"},
    {"total_memory", "MEMORY"},
    {"peak_bandwidth_gbs", "BANDWIDTH"},
    {"pci_address", "PCI ADDRESS"},
    {"free_memory", "FREE"},
    {"measured_bandwidth_gbs", "MEASURED"},
    {"measured_h2d_gbs", "TO GPU"},
    {"measured_d2h_gbs", "TO HOST"},
    {"measured_fp32_gflops", "FP32"},
};

static const char *title(const struct page *page, const struct field *field)
{
    char *name = format("%s", field->name);

    for (size_t i = 0; i < COUNT(short_titles) && page->short_titles; i++)
        if (equal(name, short_titles[i][0]))
            return short_titles[i][1];
    for (char *at = name; *at; at++)
        *at = upper(*at);
    return name;
}

static bool is_quantity(const struct field *field)
{
    return is_numeric(field) && field->unit != UNIT_BOOL && !field->constants;
}

void write_table(const struct page *page)
{
    struct grid grid = {.columns = page->fields.count};

    for (size_t i = 0; i < grid.columns; i++)
        grid_add(&grid, (struct cell){title(page, page->fields.at[i]), STYLE_HEAD,
                                      is_quantity(page->fields.at[i])});
    for (struct row row = {0}; next_row(page, &row);)
        for (size_t i = 0; i < grid.columns; i++) {
            const struct field *field = page->fields.at[i];
            struct value value = field_value(field, row.host, row.gpu);
            const char *text =
                equal(field->name, "host") ? row.host->label : value_short(field, value);

            grid_add(&grid, (struct cell){text, value_style(field, value), is_quantity(field)});
        }
    if (grid.count > grid.columns)
        grid_write(page, &grid);
}
