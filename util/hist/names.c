#include "util/hist/names.h"

#include "util/symbol/resolve.h"
#include "util/syscall/signature.h"

static u32 add_function(struct names *names, struct function function, u32 path)
{
	u32 name = interner__add_str(&names->strings, function.name);
	/* JIT code and inlined code have many copies, so these go by name. */
	bool goes_by_name = function.is_named &&
			    (function.is_inlined || function.object->operations->goes_by_name);
	u32 id = map__intern(
		&names->functions,
		{ .start = goes_by_name ? UINT64_MAX - function.is_inlined : function.start,
		  .path = path,
		  .name = name });
	struct function *known = &names->functions.data[id].value;

	function.name = interner__str(&names->strings, name);
	/* Of several copies the choice must not depend on which worker saw which first. */
	if (!known->object || function.object->id < known->object->id ||
	    (function.object == known->object && function.load > known->load))
		*known = function;
	return id;
}

static u32 add_syscall(struct names *names, struct object *object, u32 id, u32 path)
{
	SCOPED(strbuf) name = { 0 };

	strbuf__puts(&name, "sys_");
	syscall__append_name(id, &name);
	return add_function(names,
			    (struct function){ .object = object,
					       .name = strbuf__str(&name),
					       .load = MARK_SYSCALL,
					       .is_named = true },
			    path);
}

static u32 add_real_function(struct names *names, struct object *object, const struct place *place,
			     u32 path)
{
	static const char *const marks[] = { [MARK_CUT] = "[stack cut]",
					     [MARK_BROKEN] = "[stack broken]",
					     [MARK_MISSED] = "[stack not seen]",
					     [MARK_NO_SCRIPT] = "[no script frame]" };
	bool has_extent = place->start < place->end;
	struct function function = {
		.object = object,
		.name = place->name,
		.symbol = place->symbol,
		.aliases = place->aliases,
		.start = has_extent ? place->start : place->address,
		.end = has_extent ? place->end : place->address,
		.definition = place->definition,
		.load = place->load,
		.is_named = place->name,
		.is_mark = frame__is_mark(
			&(struct frame){ .object = object->id, .load = place->load }),
	};
	char address[sizeof("0x0123456789abcdef")];

	if (function.is_mark && place->load == MARK_LABEL)
		function.name = interner__str(&names->strings, (u32)place->offset);
	if (function.is_mark && place->load == MARK_SYSCALL)
		return add_syscall(names, object, (u32)place->offset, path);
	if (!function.name) {
		snprintf(address, sizeof(address), "0x%016" PRIx64, function.start);
		function.name = !function.is_mark ? address
				: place->load < MARK_UNSAMPLED
					? marks[place->load]
					: time_kind__row(place->load - MARK_UNSAMPLED);
	}
	return add_function(names, function, path);
}

static u32 add_site(struct names *names, u32 function, struct source_line line, u64 offset,
		    enum script_tier tier)
{
	struct site site = { .function = function,
			     .file = NO_ID,
			     .line = names->details & DETAIL_LINES ? offset : 0,
			     .tier = names->details & DETAIL_TIERS ? tier : TIER_UNKNOWN };

	if (line.file) {
		site.file = interner__add_str(&names->files, line.file);
		site.line = line.number;
	}
	return map__intern(&names->sites, site);
}

static void add_frame(struct names *names, struct object *object, const struct place *place,
		      u32 function, u32 path)
{
	struct named_frame *frame = &names->frames.data[place->tag].value;
	u64 offset = place->start < place->end ? place->address - place->start : 0;
	struct source_line line = place->line;

	frame->address = place->address;
	frame->offset_in_function = (u32)offset;
	frame->own_site = add_site(names, function, line, offset, place->tier);
	frame->first_site = (u32)names->frame_sites.count;
	for (const struct inlined_call *call = place->inlined; call; call = call->outer) {
		struct function inlined = { .object = object,
					    .name = call->function,
					    .definition.number = call->first_line,
					    .is_named = true,
					    .is_inlined = true };

		vector__push(
			&names->frame_sites,
			add_site(names, add_function(names, inlined, path), line, 0, TIER_INLINED));
		line = call->call;
	}
	vector__push(&names->frame_sites,
		     place->inlined ? add_site(names, function, line, offset, place->tier)
				    : frame->own_site);
	frame->nr_sites = (u32)names->frame_sites.count - frame->first_site;
}

static void add_results(struct names *names, const struct resolve_job *job)
{
	u32 path = interner__add_str(
		&names->strings, job->object->id == UNKNOWN_KERNEL_OBJECT ? "" : job->object->path);
	const struct place *previous = NULL;
	u32 function = 0;

	vector__for_each(place, &job->places) {
		if (!previous || place->start == place->end || place->start != previous->start ||
		    place->load != previous->load)
			function = add_real_function(names, job->object, place, path);
		add_frame(names, job->object, place, function, path);
		previous = place;
	}
}

void names__resolve(struct names *names, bool show_progress)
{
	SCOPED(resolve_jobs) jobs = { .details = names->details };

	for (size_t id = names->frames.count; id-- && !names__frame(names, (u32)id)->nr_sites;) {
		const struct frame *frame = &names->frames.data[id].key;

		resolve_jobs__add(&jobs, object_set__get(names->objects, frame->object),
				  (struct place){ .offset = frame->offset,
						  .load = frame->load,
						  .tag = (u32)id });
	}
	resolve_jobs__run(&jobs, names->pool, show_progress);
	vector__for_each(entry, &jobs.by_object)
		add_results(names, &entry->value);
}

void names__resolve_profile(struct names *names, const struct profile *profile, u32_vector *ids,
			    bool show_progress)
{
	ids->count = 0;
	vector__for_each(frame, &profile->frames)
		vector__push(ids, names__request(names, &frame->key));
	names__resolve(names, show_progress);
}

void names__exit(struct names *names)
{
	map__free(&names->frames);
	map__free(&names->functions);
	map__free(&names->sites);
	vector__free(&names->frame_sites);
	interner__exit(&names->files);
	interner__exit(&names->strings);
}

const char *function__object_name(const struct function *function)
{
	if (function->object->id == UNKNOWN_KERNEL_OBJECT && function->load == MARK_SYSCALL)
		return KERNEL_NAME;
	return function->is_mark && function->load >= MARK_UNSAMPLED ? function->name
								     : function->object->name;
}

void function__format(const struct function *function, struct strbuf *out)
{
	strbuf__puts(out, function->name);
	if (function->is_inlined)
		strbuf__puts(out, " (inlined)");
}

void function__format_alone(const struct function *function, struct strbuf *out)
{
	function__format(function, out);
	if (!function->is_named && !text__equal(function->object->name, UNKNOWN_NAME))
		strbuf__printf(out, " (%s)", function->object->name);
}

void names__format_line(const struct names *names, const struct site *site, struct strbuf *out)
{
	if (site->file == NO_ID) {
		strbuf__printf(out, "%s+%" PRIu64, names__function(names, site->function)->name,
			       site->line);
		return;
	}
	text__append_printable(out, lbasename(interner__str(&names->files, site->file)));
	strbuf__printf(out, ":%" PRIu64, site->line);
}
