#include "util/runtime/node/functions.h"

/* A program that keeps compiling code has no end of it. */
#define LARGEST_GENERATION (32 * MIB)
#define REGEXP_FUNCTION "[RegExp]"

#define FIND(all, kind, id) \
	(map__find(&(all)->current.kind, id) ?: map__find(&(all)->older.kind, id))

/* As V8 stores it. */
struct inlined_position {
	u64 call;
	u32 function; /* among the inlined ones; -1 for the code's own */
	u32 padding;
};

static void add_script(struct node_functions *all, const struct runtime_process *process, u64 id,
		       const struct description *description)
{
	struct node_script *script = map__at(&all->current.scripts, id);

	node_script__init(script, process, description);
	all->current.size +=
		strlen(script->file) + script->lines.count * sizeof(*script->lines.data);
}

static void add_function(struct node_functions *all, const struct runtime_process *process, u64 id,
			 const struct description *description)
{
	const struct node_script *script = FIND(all, scripts, description->head.owner);
	enum v8_part part = description->parts[V8_NAME].text.count ? V8_NAME : V8_INFERRED_NAME;
	SCOPED(strbuf) buffer = { 0 };
	const char *name = utf16__to_utf8(&description->parts[part].text, &buffer);

	if (!script)
		return;

	struct script_function function = { .name = *name ? name : "(anonymous)",
					    .file = script->file,
					    .first_line = node_script__line(
						    script, description->head.start) };
	u32 number = script_object__intern(process->functions, &function);

	if (number != NO_ID)
		*map__at(&all->current.functions, id) =
			(struct node_function){ .number = number,
						.script = description->head.owner };
}

/* The function that one of the first `nr_calls` inlined calls leads to, or NULL. */
static const struct node_function *find_callee(struct node_functions *all,
					       const struct description *description, u32 inlining,
					       size_t nr_calls)
{
	struct cursor in = cursor__from(description__table(description, V8_INLINING),
					(inlining - 1) * sizeof(struct inlined_position));
	struct inlined_position inlined;

	cursor__copy(&in, &inlined, sizeof(inlined));
	if (inlining > nr_calls || in.overrun)
		return NULL;
	if (inlined.function == UINT32_MAX)
		return FIND(all, functions, description->head.owner);
	return inlined.function < description->head.nr_inlined
		       ? FIND(all, functions, description->inlined[inlined.function])
		       : NULL;
}

/* What cannot be placed is the code's own function, at no line. */
static struct node_place find_place(struct node_functions *all,
				    const struct description *description,
				    const struct node_code *code, struct source_position position)
{
	const struct node_function *function =
		position.inlining
			? find_callee(all, description, position.inlining, code->calls.count)
			: FIND(all, functions, description->head.owner);
	const struct node_script *script = function ? FIND(all, scripts, function->script) : NULL;

	if (!script)
		return (struct node_place){ .function = code->function };
	return (struct node_place){ .function = function->number,
				    .line = node_script__line(script, position.offset),
				    .inlining = position.inlining };
}

static void add_places(struct node_functions *all, const struct v8_build *build,
		       const struct description *description, struct node_code *code)
{
	AUTO_VECTOR code_positions positions = { 0 };
	struct cursor in = description__table(description, V8_INLINING);
	u64 end = description->head.subject == V8_BYTECODE ? UINT32_MAX : description->head.size;

	for (struct inlined_position inlined; cursor__left(&in) >= sizeof(inlined);) {
		cursor__copy(&in, &inlined, sizeof(inlined));

		struct node_place call =
			find_place(all, description, code, source_position__decode(inlined.call));

		vector__push(&code->calls, call);
	}
	code_positions__decode(&positions, description, build);
	vector__for_each(position, &positions) {
		struct node_place place = find_place(all, description, code, position->source);

		if (position->start < end &&
		    (!code->places.count ||
		     memcmp(&place, &vector__last(&code->places)->place, sizeof(place)) != 0))
			vector__push(&code->places, { .start = position->start, .place = place });
	}
	vector__push(&code->places, { .start = end, .place.function = code->function });
}

static void add_code(struct node_functions *all, const struct v8_build *build, u64 id,
		     const struct description *description)
{
	static const enum script_tier tiers[] = { [V8_BYTECODE] = TIER_INTERPRETED,
						  [V8_BASELINE_CODE] = TIER_BASELINE,
						  [V8_MAGLEV_CODE] = TIER_MIDDLE,
						  [V8_TURBOFAN_CODE] = TIER_OPTIMIZED };
	const struct node_function *owner = FIND(all, functions, description->head.owner);

	if (!owner || description->head.subject >= COUNT_OF(tiers))
		return;

	struct node_code *code = map__at(&all->current.codes, id);

	*code = (struct node_code){ .function = owner->number,
				    .tier = tiers[description->head.subject],
				    .start = description->head.start };
	add_places(all, build, description, code);
	all->current.size += code->places.count * sizeof(*code->places.data) +
			     code->calls.count * sizeof(*code->calls.data);
}

/* Nothing leads from such code to its pattern. */
static void add_regexp(struct node_functions *all, const struct runtime_process *process, u64 id)
{
	u32 number = script_object__intern(
		process->functions,
		&(struct script_function){ .name = REGEXP_FUNCTION, .file = "" });

	if (number != NO_ID)
		*map__at(&all->current.codes, id) =
			(struct node_code){ .function = number, .tier = TIER_STUB };
}

void node_functions__add(struct node_functions *functions, const struct runtime_process *process,
			 const struct v8_build *build, u64 id, struct cursor bytes)
{
	SCOPED(description) description = { 0 };

	if (FIND(functions, scripts, id) || FIND(functions, functions, id) ||
	    FIND(functions, codes, id) || !description__decode(&description, bytes))
		return;
	functions->current.size += sizeof(struct node_code);
	if (description.head.subject == V8_SCRIPT)
		add_script(functions, process, id, &description);
	else if (description.head.subject == V8_FUNCTION)
		add_function(functions, process, id, &description);
	else if (description.head.subject == V8_REGEXP_CODE)
		add_regexp(functions, process, id);
	else
		add_code(functions, build, id, &description);
}

static void free_generation(struct node_generation *generation)
{
	vector__for_each(entry, &generation->scripts)
		node_script__exit(&entry->value);
	vector__for_each(entry, &generation->codes) {
		vector__free(&entry->value.places);
		vector__free(&entry->value.calls);
	}
	map__free(&generation->scripts);
	map__free(&generation->functions);
	map__free(&generation->codes);
}

bool node_functions__retire(struct node_functions *functions)
{
	if (functions->current.size < LARGEST_GENERATION)
		return false;
	free_generation(&functions->older);
	functions->older = functions->current;
	functions->current = (struct node_generation){ 0 };
	return true;
}

bool node_functions__name(struct node_functions *functions, const struct raw_frame *raw,
			  node_frames *frames)
{
	const struct node_code *code = FIND(functions, codes, raw->id);

	if (!code) {
		const struct node_function *function = FIND(functions, functions, raw->id);

		if (function)
			vector__push(frames, { .function = function->number });
		return function;
	}

	size_t rank = vector__rank(&code->places, start, raw->position - code->start);
	struct node_place place = rank ? code->places.data[rank - 1].place
				       : (struct node_place){ .function = code->function };

	for (; place.inlining; place = code->calls.data[place.inlining - 1])
		vector__push(
			frames,
			{ .function = place.function, .line = place.line, .tier = TIER_INLINED });
	vector__push(frames,
		     { .function = place.function, .line = place.line, .tier = code->tier });
	return true;
}

void node_functions__exit(struct node_functions *functions)
{
	free_generation(&functions->current);
	free_generation(&functions->older);
}
