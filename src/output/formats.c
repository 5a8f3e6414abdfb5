/* The formats, and the writer that each has for each kind of content. */
#include "output/output.h"

const struct format formats[] = {
    {"text",
     {write_text, write_list_text, write_compare_text, write_fits_text, write_diff_text},
     .for_people = true},
    {"table",
     {write_table, write_list_text, write_compare_text, write_fits_text, write_diff_text},
     .for_people = true},
    {"json",
     {write_json, write_list_json, write_compare_json, write_fits_json, write_diff_json},
     .has_keys = true,
     .has_status = true},
    {"csv", {write_csv, write_list_csv, NULL, write_fits_csv}, .has_keys = false},
    {"env", {write_env}, .has_keys = true, .one_host = true},
    {"prometheus", {write_prometheus}, .has_keys = true, .has_status = true, .is_polled = true},
    {0},
};
