/* The details of a heap profile's single records. Each of these ignores other records. */
#pragma once

#include "util/base/json.h"
#include "util/data/heap.h"

/* Such as "id=7 size=100 ". */
void heap_records__describe_sample(const struct sample *sample, struct strbuf *out);
/* Such as " freed id=7 bytes=524338". False if it is another record. */
bool heap_records__describe_change(const struct event *event, const struct record *record,
				   struct strbuf *out);

/* These add members to the object that is open. */
void heap_records__add_json_of_sample(const struct sample *sample, struct json *json);
void heap_records__add_json_of_change(const struct event *event, const struct record *record,
				      struct json *json);
