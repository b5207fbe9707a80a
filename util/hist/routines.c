#include "util/hist/routines.h"

#include "util/symbol/object-jit.h"
#include "util/symbol/resolve.h"

struct routine routine__of_frame(const struct names *names, u32 frame_id)
{
	const struct frame *frame = &names->frames.data[frame_id].key;
	const struct named_frame *named = names__frame(names, frame_id);
	const struct function *function = names__function_at(names, named->own_site);
	struct object *object = object_set__get(names->objects, frame->object);
	const struct jit_load *load = jit_object__load(object, frame->load);

	return (struct routine){ .object = object,
				 .name = function->name,
				 .symbol = function->symbol,
				 .aliases = function->aliases,
				 .load = frame->load,
				 .start = load ? load->start : function->start,
				 .end = load ? load->end : function->end,
				 .definition = function->definition,
				 .bias = frame->offset - named->address };
}

static int compare_routines(const void *first, const void *second, void *context)
{
	const struct sampled_routine *a = first, *b = second;
	int order = COMPARE(b->share, a->share) ?: strcmp(a->routine.name, b->routine.name);

	order = order ?: COMPARE(a->routine.object->id, b->routine.object->id);
	return order ?: COMPARE(a->routine.start, b->routine.start);
}

static void measure_share(struct sampled_routine *sampled, const hists_group *columns)
{
	u64 period = 0;

	/* The hits come column by column. */
	vector__for_each(hit, &sampled->hits) {
		period = (hit > sampled->hits.data && hit[-1].column == hit->column ? period : 0) +
			 hit->weight.period;
		sampled->share = MAX(sampled->share,
				     percent(period, columns->data[hit->column]->all.period));
	}
}

struct routine_key {
	u32 function, object, load;
};

void routines__find(const struct hist_set *set, const hists_group *columns,
		    struct routines *routines)
{
	const struct names *names = set->names;
	AUTO_MAP MAP(struct routine_key, bool) known = { 0 };

	for (u32 column = 0; column < columns->count; column++) {
		vector__for_each(entry, &columns->data[column]->instructions) {
			const struct frame *frame = &names->frames.data[entry->key].key;
			const struct named_frame *named = names__frame(names, entry->key);
			u32 function = names__site(names, named->own_site)->function;

			if (!filter__wants_function(set->options->paths.filter,
						    names__function(names, function)))
				continue;

			u32 id = map__intern(&known, { .function = function,
						       .object = frame->object,
						       .load = frame->load });

			if (id == routines->count)
				vector__push(routines,
					     { .routine = routine__of_frame(names, entry->key),
					       .function = function });
			vector__push(&routines->data[id].hits, { .address = named->address,
								 .column = column,
								 .weight = entry->value });
		}
	}
	vector__for_each(sampled, routines)
		measure_share(sampled, columns);
	vector__sort(routines, compare_routines, NULL);
}

void routines__exit(struct routines *routines)
{
	vector__for_each(sampled, routines)
		vector__free(&sampled->hits);
	vector__free(routines);
}

/* Code with no name goes by its address, with or without the leading zeroes. */
static bool is_same_address(const char *name, const char *text)
{
	const char *a = text__after(name, "0x"), *b = text__after(text, "0x");

	return a && b && text__equal(a + strspn(a, "0"), b + strspn(b, "0"));
}

/* Whether the text is the name, with or without parameters. */
static bool spells(const char *text, const char *name)
{
	const char *parameters = text__after(text, name);

	return parameters && (!*parameters || *parameters == '(');
}

static bool is_named(const struct routine *routine, const char *text)
{
	const char *version = text__after(routine->name, text);

	aliases__for_each(alias, routine->aliases)
		if (spells(text, alias))
			return true;
	return spells(text, routine->name) ||
	       (version && *version == '@' && !text__equal(version, "@plt")) ||
	       (routine->symbol && text__equal(routine->symbol, text)) ||
	       is_same_address(routine->name, text);
}

/* Marks the routines in which a sample fell on an inlined copy of the function. */
static void mark_hosts(const struct routines *routines, const char *name, struct pool *pool,
		       bool *is_host)
{
	SCOPED(resolve_jobs) jobs = { .details = DETAIL_INLINES };

	vector__for_each(sampled, routines) {
		const struct routine *routine = &sampled->routine;
		u32 index = (u32)vector__index(routines, sampled);

		vector__for_each(hit, &sampled->hits)
			resolve_jobs__add(&jobs, routine->object,
					  (struct place){ .offset = hit->address + routine->bias,
							  .load = routine->load,
							  .tag = index });
	}
	resolve_jobs__run(&jobs, pool, false);
	vector__for_each(job, &jobs.by_object)
		vector__for_each(place, &job->value.places)
			for (const struct inlined_call *call = place->inlined; call;
			     call = call->outer)
				is_host[place->tag] |= spells(name, call->function);
}

static bool any(const bool *flags, size_t count)
{
	return memchr(flags, true, count);
}

static struct error *explain_absence(const struct routines *routines, const char *name)
{
	struct error *error = error__new("no function named '%s' has samples of its own", name);
	SCOPED(strlist) others = { 0 };

	if (!routines->count)
		return error;
	vector__for_each(sampled, routines)
		strlist__add(&others, sampled->routine.name);
	return text__suggest(error__remedy(error, "The hottest is '%s'.", others.data[0]), name,
			     &others);
}

struct error *routines__keep_named(struct routines *routines, const char *name, struct pool *pool,
				   bool *is_inlined)
{
	AUTO_FREE bool *is_kept = NEW_ARRAY(bool, routines->count);
	size_t nr_kept = 0;

	for (size_t i = 0; i < routines->count; i++)
		is_kept[i] = is_named(&routines->data[i].routine, name);
	*is_inlined = !any(is_kept, routines->count);
	if (*is_inlined)
		mark_hosts(routines, name, pool, is_kept);
	if (!any(is_kept, routines->count))
		return explain_absence(routines, name);
	for (size_t i = 0; i < routines->count; i++) {
		if (is_kept[i])
			routines->data[nr_kept++] = routines->data[i];
		else
			vector__free(&routines->data[i].hits);
	}
	routines->count = nr_kept;
	return NULL;
}
