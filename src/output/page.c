#include "output/page.h"

#include "model/lookup.h"

const struct format formats[] = {
    {"text", write_text, write_list_text, write_compare_text, .for_people = true},
    {"table", write_table, write_list_text, write_compare_text, .for_people = true},
    {"json", write_json, write_list_json, write_compare_json, .has_keys = true},
    {"csv", write_csv, write_list_csv, NULL, .has_keys = false},
    {"env", write_env, NULL, NULL, .has_keys = true, .one_host = true},
    {"prometheus", write_prometheus, NULL, NULL, .has_keys = true},
    {0},
};

bool has_gpu_fields(struct fields fields)
{
    for (size_t i = 0; i < fields.count; i++)
        if (!is_host_field(fields.at[i]))
            return true;
    return false;
}

/* A host that is down has no line unless one asks why, so $(cuprobe ...) captures no error. */
static bool asks_status(struct fields fields)
{
    return fields_have(fields, field_named("status"));
}

bool next_row(const struct page *page, struct row *row)
{
    while (!row->gpu || row->next_gpu == row->host->selected_count) {
        if (row->next_host == page->fleet->count)
            return false;
        row->host = page->fleet->hosts[row->next_host++];
        row->gpu = NULL;
        row->next_gpu = 0;
        if (row->host->down ? asks_status(page->fields) : !has_gpu_fields(page->fields))
            return true;
        if (row->host->selected_count)
            break;
    }
    row->gpu = row->host->selected[row->next_gpu++];
    return true;
}
