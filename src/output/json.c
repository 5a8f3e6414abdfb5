/* An object for each host, a line each. */
#include "base/text.h"
#include "model/problem.h"
#include "output/json_out.h"

static void put_fields(struct json *json, struct fields fields, const struct host *host,
                       const struct gpu *gpu)
{
    for (size_t i = 0; i < fields.count; i++) {
        const struct field *field = fields.at[i];
        bool is_in_head = !gpu && (equal(field->name, "host") || equal(field->name, "status"));

        if (is_host_field(field) == !gpu && !is_in_head)
            json_value(json, field->name, field, field_value(field, host, gpu));
    }
}

static void put_error(struct json *json, const struct problem *problem)
{
    json_open(json, "error", '{');
    json_text(json, "cause", problem->cause);
    json_text(json, "message", problem->message);
    json_text(json, "fix", problem->fix);
    json_texts(json, "evidence", problem->evidence);
    json_close(json, '}');
}

static void put_host(struct json *json, struct fields fields, const struct host *host)
{
    json_open(json, NULL, '{');
    json_number(json, "schema", JSON_SCHEMA);
    json_text(json, "host", host->name);
    json_text(json, "status", host_status(host));
    put_fields(json, fields, host, NULL);

    json_open(json, "devices", '[');
    for (size_t i = 0; i < host->selected_count && has_gpu_fields(fields); i++) {
        json_open(json, NULL, '{');
        put_fields(json, fields, host, host->selected[i]);
        json_close(json, '}');
    }
    json_close(json, ']');

    if (host_problem(host))
        put_error(json, host_problem(host));
    json_close(json, '}');
}

void write_json(const struct page *page)
{
    struct json json = {.out = page->out, .indented = page->terminal};

    for (size_t i = 0; i < page->fleet->count; i++)
        put_host(&json, page->fields, page->fleet->hosts[i]);
}
