/* Building and printing JSON with json-c. Each `add` takes over the value. */
#ifndef VIEWER_JSON_H
#define VIEWER_JSON_H

#include "analysis/result.h"

#include <json-c/json.h>

json_object *json_new(void);
json_object *json_new_list(void);

/* `key` is a literal. With a null key, `to` is a list. Returns the value, which `to` now owns. */
json_object *json_add(json_object *to, const char *key, json_object *value);

/* Adds nothing for null. */
void json_add_text(json_object *to, const char *key, const char *text);
void json_add_count(json_object *to, const char *key, uint64_t count);
void json_add_flag(json_object *to, const char *key, bool flag);

/* JSON has no NaN or infinity: those become the strings "nan", "inf" and "-inf". */
void json_add_real(json_object *to, const char *key, double real);
void json_add_value(json_object *to, const char *key, struct value value);

/* Null where there are none. */
void json_add_sizes(json_object *to, const char *key, const uint64_t *sizes, size_t count);

/* Prints it on one line of standard output, and frees it. */
void json_print(json_object *object);

json_object *json_of_call(const struct call *call);
json_object *json_of_findings(const struct findings *findings);
json_object *json_of_result(const struct result *result);

#endif
