#include "util/symbol/resolve.h"

#include "util/symbol/kernel.h"

static void set_function(struct place *place, const struct symbol *symbol, u64 shift)
{
	if (!symbol)
		return;
	place->start = symbol->start - shift;
	place->end = symbol->end - shift;
	place->symbol = symbol->name;
}

static void find_in_file(struct object *object, place_vector *places)
{
	struct binary *binary = object__binary(object);
	const struct elf_file *code = binary__code(binary);

	if (code && elf_file__has_changed(code)) {
		object->trouble = TROUBLE_REBUILT;
		return;
	}
	vector__for_each(place, places)
		if (code && !place->symbol &&
		    elf_file__address_of(code, place->offset, &place->address))
			set_function(place, binary__function_at(binary, place->address), 0);
	vector__for_each(place, places)
		if (code && place->symbol && demangle__may_be_ada(place->symbol) &&
		    binary__has_ada(binary))
			place->language = LANGUAGE_ADA;
	if (code && binary__is_stripped(binary))
		object->trouble = TROUBLE_STRIPPED;
}

static void find_in_kernel(struct object *object, place_vector *places)
{
	struct kernel_symbols *kernel = &object->set->kernel;
	LOCK(&kernel->lock);

	kernel_symbols__load(object, vector__last(places)->offset);
	object->trouble = kernel->trouble;
	/* A module lies elsewhere after each boot, and not by the kernel's own shift. */
	if (object->kind == OBJECT_MODULE && kernel->shift) {
		object->trouble = TROUBLE_OTHER_KERNEL;
		return;
	}
	vector__for_each(place, places) {
		const struct symbol *symbol =
			symtab__find(&kernel->table, place->offset + kernel->shift);

		if (object->kind == OBJECT_KERNEL || (symbol && symbol->start >= object->start))
			set_function(place, symbol, kernel->shift);
	}
}

static void find_in_jit(struct object *object, place_vector *places)
{
	if (!object->jit.loads.count)
		object->trouble = TROUBLE_NO_JIT_MAP;
	vector__for_each(place, places) {
		const struct jit_load *load = jit_code__load(&object->jit, place->load);

		if (load)
			set_function(place,
				     &(struct symbol){ load->start, load->end, load->name, 0 }, 0);
	}
}

static void find_functions(struct object *object, place_vector *places)
{
	switch (object->kind) {
	case OBJECT_FILE:
	case OBJECT_VDSO:
		find_in_file(object, places);
		break;
	case OBJECT_KERNEL:
	case OBJECT_MODULE:
		find_in_kernel(object, places);
		break;
	case OBJECT_JIT:
		find_in_jit(object, places);
		break;
	case OBJECT_KSYMBOL:
		vector__for_each(place, places)
			set_function(
				place,
				&(struct symbol){ object->start, object->end, object->path, 0 }, 0);
		break;
	case OBJECT_UNKNOWN:
		object->trouble = TROUBLE_UNMAPPED;
		break;
	}
}

/* Returns whether the recording itself had a name for every place. */
static bool use_stored(struct object *object, place_vector *places)
{
	const struct symbol_options *options = object->set->options;

	if (object__is_kernel(object) && (options->kallsyms || options->vmlinux))
		return false;
	return stored__find_functions(object->stored, places);
}

static void name_functions(struct object *object, place_vector *places)
{
	const struct place *previous = NULL;

	vector__for_each(place, places) {
		if (place->symbol)
			place->name =
				previous && previous->symbol == place->symbol
					? previous->name
					: symbol_options__name(object->set->options, place->symbol,
							       place->language, &object->names);
		previous = place;
	}
}

static void add_details(struct object *object, place_vector *places, enum place_detail details,
			struct pool *pool)
{
	if (object->kind == OBJECT_JIT) {
		vector__for_each(place, places)
			place->line = jit_load__line(jit_code__load(&object->jit, place->load),
						     place->address);
		return;
	}

	struct binary *binary = object__binary(object);
	struct debug_info *info = binary__code(binary) ? binary__debug_info(binary) : NULL;

	if (!info) {
		stored__describe(object->stored, places, &object->names);
		return;
	}

	u64 shift = object->kind == OBJECT_KERNEL ? kernel_symbols__shift_to_vmlinux(object) : 0;

	vector__for_each(place, places)
		place->address += shift;
	debug_info__describe(info, places, details, &object->names, pool);
	vector__for_each(place, places)
		place->address -= shift;
}

static void resolve(struct object *object, place_vector *places, enum place_detail details,
		    struct pool *pool)
{
	if (!places->count)
		return;

	LOCK(&object->lock);

	vector__sort_by(places, offset);
	vector__for_each(place, places)
		place->address = place->offset;
	if (!use_stored(object, places))
		find_functions(object, places);
	vector__sort_by(places, address);
	name_functions(object, places);
	if (details)
		add_details(object, places, details, pool);
}

void object__resolve(struct object *object, place_vector *places, enum place_detail details)
{
	resolve(object, places, details, NULL);
}

/* A guess. The kernel's symbols take long to read, unless another thread is already at it. */
static u64 length_of(const struct resolve_job *job)
{
	if (job->object->kind == OBJECT_KERNEL)
		return job->object->set->kernel.is_preloading ? 0 : UINT32_MAX;
	return job->places.count;
}

void resolve_jobs__add(struct resolve_jobs *jobs, struct object *object, struct place place)
{
	struct resolve_job *job = map__at(&jobs->by_object, object->id);

	job->object = object;
	vector__push(&job->places, place);
	job->urgency = (UINT32_MAX - length_of(job)) << 32 | object->id;
}

static void run_job(void *context, size_t index, size_t worker)
{
	struct resolve_jobs *jobs = context;
	struct resolve_job *job = &jobs->by_object.data[index].value;

	resolve(job->object, &job->places, jobs->details, jobs->pool);
	progress__advance(&jobs->progress, job->places.count);
}

void resolve_jobs__run(struct resolve_jobs *jobs, struct pool *pool, bool show_progress)
{
	size_t nr_places = 0;

	jobs->pool = pool;
	vector__sort_by(&jobs->by_object, value.urgency);
	vector__for_each(entry, &jobs->by_object)
		nr_places += entry->value.places.count;
	progress__start(&jobs->progress, "Finding names", nr_places, show_progress);
	pool__run(pool, jobs->by_object.count, run_job, jobs);
	progress__exit(&jobs->progress);
}

void resolve_jobs__exit(struct resolve_jobs *jobs)
{
	vector__for_each(entry, &jobs->by_object)
		vector__free(&entry->value.places);
	map__free(&jobs->by_object);
}
