#include "util/record/held-symbols.h"

bool held_symbols__take(struct held_symbols *held, struct object_set *objects,
			const struct entry *entry)
{
	const struct record *record = entry->record;

	if (record->type != PERF_RECORD_KSYMBOL)
		return false;

	struct ksymbol_record symbol = ksymbol_record__decode(record);

	/* Those from the kernel have a time. */
	if (trailer__decode(entry->event, record).time_ns) {
		vector__for_each(known, held)
			if (known->start == symbol.start)
				free(TAKE(known->record));
		return false;
	}
	vector__push(held, { .start = symbol.start,
			     .object = object_set__for_ksymbol(objects, &symbol)->id,
			     .record = xmemdup(record, record->size, record->size) });
	return true;
}

void held_symbols__release(struct held_symbols *held, const struct object_set *objects,
			   const struct sampled_addresses *addresses, size_t first,
			   struct strbuf *out)
{
	for (size_t id = first; id < addresses->frames.count; id++) {
		u32 object = addresses->frames.data[id].key.object;

		if (object_set__get(objects, object)->kind != OBJECT_KSYMBOL)
			continue;
		vector__for_each(known, held) {
			if (known->record && known->object == object) {
				strbuf__add(out, known->record, known->record->size);
				free(TAKE(known->record));
			}
		}
	}
}

void held_symbols__exit(struct held_symbols *held)
{
	vector__for_each(known, held)
		free(known->record);
	vector__free(held);
}
