#include "util/symbol/object-jit.h"

#include "util/base/clock.h"
#include "util/base/pool.h"
#include "util/symbol/object-file.h"

enum {
	/* Keeping up with JIT code takes at most one part in this many of the time. */
	REST_FACTOR = 20
};

struct jit_object {
	struct jit_code code;
	struct jit_files files;
	bool has_been_mapped;
	atomic_bool has_been_read;
	_Atomic enum {
		FRAMES_UNEXAMINED,
		FRAMES_LINKED,
		FRAMES_OF_TRAMPOLINES
	} frames;
};

static struct jit_object *jit_of(const struct object *object)
{
	return object->kind == OBJECT_JIT ? object->state : NULL;
}

struct jit_files *jit_object__files(const struct object *object)
{
	return jit_of(object) ? &jit_of(object)->files : NULL;
}

const struct jit_code *jit_object__code(const struct object *object)
{
	return jit_of(object) ? &jit_of(object)->code : NULL;
}

const struct jit_load *jit_object__load(const struct object *object, u32 load)
{
	return jit_of(object) ? jit_code__load(&jit_of(object)->code, load) : NULL;
}

static void init(struct object *object)
{
	object->state = NEW(struct jit_object);
	if (!object->set->is_live)
		jit_files__expect(&jit_of(object)->files, object->pid);
}

static void release(struct object *object)
{
	jit_files__exit(&jit_of(object)->files);
	jit_code__exit(&jit_of(object)->code);
	free(object->state);
}

static void hold(struct object *object, const struct map_record *map)
{
	jit_files__hold_folder(&jit_of(object)->files, map->pid, object->set->recorded_since_ns);
}

/* A map that is older than all of a process's generated code is not about that code. */
void jit_object__note_map(struct object *object, u64 time_ns)
{
	struct jit_object *jit = jit_of(object);

	if (!jit->has_been_mapped && time_ns && !object->set->is_live)
		jit->files.not_before_ns = object->set->recorded_since_ns;
	jit->has_been_mapped = true;
}

void jit_object__read(struct object *object)
{
	const struct object_set *set = object->set;
	struct jit_object *jit = jit_of(object);

	jit->files.dump_reader.mend_lines = set->jit_quirks ? set->jit_quirks->mend_lines : NULL;
	if (!stored__read_jit_code(object->stored, &jit->code))
		jit_files__read(&jit->files, set->options->symfs, set->file_owner, &jit->code);
	jit_code__index(&jit->code);
	jit->has_been_read = true;
}

void jit_object__close_files(struct object *object)
{
	jit_files__exit(&jit_of(object)->files);
	jit_of(object)->frames = FRAMES_UNEXAMINED;
}

void object_set__read_jit_code(struct object_set *set)
{
	vector__for_each(object, &set->objects)
		if (jit_of(*object) && (set->is_live || jit_of(*object)->has_been_read))
			jit_object__read(*object);
}

void object_set__keep_up_with_jit_code(struct object_set *set)
{
	u64 started_ns = clock__now_ns();

	if (started_ns < set->next_jit_reading_ns)
		return;
	object_set__read_jit_code(set);
	set->next_jit_reading_ns = started_ns + (clock__now_ns() - started_ns) * REST_FACTOR;
}

/* While the process runs, its loads may be read only between batches. */
static u32 load_at(struct object *object, u64 address, u64 time_ns)
{
	struct jit_object *jit = object->state;

	if (!jit->has_been_read && !object->set->is_live) {
		LOCK(&object->lock);

		if (!jit->has_been_read)
			jit_object__read(object);
	}
	return jit_code__find(&jit->code, address, time_ns);
}

static bool starts_with_trampoline(struct object *object)
{
	struct jit_object *jit = object->state;
	char name[16];

	if (jit->code.loads.count)
		return object->set->jit_quirks->is_trampoline(jit->code.loads.data[0].name);
	jit_files__peek(&jit->files, name, sizeof(name));
	return object->set->jit_quirks->is_trampoline(name);
}

bool object__has_trampolines(struct object *object)
{
	struct jit_object *jit = jit_of(object);

	if (jit && jit->frames == FRAMES_UNEXAMINED && object->set->jit_quirks) {
		load_at(object, 0, 0);

		LOCK(&object->lock);

		jit->frames =
			starts_with_trampoline(object) ? FRAMES_OF_TRAMPOLINES : FRAMES_LINKED;
	}
	return jit && jit->frames == FRAMES_OF_TRAMPOLINES;
}

static struct symbol symbol_of(const struct jit_load *load)
{
	return (struct symbol){ .start = load->start, .end = load->end, .name = load->name };
}

static void find_functions(struct object *object, place_vector *places)
{
	if (!jit_of(object)->code.loads.count)
		object->trouble = TROUBLE_NO_JIT_MAP;
	vector__for_each(place, places) {
		const struct jit_load *load = jit_object__load(object, place->load);
		struct symbol symbol = load ? symbol_of(load) : (struct symbol){ 0 };

		place__set_function(place, load ? &symbol : NULL, 0);
	}
}

static void find_details(struct object *object, place_vector *places, enum place_detail details,
			 struct pool *pool)
{
	vector__for_each(place, places)
		place->line = jit_load__line(jit_object__load(object, place->load), place->address);
}

static struct code read_code(struct object *object, u32 number, u64 start, u64 end)
{
	const struct jit_load *load = jit_object__load(object, number);

	return (struct code){
		.bytes = load && load->code ? cursor__over(load->code, load->end - load->start)
					    : cursor__over(NULL, 0),
		.arch = arch__by_name(object->set->header->arch ?: "") ?: arch__host(),
	};
}

static bool find_label(struct object *object, u64 address, struct symbol *found)
{
	const struct jit_load *load = jit_object__load(
		object, jit_code__find(&jit_of(object)->code, address, UINT64_MAX));

	if (load)
		*found = symbol_of(load);
	return load;
}

static void store_names(const struct object *object, const place_vector *places,
			struct strbuf *names)
{
	stored__add_jit_code(names, &jit_of(object)->code, places);
}

const struct object_operations jit_operations = {
	.is_generated = true,
	.goes_by_name = true,
	.map_path = "//anon",
	.why_no_code = "its runtime wrote no jitdump, or that is gone",
	.init = init,
	.release = release,
	.hold = hold,
	.load_at = load_at,
	.find_functions = find_functions,
	.find_details = find_details,
	.read_code = read_code,
	.find_label = find_label,
	.store_names = store_names,
};
