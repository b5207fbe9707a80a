/* A binary: its symbols, stubs, Go tables, lines, inlined calls, call frame information, and places
 * for probes. */
#include "fuzz.h"

#include "util/probe/source.h"
#include "util/probe/usdt.h"
#include "util/symbol/code.h"
#include "util/symbol/resolve.h"
#include "util/unwind/cfi.h"

enum {
	PLACES_PER_SEGMENT = 64
};

static void evaluate(const struct expression *expression)
{
	static const u8 bytes[256];
	struct stack_copy stack = { .bytes = bytes,
				    .size = sizeof(bytes),
				    .word_size = sizeof(u64) };
	u64 result;

	expression__evaluate(*expression, &(struct registers){ .known = UINT32_MAX }, 0, &stack,
			     &result);
}

static void unwind(struct object *object, const place_vector *places)
{
	struct cfi_store *store = cfi_store__new();

	vector__for_each(place, places) {
		size_t index = vector__index(places, place);
		struct rule_query query = { .offset = place->offset,
					    .is_exact = index % 2,
					    .source = index % (RULE_FROM_ENTRY + 1) };
		const struct cfi_rule *rule = cfi_store__rule(store, object, query);

		cfi_store__may_have_called(store, object, place->offset, 0);
		if (rule->cfa_expression)
			evaluate(rule->cfa_expression);
		for (size_t i = 0; i < rule->nr_recoveries; i++)
			if (rule->recoveries[i].kind != SAVED_AT_OFFSET)
				evaluate(rule->recoveries[i].expression);
	}
	cfi_store__delete(store);
}

static void name(struct object *object, place_vector *places)
{
	SCOPED(strbuf) label = { 0 };

	object__resolve(object, places, DETAIL_INLINES | DETAIL_LINES);
	vector__for_each(place, places) {
		touch(place->name);
		touch(place->line.file);
		for (const struct inlined_call *call = place->inlined; call; call = call->outer)
			touch(call->function);
		object__label(object, place->address, &label);
	}
}

static void find_probes(struct binary *binary)
{
	struct probe_file file = { .path = "/input", .binary = binary }, *only = &file;
	SCOPED(probed_functions) functions = { 0 };
	AUTO_VECTOR probe_sites sites = { 0 };
	AUTO_VECTOR usdt_notes notes = { 0 };
	struct usdt_argument arguments[MOST_USDT_ARGUMENTS];

	error__delete(probed_functions__find_in(
		&functions, &(probe_files){ .data = &only, .count = 1 }, "*a*", true));
	probe_file__has_inlined_copies(&file, "burn");
	probe_file__find_line(&file, &(struct line_request){ .source = "split.c", .line = 19 },
			      &sites);
	usdt_notes__read(&notes, binary__code(binary));
	vector__for_each(note, &notes)
		usdt_note__translate(note, arguments);
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	/* From the heap, where the sanitizer sees a read past the end. */
	struct elf_file *file = elf_file__from_memory(xmemdup(bytes, size, size), size, "/input");

	if (!file)
		return 0;

	const struct symbol_options options = { .symfs = "/dev/null" };
	const struct header header = { 0 };
	AUTO(object_set) *set = object_set__new(&options, &header, false);
	struct object *object = object_set__for_map(set, &(struct map_record){ .path = "/input" });
	AUTO_VECTOR place_vector places = { 0 };

	object->binary =
		binary__new(&(struct search){ .options = &options, .path = "/input" }, file);
	vector__for_each(segment, &file->segments) {
		u64 step = (segment->end - segment->start) / PLACES_PER_SEGMENT + 1;

		for (u64 i = 0; segment->executable && i < PLACES_PER_SEGMENT; i++)
			vector__push(&places, { .offset = segment->start + i * step });
	}
	unwind(object, &places);
	name(object, &places);
	find_probes(object->binary);
	return 0;
}
