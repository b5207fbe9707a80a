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

static void find_aliases(struct object *object, place_vector *places, const struct symtab *table,
			 u64 shift)
{
	const struct place *previous = NULL;

	vector__for_each(place, places) {
		if (place->symbol && !place->aliases)
			place->aliases = previous && previous->symbol == place->symbol &&
							 previous->start == place->start
						 ? previous->aliases
						 : symtab__aliases(table, place->start + shift,
								   place->symbol, &object->names);
		previous = place;
	}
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
	if (code)
		find_aliases(object, places, binary__symbols(binary), 0);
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
	find_aliases(object, places, &kernel->table, kernel->shift);
}

static void find_in_jit(struct object *object, place_vector *places)
{
	if (!object->jit.loads.count)
		object->trouble = TROUBLE_NO_JIT_MAP;
	vector__for_each(place, places) {
		const struct jit_load *load = jit_code__load(&object->jit, place->load);

		if (load)
			set_function(place,
				     &(struct symbol){ .start = load->start,
						       .end = load->end,
						       .name = load->name,
						       .merit = 0 },
				     0);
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
			set_function(place,
				     &(struct symbol){ .start = object->start,
						       .end = object->end,
						       .name = object->path,
						       .merit = 0 },
				     0);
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

/* prof 0.1.0 stored glibc's obsolete and internal names. The file, if it is there, has better. */
static void improve_stored(struct object *object, place_vector *places)
{
	vector__for_each(place, places) {
		const char *name = place->symbol;

		if (!name || place->aliases ||
		    !(symbol__is_old_version(name) ||
		      (symbol__without_prefix(name) != name && !strchr(name, '.'))))
			continue;

		struct binary *binary = object__binary(object);
		const struct symbol *symbol =
			binary__code(binary) ? symtab__find(binary__symbols(binary), place->start)
					     : NULL;

		if (symbol && symbol->start == place->start) {
			place->symbol = symbol->name;
			place->aliases = symtab__aliases(binary__symbols(binary), symbol->start,
							 symbol->name, &object->names);
		}
	}
}

const char *object__name_of(const struct object *object, const char *symbol,
			    enum symbol_language language, struct arena *arena)
{
	const struct symbol_options *options = object->set->options;

	if (object__has_offsets(object) && !options->keeps_mangled) {
		symbol = symbol__without_prefix(symbol);

		size_t length = symbol__plain_length(symbol);

		if (symbol[length])
			symbol = arena__strndup(arena, symbol, length);
	}
	return symbol_options__name(options, symbol, language, arena);
}

static const char *with_shown_names(struct object *object, const struct place *place)
{
	SCOPED(strbuf) list = { 0 };

	aliases__for_each(alias, place->aliases) {
		const char *shown = object__name_of(object, alias, place->language, &object->names);

		strbuf__add(&list, alias, strlen(alias) + 1);
		if (*shown && shown != alias)
			strbuf__add(&list, shown, strlen(shown) + 1);
	}
	return arena__strndup(&object->names, list.data, list.count);
}

static void name_functions(struct object *object, place_vector *places, enum place_detail details)
{
	const struct place *previous = NULL;

	vector__for_each(place, places) {
		if (previous && previous->symbol == place->symbol) {
			place->name = previous->name;
			place->aliases = previous->aliases;
		} else if (place->symbol) {
			place->name = object__name_of(object, place->symbol, place->language,
						      &object->names);
			if (place->aliases && (details & DETAIL_ALIASES))
				place->aliases = with_shown_names(object, place);
		}
		previous = place;
	}
}

/* The places are in order, and Go's code is one range. */
static bool has_other_code_than_go(const struct gopclntab *go, const place_vector *places)
{
	return !go || !gopclntab__covers(go, places->data->address) ||
	       !gopclntab__covers(go, vector__last(places)->address);
}

static void add_dwarf_details(struct object *object, place_vector *places,
			      enum place_detail details, struct pool *pool)
{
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

static void add_details(struct object *object, place_vector *places, enum place_detail details,
			struct pool *pool)
{
	if (object->kind == OBJECT_JIT) {
		vector__for_each(place, places)
			place->line = jit_load__line(jit_code__load(&object->jit, place->load),
						     place->address);
		return;
	}

	const struct gopclntab *go = binary__go_tables(object__binary(object));

	if (has_other_code_than_go(go, places))
		add_dwarf_details(object, places, details, pool);
	for (size_t i = 0; go && i < places->count; i++)
		gopclntab__describe(go, &places->data[i], details, object->set->options,
				    &object->names);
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

	bool are_all_named = use_stored(object, places);

	if (object->kind == OBJECT_FILE)
		improve_stored(object, places);
	if (!are_all_named)
		find_functions(object, places);
	vector__sort_by(places, address);
	name_functions(object, places, details);
	if (details & (DETAIL_INLINES | DETAIL_LINES))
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
