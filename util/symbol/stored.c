#include "util/symbol/stored.h"

#include "util/symbol/demangle.h"
#include "util/symbol/symtab.h"

static struct cursor take_sized(struct cursor *in)
{
	return cursor__split(in, cursor__u32(in));
}

static void put_string(struct strbuf *out, const char *text)
{
	strbuf__add(out, text ?: "", strlen(text ?: "") + 1);
}

static const char *take_string(struct cursor *in)
{
	const char *text = cursor__str(in);

	return *text ? text : NULL;
}

static void put_line(struct strbuf *out, struct source_line line)
{
	put_string(out, line.file);
	strbuf__add_u32(out, line.number);
}

static struct source_line take_line(struct cursor *in)
{
	const char *file = take_string(in);

	return (struct source_line){ .file = file, .number = cursor__u32(in) };
}

static size_t begin_sized(struct strbuf *out)
{
	strbuf__add_u32(out, 0);
	return out->count;
}

void stored__end(struct strbuf *names, size_t start)
{
	*(unaligned_u32 *)(names->data + start - sizeof(u32)) = (u32)(names->count - start);
}

size_t stored__begin_object(struct strbuf *names, const struct strbuf *key)
{
	if (!names->count)
		strbuf__add_u32(names, STORED_NAMES_VERSION);
	strbuf__add_u32(names, (u32)key->count);
	strbuf__add(names, key->data, key->count);
	return begin_sized(names);
}

size_t stored__begin_chunk(struct strbuf *names, enum stored_tag tag)
{
	strbuf__add_u32(names, tag);
	return begin_sized(names);
}

void stored_index__build(struct stored_index *index, const struct strbuf *names)
{
	struct cursor in = cursor__over(names->data, names->count);

	if (cursor__u32(&in) != STORED_NAMES_VERSION)
		return;
	while (cursor__left(&in)) {
		struct cursor key = take_sized(&in), chunks = take_sized(&in);

		if (interner__add(&index->keys, key.at, cursor__left(&key)) == index->chunks.count)
			vector__push(&index->chunks, chunks);
	}
}

struct cursor stored_index__find(const struct stored_index *index, const struct strbuf *key)
{
	u32 id = interner__find(&index->keys, key->data, key->count);

	return id == NO_ID ? cursor__over(NULL, 0) : index->chunks.data[id];
}

void stored_index__exit(struct stored_index *index)
{
	interner__exit(&index->keys);
	vector__free(&index->chunks);
}

struct cursor stored__chunk(struct cursor chunks, enum stored_tag tag)
{
	while (cursor__left(&chunks)) {
		bool is_wanted = cursor__u32(&chunks) == tag;
		struct cursor contents = take_sized(&chunks);

		if (is_wanted)
			return contents;
	}
	return cursor__over(NULL, 0);
}

static void add_language(struct strbuf *names, const place_vector *places)
{
	vector__for_each(place, places) {
		if (place->language == LANGUAGE_UNKNOWN)
			continue;

		size_t start = stored__begin_chunk(names, STORED_LANGUAGE);

		strbuf__add_u32(names, place->language);
		stored__end(names, start);
		return;
	}
}

static void add_aliases(struct strbuf *names, const place_vector *places)
{
	size_t start = stored__begin_chunk(names, STORED_ALIASES);
	const struct place *previous = NULL;

	vector__for_each(place, places) {
		if (!place->aliases || (previous && previous->start == place->start))
			continue;
		strbuf__add_u64(names, place->start);
		aliases__for_each(alias, place->aliases)
			put_string(names, alias);
		put_string(names, NULL);
		previous = place;
	}
	stored__end(names, start);
}

/* Steps over the entries before the function's. */
static const char *take_aliases(struct cursor *in, u64 function_start)
{
	for (struct cursor entry = *in; cursor__left(&entry); *in = entry) {
		u64 start = cursor__u64(&entry);
		const char *aliases = (const char *)entry.at;

		if (start > function_start)
			break;
		while (take_string(&entry))
			;
		if (start == function_start && !entry.overrun)
			return aliases;
	}
	return NULL;
}

void stored__add_functions(struct strbuf *names, const place_vector *places)
{
	size_t start = stored__begin_chunk(names, STORED_FUNCTIONS);
	const struct place *previous = NULL;

	vector__for_each(place, places) {
		if (place->start == place->end || (previous && previous->start == place->start))
			continue;
		strbuf__add_u64(names, place->offset - (place->address - place->start));
		strbuf__add_u64(names, place->start);
		strbuf__add_u32(names, (u32)(place->end - place->start));
		put_string(names, place->symbol);
		previous = place;
	}
	stored__end(names, start);
	add_aliases(names, places);
	add_language(names, places);
}

bool stored__find_functions(struct cursor chunks, place_vector *places)
{
	struct cursor in = stored__chunk(chunks, STORED_FUNCTIONS);
	struct cursor alias_entries = stored__chunk(chunks, STORED_ALIASES);
	struct cursor language = stored__chunk(chunks, STORED_LANGUAGE);
	bool is_ada = cursor__u32(&language) == LANGUAGE_ADA;
	size_t nr_named = 0, next = 0;

	while (cursor__left(&in)) {
		u64 offset = cursor__u64(&in), address = cursor__u64(&in), size = cursor__u32(&in);
		const char *symbol = take_string(&in),
			   *aliases = take_aliases(&alias_entries, address);

		while (next < places->count && places->data[next].offset < offset)
			next++;
		for (; !in.overrun && next < places->count &&
		       places->data[next].offset - offset < size;
		     next++) {
			struct place *place = &places->data[next];

			place->address = address + (place->offset - offset);
			place->start = address;
			place->end = address + size;
			place->symbol = symbol;
			place->aliases = aliases;
			place->language = is_ada ? LANGUAGE_ADA : LANGUAGE_UNKNOWN;
			nr_named += symbol != NULL;
		}
	}
	return nr_named == places->count;
}

void stored__add_details(struct strbuf *names, const place_vector *places)
{
	size_t start = stored__begin_chunk(names, STORED_DETAILS);

	vector__for_each(place, places) {
		if (!place->line.file && !place->inlined)
			continue;
		strbuf__add_u64(names, place->address);

		size_t entry = begin_sized(names);

		put_line(names, place->line);
		for (const struct inlined_call *call = place->inlined; call; call = call->outer) {
			put_string(names, call->function);
			put_line(names, call->call);
		}
		stored__end(names, entry);
	}
	stored__end(names, start);
}

void stored__describe(struct cursor chunks, place_vector *places, struct arena *arena)
{
	struct cursor in = stored__chunk(chunks, STORED_DETAILS);
	size_t next = 0;

	while (cursor__left(&in) && next < places->count) {
		u64 address = cursor__u64(&in);
		struct cursor entry = take_sized(&in);

		while (next < places->count && places->data[next].address < address)
			next++;
		if (next == places->count || places->data[next].address != address)
			continue;

		struct place *place = &places->data[next++];

		place->line = take_line(&entry);
		for (const struct inlined_call **link = &place->inlined; cursor__left(&entry);) {
			struct inlined_call *call = arena__alloc(arena, sizeof(*call));
			const char *symbol = symbol__without_prefix(cursor__str(&entry));

			*call = (struct inlined_call){ .function = demangle(
							       symbol, LANGUAGE_UNKNOWN, arena) };
			call->call = take_line(&entry);
			*link = call;
			link = &call->outer;
		}
	}
}

static void put_load(struct strbuf *out, const struct jit_load *load)
{
	strbuf__add_u64(out, load->start);
	strbuf__add_u64(out, load->since_ns);
	strbuf__add_u32(out, (u32)(load->end - load->start));
	put_string(out, load->name);

	size_t extras = begin_sized(out);

	if (load->code) {
		strbuf__add(out, load->code, load->end - load->start);
		vector__for_each(line, &load->lines) {
			strbuf__add_u64(out, line->start);
			put_line(out, line->line);
		}
	}
	stored__end(out, extras);
}

void stored__add_jit_code(struct strbuf *names, const struct jit_code *code,
			  const place_vector *places)
{
	size_t start = stored__begin_chunk(names, STORED_JIT_CODE);

	vector__for_each(load, &code->loads) {
		size_t rank = vector__rank(places, address, load->end - 1);

		if (rank && places->data[rank - 1].address >= load->start)
			put_load(names, load);
	}
	stored__end(names, start);
}

static void take_extras(struct cursor extras, struct jit_load *load, struct arena *arena)
{
	AUTO_VECTOR VECTOR(struct jit_line) lines = { 0 };

	load->code = cursor__bytes(&extras, load->end - load->start);
	while (cursor__left(&extras)) {
		u64 start = cursor__u64(&extras);

		vector__push(&lines, { .start = start, .line = take_line(&extras) });
	}
	load->lines.data = arena__copy(arena, lines.data, lines.count * sizeof(*lines.data));
	load->lines.count = lines.count;
}

bool stored__read_jit_code(struct cursor chunks, struct jit_code *code)
{
	struct cursor in = stored__chunk(chunks, STORED_JIT_CODE);

	while (cursor__left(&in)) {
		struct jit_load load = { .start = cursor__u64(&in) };

		load.since_ns = cursor__u64(&in);
		load.end = load.start + cursor__u32(&in);
		load.name = cursor__str(&in);
		take_extras(take_sized(&in), &load, &code->arena);
		if (!in.overrun && load.start < load.end)
			vector__push(&code->loads, load);
	}
	return cursor__left(&chunks);
}
