#include "util/hist/annotation.h"

#include "util/symbol/resolve.h"

#define LARGEST_ROUTINE (64 * MIB)

struct routine routine__of_frame(const struct names *names, u32 frame_id)
{
	const struct frame *frame = &names->frames.data[frame_id].key;
	const struct named_frame *named = names__frame(names, frame_id);
	const struct function *function = names__function_at(names, named->own_site);
	struct object *object = object_set__get(names->objects, frame->object);
	const struct jit_load *load =
		object->kind == OBJECT_JIT ? jit_code__load(&object->jit, frame->load) : NULL;

	return (struct routine){ object,
				 function->name,
				 function->symbol,
				 frame->load,
				 load ? load->start : function->start,
				 load ? load->end : function->end,
				 frame->offset - named->address };
}

static int compare_routines(const void *first, const void *second, void *context)
{
	const struct sampled_routine *a = first, *b = second;

	return COMPARE(b->share, a->share) ?: strcmp(a->routine.name, b->routine.name) ?:
	       COMPARE(a->routine.object->id, b->routine.object->id) ?: COMPARE(a->routine.start, b->routine.start);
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

void routines__find(const struct hist_set *set, const hists_group *columns,
		    sampled_routines *routines)
{
	const struct names *names = set->names;
	AUTO_MAP MAP(
		struct {
			u32 function;
			u32 object;
			u32 load;
		},
		bool) known = { 0 };

	for (u32 column = 0; column < columns->count; column++) {
		vector__for_each(entry, &columns->data[column]->instructions) {
			const struct frame *frame = &names->frames.data[entry->key].key;
			const struct named_frame *named = names__frame(names, entry->key);
			u32 function = names__site(names, named->own_site)->function;

			if (!filter__wants_function(set->options->paths.filter,
						    names__function(names, function)))
				continue;

			u32 id = map__intern(&known, { function, frame->object, frame->load });

			if (id == routines->count)
				vector__push(routines,
					     { routine__of_frame(names, entry->key), function });
			vector__push(&routines->data[id].hits,
				     { named->address, column, entry->value });
		}
	}
	vector__for_each(sampled, routines)
		measure_share(sampled, columns);
	vector__sort(routines, compare_routines, NULL);
}

void routines__free(sampled_routines *routines)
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

bool routine__is_named(const struct routine *routine, const char *text)
{
	const char *parameters = text__after(text, routine->name),
		   *version = text__after(routine->name, text);

	return (parameters && (!*parameters || *parameters == '(')) ||
	       (version && *version == '@' && !text__equal(version, "@plt")) ||
	       (routine->symbol && text__equal(routine->symbol, text)) ||
	       is_same_address(routine->name, text);
}

static struct error *decoder_for(struct annotator *annotator, const struct arch *arch,
				 struct decoder **decoder)
{
	struct decoder **known = map__at(&annotator->decoders, arch);

	if (!*known)
		TRY(arch->open_decoder(annotator->syntax, known));
	*decoder = *known;
	return NULL;
}

static void decode_all(struct annotation *annotation, struct decoder *decoder)
{
	struct cursor code = annotation->code.bytes;
	struct decoded decoded;

	for (u64 address = annotation->routine.start; cursor__left(&code);
	     address += decoded.length) {
		decoder->decode(decoder, code.at, cursor__left(&code), address, &decoded);
		vector__push(&annotation->instructions,
			     { address, address + decoded.length,
			       cursor__bytes(&code, decoded.length),
			       arena__strdup(&annotation->texts, decoded.text), decoded.flow,
			       decoded.target, decoded.data, .goes_to = NO_ID });
	}
}

static void number_labels(struct annotation *annotation)
{
	u32 nr_labels = 0;

	vector__for_each(instruction, &annotation->instructions) {
		struct instruction *target =
			vector__find_range(&annotation->instructions, instruction->target);

		if (instruction->flow == FLOW_JUMP && target &&
		    target->start == instruction->target) {
			instruction->goes_to =
				(u32)vector__index(&annotation->instructions, target);
			target->label = 1;
		}
	}
	vector__for_each(instruction, &annotation->instructions)
		instruction->label = instruction->label ? ++nr_labels : 0;
}

static void name_references(struct annotation *annotation)
{
	struct object *object = annotation->routine.object;
	SCOPED(strbuf) text = { 0 };

	vector__for_each(instruction, &annotation->instructions) {
		u64 address = instruction->target ?: instruction->data;

		if (!address)
			continue;
		text.count = 0;
		strbuf__printf(&text, "%s%s", instruction->text, instruction->target ? "" : "  # ");
		if (instruction->goes_to != NO_ID)
			strbuf__printf(&text, ".L%u",
				       annotation->instructions.data[instruction->goes_to].label);
		else if (!object__label(object, address, &text))
			strbuf__printf(&text, "%#" PRIx64, address);
		instruction->text = arena__strndup(&annotation->texts, text.data, text.count);
	}
}

static const char *why_no_code(const struct annotation *annotation)
{
	const struct routine *routine = &annotation->routine;
	const struct object *object = routine->object;

	if (object->trouble == TROUBLE_REBUILT)
		return "its binary has changed since the recording; point --symfs at the old build";
	if (object->trouble == TROUBLE_MISSING)
		return "its binary is not on this machine; use --symfs, or `prof archive` where it was recorded";
	if (object->kind == OBJECT_JIT)
		return "its runtime wrote no jitdump, or that is gone; node writes one with --perf-prof";
	if (object__is_kernel(object))
		return "the kernel's code needs root and /proc/kcore, or --vmlinux";
	if (routine->start == routine->end)
		return "nothing says where it starts and ends";
	return cursor__left(&annotation->code.bytes) ? "prof cannot decode this architecture"
						     : "its code cannot be read";
}

static struct error *disassemble(struct annotator *annotator, struct annotation *annotation)
{
	const struct routine *routine = &annotation->routine;
	struct decoder *decoder = NULL;

	annotation->code = object__code(routine->object, routine->load, routine->start,
					MIN(routine->end, routine->start + LARGEST_ROUTINE));
	if (!cursor__left(&annotation->code.bytes) || !annotation->code.arch) {
		annotation->absence = why_no_code(annotation);
		return NULL;
	}
	TRY(decoder_for(annotator, annotation->code.arch, &decoder));
	decode_all(annotation, decoder);
	number_labels(annotation);
	name_references(annotation);
	return NULL;
}

static void find_lines(struct annotator *annotator, struct annotation *annotations, size_t count)
{
	SCOPED(resolve_jobs) jobs = { .details = DETAIL_LINES | DETAIL_INLINES };
	AUTO_VECTOR VECTOR(struct instruction *) tagged = { 0 };

	for (const struct annotation *annotation = annotations; annotation < annotations + count;
	     annotation++) {
		const struct routine *routine = &annotation->routine;

		vector__for_each(instruction, &annotation->instructions) {
			resolve_jobs__add(&jobs, routine->object,
					  (struct place){ instruction->start + routine->bias,
							  routine->load, (u32)tagged.count });
			vector__push(&tagged, instruction);
		}
	}
	resolve_jobs__run(&jobs, annotator->pool, false);
	vector__for_each(job, &jobs.by_object) {
		vector__for_each(place, &job->value.places) {
			tagged.data[place->tag]->line = place->line;
			tagged.data[place->tag]->inlined = place->inlined;
		}
	}
}

static struct source_line own_line(const struct instruction *instruction)
{
	struct source_line line = instruction->line;

	for (const struct inlined_call *call = instruction->inlined; call; call = call->outer)
		line = call->call;
	return line;
}

static int compare_lines(const void *first, const void *second, void *context)
{
	const struct source_line *a = first, *b = second;

	return strcmp(a->file ?: "", b->file ?: "") ?: COMPARE(a->number, b->number);
}

static void add_up_lines(struct annotation *annotation)
{
	AUTO_VECTOR VECTOR(struct line_cost) costs = { 0 };
	size_t nr_columns = annotation->columns->count;

	vector__for_each(instruction, &annotation->instructions)
		vector__push(&costs, { own_line(instruction),
				       annotation__weights_of_instruction(vector__index(
					       &annotation->instructions, instruction)) });
	vector__sort(&costs, compare_lines, NULL);
	annotation->lines.count = 0;
	vector__for_each(cost, &costs) {
		if (cost == costs.data || compare_lines(cost, cost - 1, NULL) != 0) {
			vector__push(&annotation->lines,
				     { cost->line, (u32)(annotation->weights.count / nr_columns) });
			vector__resize(&annotation->weights,
				       annotation->weights.count + nr_columns);
		}
		for (size_t column = 0; column < nr_columns; column++)
			weight__add(&annotation__weights(
					    annotation,
					    vector__last(&annotation->lines)->weights)[column],
				    annotation__weights(annotation, cost->weights)[column]);
	}
}

static void weigh(struct annotation *annotation, const struct sampled_routine *sampled)
{
	annotation->weights.count = 0;
	vector__resize(&annotation->weights,
		       (annotation->instructions.count + 1) * annotation->columns->count);
	vector__for_each(hit, &sampled->hits) {
		const struct instruction *instruction =
			vector__find_range(&annotation->instructions, hit->address);

		weight__add(&annotation__weights(annotation, WEIGHTS_OF_ROUTINE)[hit->column],
			    hit->weight);
		if (instruction)
			weight__add(&annotation__weights(
					    annotation,
					    annotation__weights_of_instruction(
						    vector__index(&annotation->instructions,
								  instruction)))[hit->column],
				    hit->weight);
	}
	add_up_lines(annotation);
}

struct error *annotator__run(struct annotator *annotator, const hists_group *columns,
			     const struct sampled_routine *routines, size_t count,
			     struct annotation *annotations)
{
	for (size_t i = 0; i < count; i++) {
		annotations[i] = (struct annotation){ routines[i].routine, columns };
		TRY(disassemble(annotator, &annotations[i]));
	}
	if (!annotator->skips_lines)
		find_lines(annotator, annotations, count);
	for (size_t i = 0; i < count; i++)
		weigh(&annotations[i], &routines[i]);
	return NULL;
}

void annotator__exit(struct annotator *annotator)
{
	vector__for_each(entry, &annotator->decoders)
		if (entry->value)
			entry->value->delete (entry->value);
	map__free(&annotator->decoders);
}

void annotation__exit(struct annotation *annotation)
{
	vector__free(&annotation->instructions);
	vector__free(&annotation->lines);
	vector__free(&annotation->weights);
	arena__exit(&annotation->texts);
}
