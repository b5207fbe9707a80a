#include "util/hist/annotation.h"

#include "util/symbol/object-script.h"
#include "util/symbol/resolve.h"

#define LARGEST_ROUTINE (64 * MIB)

enum {
	USUAL_INSTRUCTION_SIZE = 3
};

static void decode_all(struct annotation *annotation, struct decoder *decoder)
{
	struct cursor code = annotation->code.bytes;
	struct decoded decoded;

	vector__spare(&annotation->instructions, cursor__left(&code) / USUAL_INSTRUCTION_SIZE);
	for (u64 address = annotation->routine.start; cursor__left(&code);
	     address += decoded.length) {
		decoder->decode(decoder, code.at, cursor__left(&code), address, &decoded);
		vector__push(&annotation->instructions,
			     { .start = address,
			       .end = address + decoded.length,
			       .bytes = cursor__bytes(&code, decoded.length),
			       .text = arena__strdup(&annotation->texts, decoded.text),
			       .flow = decoded.flow,
			       .target = decoded.target,
			       .data = decoded.data,
			       .goes_to = NO_ID });
	}
}

static void number_labels(struct annotation *annotation)
{
	u32 nr_labels = 0;

	vector__for_each(instruction, &annotation->instructions) {
		struct instruction *target =
			instruction->flow == FLOW_JUMP
				? vector__find_range(&annotation->instructions, instruction->target)
				: NULL;

		if (target && target->start == instruction->target) {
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
		strbuf__puts(&text, instruction->text);
		strbuf__puts(&text, instruction->target ? "" : "  # ");
		if (instruction->goes_to != NO_ID) {
			strbuf__puts(&text, ".L");
			strbuf__decimal(&text,
					annotation->instructions.data[instruction->goes_to].label,
					0, ' ');
		} else if (!object__label(object, address, &text)) {
			strbuf__printf(&text, "%#" PRIx64, address);
		}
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
	if (object->operations->why_no_code)
		return object->operations->why_no_code;
	if (routine->start == routine->end)
		return "nothing says where it starts and ends";
	return cursor__left(&annotation->code.bytes) ? "prof cannot decode this architecture"
						     : "its code cannot be read";
}

/* Finds the code, and opens a decoder of it for each worker. */
static struct error *fetch_code(struct annotator *annotator, struct annotation *annotation,
				size_t nr_workers)
{
	const struct routine *routine = &annotation->routine;

	if (annotation__is_of_script(annotation)) {
		annotation->code.built_ns = routine->object->set->recorded_until_ns;
		return NULL;
	}
	annotation->code = object__code(routine->object, routine->load, routine->start,
					MIN(routine->end, routine->start + LARGEST_ROUTINE));

	const struct arch *arch = annotation->code.arch;

	if (!cursor__left(&annotation->code.bytes) || !arch)
		annotation->absence = why_no_code(annotation);
	for (size_t worker = 0; !annotation->absence && worker < nr_workers; worker++) {
		struct decoder **decoder =
			map__at(&annotator->decoders, { .arch = arch, .worker = worker });

		if (!*decoder)
			TRY(arch->open_decoder(annotator->syntax, decoder));
	}
	return NULL;
}

static void disassemble(const struct annotator *annotator, struct annotation *annotation,
			size_t worker)
{
	if (annotation->absence || annotation__is_of_script(annotation))
		return;
	decode_all(annotation, *map__find(&annotator->decoders,
					  { .arch = annotation->code.arch, .worker = worker }));
	number_labels(annotation);
	name_references(annotation);
}

struct error *annotator__disassemble(struct annotator *annotator, const struct routine *routine,
				     struct annotation *annotation)
{
	*annotation = (struct annotation){ .routine = *routine };
	TRY(fetch_code(annotator, annotation, 1));
	disassemble(annotator, annotation, 0);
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
			resolve_jobs__add(
				&jobs, routine->object,
				(struct place){ .offset = instruction->start + routine->bias,
						.load = routine->load,
						.tag = (u32)tagged.count });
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

	return (a->file == b->file ? 0 : strcmp(a->file ?: "", b->file ?: ""))
		       ?: COMPARE(a->number, b->number);
}

/* Adds a weight for each column, and returns them as annotation__weights() takes them. */
static u32 add_weights(struct annotation *annotation)
{
	size_t count = annotation->weights.count;

	vector__resize(&annotation->weights, count + annotation->columns->count);
	return (u32)(count / annotation->columns->count);
}

static void add_to_weights(struct annotation *annotation, u32 sum, u32 more)
{
	for (size_t column = 0; column < annotation->columns->count; column++)
		weight__add(&annotation__weights(annotation, sum)[column],
			    annotation__weights(annotation, more)[column]);
}

/* Costs of one line that follow each other become one. */
static void add_to_lines(struct annotation *annotation, line_costs *lines, struct line_cost cost)
{
	if (!lines->count || compare_lines(vector__last(lines), &cost, NULL) != 0)
		vector__push(lines, { .line = cost.line, .weights = add_weights(annotation) });
	add_to_weights(annotation, vector__last(lines)->weights, cost.weights);
}

/* The listing starts at the definition, whether or not that has a cost. */
static void add_script_lines(struct annotation *annotation, const struct sampled_routine *sampled,
			     line_costs *runs)
{
	struct source_line line = annotation->routine.definition;

	vector__push(runs, { .line = line, .weights = add_weights(annotation) });
	vector__for_each(hit, &sampled->hits) {
		u32 weights = add_weights(annotation);

		line.number = script_address__line(hit->address);
		annotation__weights(annotation, weights)[hit->column] = hit->weight;
		vector__push(runs, { .line = line.number ? line : (struct source_line){ 0 },
				     .weights = weights });
	}
}

static void add_up_lines(struct annotation *annotation, const struct sampled_routine *sampled)
{
	AUTO_VECTOR line_costs runs = { 0 };

	if (annotation__is_of_script(annotation))
		add_script_lines(annotation, sampled, &runs);
	for (size_t i = 0; i < annotation->instructions.count; i++)
		add_to_lines(
			annotation, &runs,
			(struct line_cost){ .line = own_line(&annotation->instructions.data[i]),
					    .weights = annotation__weights_of_instruction(i) });
	vector__sort(&runs, compare_lines, NULL);
	vector__for_each(run, &runs)
		add_to_lines(annotation, &annotation->lines, *run);
}

static void add_hit(struct annotation *annotation, const struct hit *hit)
{
	const struct instruction *instruction =
		vector__find_range(&annotation->instructions, hit->address);

	weight__add(&annotation__weights(annotation, WEIGHTS_OF_ROUTINE)[hit->column], hit->weight);
	if (!instruction)
		return;

	u32 weights = annotation__weights_of_instruction(
		vector__index(&annotation->instructions, instruction));

	weight__add(&annotation__weights(annotation, weights)[hit->column], hit->weight);
}

struct annotating {
	const struct annotator *annotator;
	const struct sampled_routine *routines;
	struct annotation *annotations;
};

static void disassemble_one(void *context, size_t index, size_t worker)
{
	const struct annotating *work = context;

	disassemble(work->annotator, &work->annotations[index], worker);
}

static void weigh_one(void *context, size_t index, size_t worker)
{
	const struct annotating *work = context;
	struct annotation *annotation = &work->annotations[index];

	vector__resize(&annotation->weights,
		       (annotation->instructions.count + 1) * annotation->columns->count);
	vector__for_each(hit, &work->routines[index].hits)
		add_hit(annotation, hit);
	add_up_lines(annotation, &work->routines[index]);
}

struct error *annotator__run(struct annotator *annotator, const hists_group *columns,
			     const struct sampled_routine *routines, size_t count,
			     struct annotation *annotations)
{
	struct annotating work = { .annotator = annotator,
				   .routines = routines,
				   .annotations = annotations };

	for (size_t i = 0; i < count; i++) {
		annotations[i] =
			(struct annotation){ .routine = routines[i].routine, .columns = columns };
		TRY(fetch_code(annotator, &annotations[i], pool__size(annotator->pool)));
	}
	pool__run(annotator->pool, count, disassemble_one, &work);
	if (!annotator->skips_lines)
		find_lines(annotator, annotations, count);
	pool__run(annotator->pool, count, weigh_one, &work);
	return NULL;
}

void annotator__exit(struct annotator *annotator)
{
	vector__for_each(entry, &annotator->decoders)
		if (entry->value)
			entry->value->release(entry->value);
	map__free(&annotator->decoders);
}

void annotation__exit(struct annotation *annotation)
{
	vector__free(&annotation->instructions);
	vector__free(&annotation->lines);
	vector__free(&annotation->weights);
	arena__exit(&annotation->texts);
}
