#include "util/runtime/java/code-cache.h"

#include "util/base/text.h"
#include "util/runtime/java/methods.h"

enum {
	MOST_CODE_HEAPS = 8,
	LARGEST_SEGMENT_SHIFT = 16,
	/* A byte of the segment map says how far to go back toward the start of its block. */
	FREE_SEGMENT = 0xff,
	MOST_HOPS = 4096,
	MOST_STUBS = 4096,
	MOST_INLINED = 256,
	C2_LEVEL = 4,
	FIRST_JAVA_WITHOUT_SWEEPER = 20,
	MOST_CACHED_INSTRUCTIONS = 1 << 16,
	CODE_PIECE_SIZE = 448,
};

/* The start of a StubCodeDesc, which the tables do not describe. */
struct stub_description {
	u64 next, group, name, start, end;
};

static struct code_heap read_heap(struct peek *in, u64 heap)
{
	u64 memory = heap + hotspot__fact(in->jvm, CODE_HEAP_MEMORY);
	u64 map = heap + hotspot__fact(in->jvm, CODE_HEAP_MAP);
	u64 shift = peek__field(in, heap, CODE_HEAP_SHIFT);

	in->has_failed |= shift > LARGEST_SEGMENT_SHIFT;
	return (struct code_heap){ .start = peek__field(in, memory, SPACE_START),
				   .end = peek__field(in, memory, SPACE_END),
				   .segment_map = peek__field(in, map, SPACE_START),
				   .segment_shift = (u8)shift };
}

/* The call stub is made once all the heaps are there. */
bool code_cache__locate(struct jvm *jvm)
{
	struct peek in = { .jvm = &jvm->vm };
	u64 call_stub_return = peek__variable(&in, VM_CALL_STUB_RETURN);
	u64 heaps = peek__variable(&in, VM_CODE_HEAPS),
	    count = peek__field(&in, heaps, ARRAY_LENGTH);
	struct address_range all = { .start = UINT64_MAX };

	jvm->heaps.count = 0;
	for (u64 i = 0; i < MIN(count, MOST_CODE_HEAPS); i++) {
		u64 slot = peek__field(&in, heaps, ARRAY_DATA) + i * sizeof(u64);
		const struct code_heap *heap =
			vector__push(&jvm->heaps, read_heap(&in, peek__word(&in, slot)));

		all.start = MIN(all.start, heap->start);
		all.end = MAX(all.end, heap->end);
	}
	if (in.has_failed || call_stub_return < all.start || call_stub_return >= all.end)
		return false;
	jvm->code_cache = all;
	jvm->call_stub_return = call_stub_return;
	return true;
}

/* Returns 0 if the address is in no blob. */
static u64 find_in_heap(struct peek *in, const struct code_heap *heap, u64 address)
{
	u64 segment = (address - heap->start) >> heap->segment_shift;

	for (u32 hops = 0; hops < MOST_HOPS; hops++) {
		u64 back = peek__number(in, heap->segment_map + segment, 1);
		u64 block = heap->start + (segment << heap->segment_shift);

		if (back == FREE_SEGMENT || back > segment)
			break;
		if (!back)
			return peek__field(in, block, BLOCK_IS_USED)
				       ? block + hotspot__fact(in->jvm, BLOCK_SIZE)
				       : 0;
		segment -= back;
	}
	return 0;
}

static u64 find_blob(const struct jvm *jvm, struct peek *in, u64 address)
{
	vector__for_each(heap, &jvm->heaps)
		if (address >= heap->start && address < heap->end)
			return find_in_heap(in, heap, address);
	return 0;
}

/* Where the parts of an nmethod's debug information lie. Since Java 23 some are outside of it. */
struct debug_parts {
	struct address_range pcs, scopes, metadata;
};

static struct address_range locate_metadata(struct peek *in, u64 nmethod)
{
	u64 offset = peek__field(in, nmethod, NMETHOD_METADATA_OFFSET);
	u64 data = peek__field(in, nmethod, BLOB_MUTABLE_DATA);

	if (hotspot__has(in->jvm, BLOB_MUTABLE_DATA))
		return (struct address_range){
			.start = data + peek__field(in, nmethod, BLOB_RELOCATION_SIZE),
			.end = data + peek__field(in, nmethod, BLOB_MUTABLE_SIZE),
		};
	if (hotspot__has(in->jvm, NMETHOD_IMMUTABLE_DATA))
		return (struct address_range){
			.start = nmethod + peek__field(in, nmethod, BLOB_DATA_OFFSET) + offset,
			.end = nmethod + peek__field(in, nmethod, BLOB_SIZE),
		};
	return (struct address_range){ .start = nmethod + offset,
				       .end = peek__field(in, nmethod, NMETHOD_SCOPES) };
}

static struct debug_parts locate_parts(struct peek *in, u64 nmethod)
{
	struct debug_parts parts = { .metadata = locate_metadata(in, nmethod) };
	u64 pcs_offset = peek__field(in, nmethod, NMETHOD_PCS_OFFSET);

	if (hotspot__has(in->jvm, NMETHOD_IMMUTABLE_DATA)) {
		u64 data = peek__field(in, nmethod, NMETHOD_IMMUTABLE_DATA);

		parts.pcs.start = data + pcs_offset;
		parts.scopes.start = parts.pcs.end =
			data + peek__field(in, nmethod, NMETHOD_SCOPES_OFFSET);
		parts.scopes.end = data + peek__field(in, nmethod, NMETHOD_IMMUTABLE_SIZE);
	} else {
		parts.scopes.start = peek__field(in, nmethod, NMETHOD_SCOPES);
		parts.pcs.start = parts.scopes.end = nmethod + pcs_offset;
		parts.pcs.end = nmethod + peek__field(in, nmethod, NMETHOD_DEPENDENCIES_OFFSET);
	}
	return parts;
}

static void read_range(struct peek *in, struct address_range range, struct strbuf *out)
{
	peek__bytes(in, range.start, range.end - range.start, out);
}

static u32 u32_at(struct cursor bytes, u64 offset)
{
	bytes = cursor__from(bytes, offset);
	return cursor__u32(&bytes);
}

/* They ascend, and markers that lie outside of the code come first and last. */
static void read_pcs(struct peek *in, struct address_range range, struct blob *blob)
{
	u64 size = hotspot__fact(in->jvm, PC_SIZE);
	SCOPED(strbuf) bytes = { 0 };

	read_range(in, range, &bytes);
	for (struct cursor all = cursor__over(bytes.data, bytes.count);
	     size && cursor__left(&all) >= size;) {
		struct cursor one = cursor__split(&all, size);
		u64 pc = blob->code.start + u32_at(one, hotspot__fact(in->jvm, PC_OFFSET));

		if (pc <= blob->code.end)
			vector__push(&blob->pcs,
				     { .pc = pc,
				       .scope = u32_at(one, hotspot__fact(in->jvm, PC_SCOPE)) });
	}
}

/* Level 0 is the code that calls a native method, and C1 has the next three. */
static enum script_tier tier_of(u64 level)
{
	return !level ? TIER_STUB : level < C2_LEVEL ? TIER_BASELINE : TIER_OPTIMIZED;
}

static void read_nmethod(struct jvm *jvm, struct peek *in, u64 nmethod, struct blob *blob)
{
	const struct java_method *method =
		sightings__read(&jvm->methods, peek__field(in, nmethod, NMETHOD_METHOD));
	struct debug_parts parts = locate_parts(in, nmethod);

	blob->frame =
		(struct script_frame){ .function = method ? method->function : NO_ID,
				       .tier = tier_of(peek__field(in, nmethod, NMETHOD_LEVEL)) };
	blob->handlers = nmethod + peek__field(in, nmethod, NMETHOD_STUB_OFFSET);
	blob->original_pc_at = (u32)peek__field(in, nmethod, NMETHOD_ORIGINAL_PC);
	read_pcs(in, parts.pcs, blob);
	if (!blob->pcs.count) /* it calls a native method */
		return;
	read_range(in, parts.scopes, &blob->scopes);
	read_range(in, parts.metadata, &blob->metadata);
}

static void read_stubs(struct jvm *jvm, struct blob *blob)
{
	struct peek in = { .jvm = &jvm->vm };
	struct stub_description stub = { .next = peek__variable(&in, VM_STUB_LIST) };

	for (u32 i = 0; stub.next && i < MOST_STUBS; i++) {
		struct cursor bytes = peek__at(&in, stub.next, sizeof(stub));

		cursor__copy(&bytes, &stub, sizeof(stub));
		if (stub.start < blob->code.start || stub.start >= stub.end ||
		    stub.end > blob->code.end)
			continue;

		struct short_name name = peek__name(&in, stub.name);
		struct script_frame frame = jvm__frame_named(jvm, name.text);

		if (*name.text && frame.function != NO_ID)
			vector__push(&blob->stubs,
				     { .start = stub.start, .end = stub.end, .frame = frame });
	}
	vector__sort_by(&blob->stubs, start);
}

static enum blob_kind kind_of(const char *name)
{
	if (text__equal(name, "nmethod") || text__equal(name, "native nmethod"))
		return BLOB_METHOD;
	if (text__equal(name, "Interpreter"))
		return BLOB_INTERPRETER;
	return strstr(name, "adapters") ? BLOB_ADAPTERS : BLOB_STUBS;
}

/* No two compilations have the same number. Returns 0 on failure. */
static u64 identify(struct peek *in, u64 start)
{
	u64 name = peek__field(in, start, BLOB_NAME);
	bool is_method = kind_of(peek__name(in, name).text) == BLOB_METHOD;
	const u64 key[] = { start, name, peek__field(in, start, BLOB_SIZE),
			    is_method ? peek__field(in, start, NMETHOD_ID) : 0 };

	return in->has_failed ? 0 : XXH3_64bits(key, sizeof(key)) | 1;
}

static void release(void *item)
{
	struct blob *blob = item;

	vector__for_each(entry, &blob->frames_by_scope)
		vector__free(&entry->value);
	map__free(&blob->frames_by_scope);
	vector__for_each(piece, &blob->pieces)
		strbuf__exit(&piece->value);
	map__free(&blob->pieces);
	vector__free(&blob->stubs);
	vector__free(&blob->pcs);
	strbuf__exit(&blob->scopes);
	strbuf__exit(&blob->metadata);
	free(blob);
}

static struct blob *read_contents(struct jvm *jvm, struct peek *in, const struct sighting *found)
{
	struct blob *blob = NEW(struct blob);
	u64 start = found->start;
	struct short_name name = peek__name(in, peek__field(in, start, BLOB_NAME));
	u64 frame_size = peek__field(in, start, BLOB_FRAME_WORDS) * sizeof(u64);

	blob->identity = found->identity;
	blob->kind = kind_of(name.text);
	blob->frame_size = frame_size <= LARGEST_JAVA_FRAME ? frame_size : 0;
	blob->code.start = hotspot__has(in->jvm, BLOB_CODE)
				   ? peek__field(in, start, BLOB_CODE)
				   : start + peek__field(in, start, BLOB_CODE_OFFSET);
	blob->code.end = start + peek__field(in, start, BLOB_DATA_OFFSET);
	if (blob->kind == BLOB_METHOD)
		read_nmethod(jvm, in, start, blob);
	else
		blob->frame = jvm__frame_named(jvm, name.text);
	blob->has_routines = text__after(name.text, "StubRoutines");
	if (blob->has_routines && hotspot__has(in->jvm, VM_STUB_LIST))
		read_stubs(jvm, blob);
	return blob;
}

static bool read_blob(void *context, u64 address, u64 known, struct sighting *found)
{
	struct jvm *jvm = context;
	struct peek in = { .jvm = &jvm->vm }, afterwards = { .jvm = &jvm->vm };

	found->start = find_blob(jvm, &in, address);
	found->end = found->start + (u32)peek__field(&in, found->start, BLOB_SIZE);
	found->identity = identify(&in, found->start);
	if (!found->identity || address < found->start || address >= found->end)
		return false;
	if (found->identity == known)
		return true;

	struct blob *blob = found->item = read_contents(jvm, &in, found);

	found->size = sizeof(*blob) + blob->pcs.count * sizeof(struct described_pc) +
		      blob->stubs.count * sizeof(struct stub) + blob->scopes.count +
		      blob->metadata.count;
	if (!in.has_failed && blob->frame.function != NO_ID &&
	    identify(&afterwards, found->start) == found->identity)
		return true;
	release(blob);
	return false;
}

/*
 * Code is freed in collections, or in older versions by a sweeper. Neither frees what ran after it
 * began, except that a sweep may take the code of a class that is unloaded meanwhile.
 */
static bool count_sweeps(void *context, u64 *count)
{
	const struct jvm *jvm = context;
	const struct hotspot *vm = &jvm->vm;
	struct peek in = { .jvm = vm };

	if (vm->version >= FIRST_JAVA_WITHOUT_SWEEPER)
		*count = hotspot__count_collections(&in);
	else if (hotspot__has(vm, VM_SWEEPS))
		*count = peek__variable(&in, VM_SWEEPS) + jvm__count_unloading(jvm, &in);
	else
		return false;
	return !in.has_failed;
}

const struct sighting_source blob_source = {
	.now_ns = jvm__now_ns, .read_count = count_sweeps, .read = read_blob, .release = release
};

/* The first at or after `pc`. Each stands for the instructions that end at it. */
static const struct described_pc *next_described(const struct blob *blob, u64 pc)
{
	size_t rank = vector__rank(&blob->pcs, pc, pc - 1);

	return rank < blob->pcs.count ? &blob->pcs.data[rank] : NULL;
}

bool blob__describes(const struct blob *blob, u64 pc)
{
	const struct described_pc *next = next_described(blob, pc);

	return next && next->pc == pc && next->scope;
}

/* Only a blob that has no one frame size may be a collection, to which the JVM adds. */
static bool may_grow(const struct blob *blob)
{
	return blob->kind == BLOB_STUBS && !blob->frame_size;
}

/* At least one instruction, unless it cannot be read. It lasts until the next call. */
static struct cursor code_at(struct blob *blob, const struct hotspot *vm, u64 pc)
{
	if (pc < blob->code.start || pc >= blob->code.end)
		return cursor__over(NULL, 0);

	u64 start = pc - (pc - blob->code.start) % CODE_PIECE_SIZE;
	struct strbuf *piece = map__at(&blob->pieces, start);

	if (!piece->count || may_grow(blob)) {
		struct peek in = { .jvm = vm };
		struct strbuf fresh = { 0 };

		peek__bytes(&in, start,
			    MIN(CODE_PIECE_SIZE + LONGEST_INSTRUCTION, blob->code.end - start),
			    &fresh);
		if (fresh.count) {
			strbuf__exit(piece);
			*piece = fresh;
		}
	}
	return cursor__from(cursor__over(piece->data, piece->count), pc - start);
}

bool blob__decode(struct blob *blob, struct jvm *jvm, u64 pc, struct effects *effects)
{
	struct instruction_key key = { .pc = pc, .blob = blob->identity };
	const struct effects *known = map__find(&jvm->instructions, key);

	if (known) {
		*effects = *known;
		return true;
	}

	struct cursor code = code_at(blob, &jvm->vm, pc);

	if (!cursor__left(&code))
		return false;
	if (!jvm->arch->decode_effects(code.at, cursor__left(&code), pc, effects))
		*effects = (struct effects){ .control = CONTROL_TRAP };
	if (jvm->instructions.count == MOST_CACHED_INSTRUCTIONS)
		map__free(&jvm->instructions);
	*map__at(&jvm->instructions, key) = *effects;
	return true;
}

/* The interpreter pushes return addresses of its own choice. */
bool blob__is_return_address(struct blob *blob, const struct jvm *jvm, u64 pc)
{
	if (blob->kind == BLOB_INTERPRETER || blob__describes(blob, pc))
		return true;

	size_t size = MIN(LONGEST_CALL, pc - blob->code.start);
	struct cursor code = code_at(blob, &jvm->vm, pc - size);
	u8 before[LONGEST_CALL] = { 0 };
	s64 distance;

	cursor__copy(&code, before + sizeof(before) - size, size);
	return jvm->arch->ends_with_call(before, &distance);
}

/*
 * A scope has the offset of its caller's, then its method's and its bytecode's index, both from 1.
 */
static bool read_scopes(const struct blob *blob, struct jvm *jvm, u32 scope, u64 when,
			script_frames *frames)
{
	struct cursor metadata = cursor__over(blob->metadata.data, blob->metadata.count);

	while (scope && frames->count < MOST_INLINED) {
		struct cursor in =
			cursor__from(cursor__over(blob->scopes.data, blob->scopes.count), scope);

		scope = hotspot__unpack(&jvm->vm, &in);

		u32 index = hotspot__unpack(&jvm->vm, &in),
		    bytecode = hotspot__unpack(&jvm->vm, &in);
		struct cursor slot = cursor__from(metadata, (u64)(index - 1) * sizeof(u64));
		const struct java_method *method =
			sightings__find(&jvm->methods, cursor__u64(&slot), when);

		if (in.overrun || !method)
			return false;
		vector__push(frames, java_method__frame(method, bytecode - !!bytecode,
							scope ? TIER_INLINED : blob->frame.tier));
	}
	return !scope && vector__last(frames)->function == blob->frame.function;
}

static u32 find_scope(const struct blob *blob, const struct jvm *jvm, struct code_place place)
{
	const struct described_pc *next = next_described(blob, place.pc + place.is_exact);

	return next && (jvm->describes_every_pc || next->pc == place.pc) ? next->scope : 0;
}

bool blob__add_frames(struct blob *blob, struct jvm *jvm, struct code_place place,
		      script_frames *out)
{
	u32 scope = find_scope(blob, jvm, place);

	if (!scope) {
		const struct stub *stub =
			vector__find_range(&blob->stubs, place.pc - !place.is_exact);

		vector__push(out, stub ? stub->frame : blob->frame);
		return true;
	}

	script_frames *frames = map__at(&blob->frames_by_scope, scope);

	if (!frames->count && !read_scopes(blob, jvm, scope, place.when, frames))
		frames->count = 0;
	vector__append(out, frames->data, frames->count);
	return frames->count;
}
