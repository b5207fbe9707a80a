#include "util/unwind/sweep.h"

/* An object goes once it has been unused twice running: a new one is held before it is mapped. */
bool sweep__objects(const struct machine *machine, struct cfi_store *cfi, bool *is_used)
{
	bool has_dropped = false;

	machine__mark_objects(machine, is_used);
	vector__for_each(slot, &machine->objects->objects) {
		struct object *object = *slot;
		bool was_unused = object->seems_unused;

		object->seems_unused =
			object->path && object->kind != OBJECT_SCRIPT && !is_used[object->id];
		if (was_unused && object->seems_unused) {
			cfi_store__forget(cfi, object->id);
			object_set__drop(machine->objects, object);
			has_dropped = true;
		}
	}
	return has_dropped;
}
