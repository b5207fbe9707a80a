#include "util/ui/heap-records.h"

/* What a change is called, and its two numbers if it has any. */
static const struct {
	const char *name, *first, *second;
} kinds[NR_HEAP_CHANGE_KINDS] = {
	[HEAP_FREED] = { .name = "freed", .first = "id", .second = "bytes" },
	[HEAP_FREED_AT_ONCE] = { .name = "freed-at-once", .first = "id", .second = "bytes" },
	[HEAP_SHRUNK] = { .name = "shrunk", .first = "id", .second = "bytes" },
	[HEAP_EXITED] = { .name = "exited" },
	[HEAP_REPLACED] = { .name = "replaced" },
	[HEAP_RESIDENT] = { .name = "resident", .first = "anonymous", .second = "files" },
};

void heap_records__describe_sample(const struct sample *sample, struct strbuf *out)
{
	struct heap_allocation allocation;

	if (heap_allocation__decode(&allocation, sample))
		strbuf__printf(out, "id=%" PRIu64 " size=%" PRIu64 " %s%s", allocation.id,
			       allocation.size, allocation.flags & HEAP_IS_MAPPING ? "mmap " : "",
			       allocation.flags & HEAP_IS_CARRIED ? "carried " : "");
}

bool heap_records__describe_change(const struct event *event, const struct record *record,
				   struct strbuf *out)
{
	struct heap_change change;

	if (!heap_change__decode(&change, event, record))
		return false;
	strbuf__printf(out, " %s", kinds[change.kind].name);
	if (kinds[change.kind].first)
		strbuf__printf(out, " %s=%" PRIu64 " %s=%" PRIu64, kinds[change.kind].first,
			       change.id, kinds[change.kind].second, change.bytes);
	return true;
}

void heap_records__add_json_of_sample(const struct sample *sample, struct json *json)
{
	struct heap_allocation allocation;

	if (!heap_allocation__decode(&allocation, sample))
		return;
	json__int(json, "id", (s64)allocation.id);
	json__int(json, "size", (s64)allocation.size);
}

void heap_records__add_json_of_change(const struct event *event, const struct record *record,
				      struct json *json)
{
	struct heap_change change;

	if (!heap_change__decode(&change, event, record))
		return;
	json__text(json, "change", kinds[change.kind].name);
	if (!kinds[change.kind].first)
		return;
	json__int(json, kinds[change.kind].first, (s64)change.id);
	json__int(json, kinds[change.kind].second, (s64)change.bytes);
}
