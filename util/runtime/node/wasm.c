#include "util/runtime/node/wasm.h"

#include "util/base/pool.h"
#include "util/task/thread-memory.h"

#define LARGEST_MODULE (256 * MIB)
/* A module may be freed, and another put in its place. */
#define RECHECK_NS (50 * NSEC_PER_MSEC)

/* From a sample to when it is named. */
#define LONGEST_LAG_NS (200 * NSEC_PER_MSEC)

enum {
	MOST_TREE_LEVELS = 64,
	MOST_NEW_CODES = 1 << 20,
	NEW_CODES = 32, /* past the root of the others: those that it has yet to take in */
	TIER_MASK = 3,
	LIFTOFF = 1,

	/* The binary format. */
	PREAMBLE_SIZE = 8,
	CUSTOM_SECTION = 0,
	FUNCTION_NAMES = 1,
};

/* Of a std::map in libstdc++, whose keys are addresses. */
struct tree_node {
	u64 color, parent, left, right;
	u64 key, values[2];
};

struct wasm_code {
	u64 start, end;
	struct script_frame frame;
};

/* A module may have several pieces of memory for its code. Each counts as one here. */
struct wasm_module {
	u64 start, end;
	struct module_identity {
		u64 address, bytes, size;
	} identity;
	u64 since_ns, checked_ns;
	VECTOR(struct wasm_code) codes; /* by address */
	struct strbuf name_section;	/* the part that names functions */
};

struct reader {
	const struct runtime_process *process;
	const struct wasm_layout *layout;
};

static bool read_all(const struct reader *reader, u64 address, void *buffer, size_t size)
{
	return thread_memory__read(reader->process->pid, address, buffer, size) == size;
}

static u64 read_word(const struct reader *reader, u64 address)
{
	u64 word;

	return read_all(reader, address, &word, sizeof(word)) ? word : 0;
}

/* The node with the highest key up to `address`, or zeroes. The tree may be changing. */
static struct tree_node search_tree(const struct reader *reader, u64 root_at, u64 address)
{
	struct tree_node found = { 0 }, node;
	u64 next = read_word(reader, root_at);

	for (u32 level = 0;
	     level < MOST_TREE_LEVELS && next && read_all(reader, next, &node, sizeof(node));
	     level++) {
		if (node.key <= address)
			found = node;
		next = node.key <= address ? node.right : node.left;
	}
	return found;
}

/* False if there is none now. */
static bool locate_module(const struct reader *reader, u64 address, struct wasm_module *module)
{
	u64 state = read_word(reader, reader->process->bias + reader->layout->state);
	struct tree_node node =
		state ? search_tree(reader, state + reader->layout->modules, address)
		      : (struct tree_node){ 0 };

	if (address >= node.values[0])
		return false;

	u64 bytes = read_word(reader, node.values[1] + reader->layout->bytes);

	*module = (struct wasm_module){ .start = node.key,
					.end = node.values[0],
					.identity = {
						.address = node.values[1],
						.bytes = read_word(reader, bytes),
						.size = read_word(reader, bytes + sizeof(u64)) } };
	return true;
}

static struct cursor take_sized(struct cursor *in)
{
	return cursor__split(in, cursor__leb(in, false));
}

/* Steps past the next section, or subsection, that has an id. It is empty if there is none. */
static struct cursor find_section(struct cursor *in, u8 id)
{
	while (cursor__left(in)) {
		u8 found = cursor__u8(in);
		struct cursor section = take_sized(in);

		if (found == id)
			return section;
	}
	return *in;
}

static void read_names(const struct reader *reader, struct wasm_module *module)
{
	size_t size = module->identity.size;
	AUTO_FREE u8 *bytes = size && size <= LARGEST_MODULE ? xmalloc(size) : NULL;

	if (!bytes || !read_all(reader, module->identity.bytes, bytes, size))
		return;
	for (struct cursor in = cursor__from(cursor__over(bytes, size), PREAMBLE_SIZE);
	     cursor__left(&in);) {
		struct cursor section = find_section(&in, CUSTOM_SECTION),
			      title = take_sized(&section);

		if (cursor__left(&title) == strlen("name") &&
		    memcmp(title.at, "name", strlen("name")) == 0) {
			struct cursor names = find_section(&section, FUNCTION_NAMES);

			strbuf__add(&module->name_section, names.at, cursor__left(&names));
		}
	}
}

static void module__exit(struct wasm_module *module)
{
	vector__free(&module->codes);
	strbuf__exit(&module->name_section);
}

static struct wasm_module *add_module(struct wasm_modules *modules, const struct reader *reader,
				      struct wasm_module module)
{
	size_t end = vector__rank(&modules->known, start, module.end - 1), first = end;

	while (first && modules->known.data[first - 1].end > module.start)
		module__exit(&modules->known.data[--first]);
	/* The samples up to now may be of it, or of the one that it replaces. */
	if (first < end)
		module.since_ns = module.checked_ns + LONGEST_LAG_NS;
	read_names(reader, &module);
	vector__splice(&modules->known, first, end - first, 1);
	modules->known.data[first] = module;
	return &modules->known.data[first];
}

/* One that has gone by now, or whose process has, was still there at the sample. */
static struct wasm_module *find_module(struct wasm_modules *modules, const struct reader *reader,
				       u64 address, u64 time_ns)
{
	struct wasm_module *known = vector__find_range(&modules->known, address), present;

	if (known && time_ns < known->checked_ns + RECHECK_NS)
		return known;
	if (known)
		known->checked_ns = time_ns;
	if (!locate_module(reader, address, &present) ||
	    (known && memcmp(&known->identity, &present.identity, sizeof(present.identity)) == 0))
		return known;
	present.checked_ns = time_ns;
	return add_module(modules, reader, present);
}

static void add_function_name(const struct wasm_module *module, u32 index, struct strbuf *out)
{
	struct cursor in = cursor__over(module->name_section.data, module->name_section.count);

	for (cursor__leb(&in, false); cursor__left(&in);) {
		u64 named = cursor__leb(&in, false);
		struct cursor name = take_sized(&in);

		if (named == index && cursor__left(&name)) {
			strbuf__add(out, name.at, cursor__left(&name));
			return;
		}
	}
	strbuf__printf(out, "wasm-function[%u]", index);
}

/* False unless V8's object at `at` is the module's code for the address. */
static bool read_code(const struct reader *reader, const struct wasm_module *module, u64 at,
		      u64 address, struct wasm_code *code)
{
	const struct wasm_layout *layout = reader->layout;
	u8 bytes[LARGEST_WASM_CODE_OBJECT];
	SCOPED(strbuf) name = { 0 };

	if (!read_all(reader, at, bytes,
		      MAX(layout->code_flags, layout->code_index) + sizeof(u32)) ||
	    load_u64(bytes) != module->identity.address)
		return false;
	code->start = load_u64(bytes + sizeof(u64));
	code->end = code->start + load_u32(bytes + layout->code_size);
	if (address < code->start || address >= code->end)
		return false;

	u32 index = load_u32(bytes + layout->code_index);
	bool is_liftoff = (bytes[layout->code_flags] >> layout->tier_shift & TIER_MASK) == LIFTOFF;

	if (index == UINT32_MAX) {
		strbuf__puts(&name, "[WebAssembly stub]");
		code->frame.tier = TIER_STUB;
	} else {
		strbuf__puts(&name, "JS:");
		add_function_name(module, index, &name);
		strbuf__printf(&name, "-%u-%s", index, is_liftoff ? "liftoff" : "turbofan");
		code->frame.tier = is_liftoff ? TIER_BASELINE : TIER_OPTIMIZED;
	}
	code->frame.function = script_object__intern(
		reader->process->functions,
		&(struct script_function){ .name = strbuf__str(&name), .file = "" });
	return code->frame.function != NO_ID;
}

static bool find_code(const struct reader *reader, const struct wasm_module *module, u64 address,
		      struct wasm_code *code)
{
	u64 root_at = module->identity.address + reader->layout->codes, range[2];
	AUTO_VECTOR u64_vector new_codes = { 0 };

	if (read_code(reader, module, search_tree(reader, root_at, address).values[0], address,
		      code))
		return true;
	if (!read_all(reader, root_at + NEW_CODES, range, sizeof(range)) || range[1] == range[0] ||
	    range[1] - range[0] > MOST_NEW_CODES * sizeof(u64))
		return false;
	vector__resize(&new_codes, (range[1] - range[0]) / sizeof(u64));
	if (!read_all(reader, range[0], new_codes.data, new_codes.count * sizeof(u64)))
		return false;
	for (size_t i = new_codes.count; i--;)
		if (read_code(reader, module, new_codes.data[i], address, code))
			return true;
	return false;
}

bool wasm_modules__name(struct wasm_modules *modules, const struct runtime_process *process,
			const struct wasm_layout *layout, u64 address, u64 time_ns,
			struct script_frame *frame)
{
	struct reader reader = { .process = process, .layout = layout };
	LOCK(&modules->lock);
	struct wasm_module *module =
		layout->state ? find_module(modules, &reader, address, time_ns) : NULL;
	struct wasm_code code = { 0 };

	if (!module || time_ns < module->since_ns)
		return false;

	const struct wasm_code *known = vector__find_range(&module->codes, address);

	if (!known && !find_code(&reader, module, address, &code))
		return false;
	*frame = known ? known->frame : code.frame;
	if (!known) {
		size_t rank = vector__rank(&module->codes, start, code.start);

		vector__splice(&module->codes, rank, 0, 1);
		module->codes.data[rank] = code;
	}
	return true;
}

void wasm_modules__exit(struct wasm_modules *modules)
{
	vector__for_each(module, &modules->known)
		module__exit(module);
	vector__free(&modules->known);
}
