/* A column for each field and a row for each GPU, with units. */
#include "fields/value.h"
#include "output/grid.h"

/* So that --summary fits 100 columns. */
static const char *const short_titles[FIELD_COUNT] = {
    [FIELD_index] = "GPU",
    [FIELD_architecture] = "ARCH",
    [FIELD_compute_capability] = "CC",
    [FIELD_cuda_cores] = "CORES",
    [FIELD_total_memory] = "MEMORY",
    [FIELD_peak_bandwidth_gbs] = "BANDWIDTH",
    [FIELD_pci_address] = "PCI ADDRESS",
    [FIELD_pcie_width] = "LANES",
    [FIELD_kernel_driver] = "DRIVER",
    [FIELD_vbios_version] = "VBIOS",
    [FIELD_free_memory] = "FREE",
    [FIELD_measured_bandwidth_gbs] = "MEASURED",
    [FIELD_measured_h2d_gbs] = "TO GPU",
    [FIELD_measured_d2h_gbs] = "TO HOST",
    [FIELD_measured_fp32_gflops] = "FP32",

    [FIELD_measured_memtest_gbs] = "MEMTEST",
    [FIELD_measured_tensor_tflops] = "TENSOR",
    [FIELD_measured_clock_rate] = "CLOCK",
    [FIELD_measured_peer_gbs] = "TO PEER",
};

static const char *title(const struct output_context *output, const struct field *field)
{
    if (output->short_titles && field->id == ATTR_MULTIPROCESSOR_COUNT)
        return "SMS";
    if (output->short_titles && !field->id && short_titles[field - own_fields])
        return short_titles[field - own_fields];
    return in_capitals(field->name);
}

static bool is_quantity(const struct field *field)
{
    return is_numeric(field) && field->unit != UNIT_BOOL && !field->constants;
}

void write_table(const struct output_context *output)
{
    struct grid grid = {.columns = output->fields.count};

    for (size_t i = 0; i < grid.columns; i++)
        grid_add(&grid, (struct cell){title(output, output->fields.at[i]), STYLE_HEAD,
                                      is_quantity(output->fields.at[i])});
    FOR_EACH_ROW (row, output)
        for (size_t i = 0; i < grid.columns; i++) {
            const struct field *field = output->fields.at[i];
            struct value value = field_value(field, row);
            const char *text =
                field == FIELD_NAMED(host) ? row->verdict->label : value_short(field, value);

            grid_add(&grid, (struct cell){text, value_style(field, value), is_quantity(field)});
        }
    if (grid.count > grid.columns)
        grid_write(output, &grid);
}
