/* JSON syntax: commas, escapes and, on a terminal, indentation. */
#ifndef OUTPUT_JSON_WRITER_H
#define OUTPUT_JSON_WRITER_H

#include "output/output.h"

enum { JSON_SCHEMA = 1 };

struct json {
    FILE *out;
    bool indented;
    int depth;
    bool has_item; /* the innermost object or array has one, so the next needs a comma */
};

struct json json_start(const struct output_context *output);

/* Each key is NULL inside an array. Closing the outermost value ends the line. */
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);

/* Opens the one object of a view of the whole run, with its schema, status and count of hosts. */
struct json json_open_run(const struct output_context *output);

void json_literal(struct json *json, const char *key, const char *literal); /* NULL is null */
void json_text(struct json *json, const char *key, const char *text);       /* NULL is null */
void json_number(struct json *json, const char *key, int64_t number);
void json_texts(struct json *json, const char *key, struct strvec texts);
void json_hosts(struct json *json, struct strvec hosts); /* as hostlist and as hosts */
void json_value(struct json *json, const char *key, const struct field *field, struct value value);

#endif
