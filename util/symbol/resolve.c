#include "util/symbol/resolve.h"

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
		} else if (place->symbol && !place->name) {
			place->name = object__name_of(object, place->symbol, place->language,
						      &object->names);
			if (place->aliases && (details & DETAIL_ALIASES))
				place->aliases = with_shown_names(object, place);
		}
		previous = place;
	}
}

static void resolve(struct object *object, place_vector *places, enum place_detail details,
		    struct pool *pool)
{
	if (!places->count)
		return;

	LOCK(&object->lock);

	/* Places at one offset must not stay in the order in which workers came upon them. */
	vector__sort_by(places, load);
	vector__sort_by(places, offset);
	vector__for_each(place, places)
		place->address = place->offset;

	bool are_all_named = use_stored(object, places);

	if (object->kind == OBJECT_FILE)
		improve_stored(object, places);
	if (!are_all_named)
		object->operations->find_functions(object, places);
	vector__sort_by(places, address);
	name_functions(object, places, details);
	if (details & (DETAIL_INLINES | DETAIL_LINES) && object->operations->find_details)
		object->operations->find_details(object, places, details, pool);
}

void object__resolve(struct object *object, place_vector *places, enum place_detail details)
{
	resolve(object, places, details, NULL);
}

/* A guess. The kernel's symbols take long to read, unless another thread is already at it. */
static u64 length_of(const struct resolve_job *job)
{
	if (job->object->kind == OBJECT_KERNEL)
		return job->object->set->kernel.loader.pool ? 0 : UINT32_MAX;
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
