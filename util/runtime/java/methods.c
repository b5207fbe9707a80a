#include "util/runtime/java/methods.h"

#include "util/base/text.h"

#include <ctype.h>

#define CONTINUATION_RUN "void jdk.internal.vm.Continuation.run()"
#define LAMBDA "$$Lambda"
/* For a class to be unloaded, another to be loaded, run and unloaded, and the first to be back. */
#define FASTEST_RETURN_NS (25 * NSEC_PER_MSEC)

enum {
	/* A byte of a line table holds a step in the bytecodes and one in the lines. */
	LINE_STEP_BITS = 3,
	LONG_STEPS_FOLLOW = 0xff,
};

/*
 * "java/lang/Thread" is "java.lang.Thread". A hidden class's name ends in "+0x" and its address,
 * and before Java 21 a lambda's has its place among all that the JVM has made, as in
 * "A$$Lambda$14".
 */
static void add_class(struct strbuf *out, const char *name, size_t length)
{
	const char *end = memmem(name, length, "+0x", strlen("+0x")) ?: name + length;
	const char *lambda = memmem(name, (size_t)(end - name), LAMBDA "$", strlen(LAMBDA "$"));

	if (lambda && isdigit((u8)lambda[strlen(LAMBDA "$")]))
		end = lambda + strlen(LAMBDA);
	for (const char *c = name; c < end; c++)
		strbuf__putc(out, (char)(*c == '/' ? '.' : *c));
}

/* Spells out the first type of a signature. Returns what follows it, or NULL if it is no type. */
static const char *add_type(struct strbuf *out, const char *signature)
{
	static const char letters[] = "BCDFIJSVZ";
	static const char *const primitives[] = { "byte", "char",  "double", "float",  "int",
						  "long", "short", "void",   "boolean" };
	size_t nr_dimensions = strspn(signature, "[");
	const char *type = signature + nr_dimensions, *letter = strchr(letters, *type);
	const char *last = *type == 'L' ? strchr(type, ';') : type;

	if (*type == 'L' && last)
		add_class(out, type + 1, (size_t)(last - type - 1));
	else if (*type && letter)
		strbuf__puts(out, primitives[letter - letters]);
	else
		return NULL;
	while (nr_dimensions--)
		strbuf__puts(out, "[]");
	return last + 1;
}

bool java_name__spell(struct strbuf *out, const char *class, const char *name,
		      const char *signature)
{
	const char *result = strchr(signature, ')'), *rest = text__after(signature, "(");

	if (!rest || !result || !add_type(out, result + 1))
		return false;
	strbuf__putc(out, ' ');
	add_class(out, class, strlen(class));
	strbuf__printf(out, ".%s(", name);
	while (rest && rest < result) {
		rest = add_type(out, rest);
		strbuf__puts(out, rest == result ? "" : ", ");
	}
	strbuf__putc(out, ')');
	return rest == result;
}

static void read_symbol(struct peek *in, u64 symbol, struct strbuf *text)
{
	u16 length = (u16)peek__field(in, symbol, SYMBOL_LENGTH);

	peek__bytes(in, symbol + hotspot__fact(in->jvm, SYMBOL_TEXT), length, text);
	in->has_failed |= !length || strlen(strbuf__str(text)) != length;
}

static void read_constant(struct peek *in, u64 pool, u64 index, struct strbuf *text)
{
	u64 constants = pool + hotspot__fact(in->jvm, POOL_SIZE);

	read_symbol(in, peek__word(in, constants + index * sizeof(u64)), text);
}

/* A class names only its file, which by convention lies in the folder of its package. */
static void read_file(struct peek *in, u64 pool, const char *class, struct strbuf *path)
{
	u64 index = hotspot__has(in->jvm, POOL_SOURCE_FILE)
			    ? peek__field(in, pool, POOL_SOURCE_FILE)
			    : peek__field(in, peek__field(in, pool, POOL_CLASS), CLASS_SOURCE_FILE);
	SCOPED(strbuf) name = { 0 };

	if (!index)
		return;
	read_constant(in, pool, index, &name);
	strbuf__printf(path, "%.*s%s", (int)(lbasename(class) - class), class,
		       lbasename(strbuf__str(&name)));
}

static u32 unpack_signed(const struct hotspot *vm, struct cursor *in)
{
	u32 number = hotspot__unpack(vm, in);

	return number >> 1 ^ -(number & 1);
}

/* The table follows the bytecodes, and ends with a zero. Returns the lowest line. */
static u32 read_lines(struct peek *in, u64 body, struct java_method *method)
{
	u64 end = body + peek__field(in, body, BODY_WORDS) * sizeof(u64);
	SCOPED(strbuf) bytes = { 0 };
	u32 bytecode = 0, line = 0, lowest = 0;

	if (!(peek__field(in, body, BODY_FLAGS) & hotspot__fact(in->jvm, BODY_HAS_LINES)))
		return 0;
	peek__bytes(in, method->bytecodes.end, end - method->bytecodes.end, &bytes);

	struct cursor table = cursor__over(bytes.data, bytes.count);

	for (u8 steps; method->lines.count <= UINT16_MAX && (steps = cursor__u8(&table));) {
		bool are_long = steps == LONG_STEPS_FOLLOW;

		bytecode +=
			are_long ? unpack_signed(in->jvm, &table) : (u32)steps >> LINE_STEP_BITS;
		line += are_long ? unpack_signed(in->jvm, &table) : steps % (1U << LINE_STEP_BITS);
		lowest = MIN(lowest ?: line, line);
		vector__push(&method->lines, { .bytecode = bytecode, .line = line });
	}
	vector__sort_by(&method->lines, bytecode);
	return lowest;
}

static void release(void *item)
{
	struct java_method *method = item;

	vector__free(&method->lines);
	free(method);
}

/* Another class may come to have all the same addresses, so only the names tell them apart. */
static bool read_method(void *context, u64 address, u64 known, struct sighting *found)
{
	struct jvm *jvm = context;
	struct peek in = { .jvm = &jvm->vm };
	SCOPED(strbuf) class = { 0 }, own = { 0 }, signature = { 0 }, name = { 0 }, file = { 0 };
	u64 body = peek__field(&in, address, METHOD_BODY), pool = peek__field(&in, body, BODY_POOL);
	u64 start = body + hotspot__fact(&jvm->vm, BODY_SIZE);
	u64 size = (u16)peek__field(&in, body, BODY_CODE_SIZE);
	u64 name_index = peek__field(&in, body, BODY_NAME);
	u64 signature_index = peek__field(&in, body, BODY_SIGNATURE);

	read_symbol(&in, peek__field(&in, peek__field(&in, pool, POOL_CLASS), CLASS_NAME), &class);
	read_constant(&in, pool, name_index, &own);
	read_constant(&in, pool, signature_index, &signature);
	if (in.has_failed || !java_name__spell(&name, strbuf__str(&class), strbuf__str(&own),
					       strbuf__str(&signature)))
		return false;
	found->start = address;
	found->end = address + 1;
	found->identity = XXH3_64bits_withSeed(name.data, name.count, start ^ size << 48) | 1;
	if (found->identity == known)
		return true;

	struct java_method *method = found->item = NEW(struct java_method);
	struct script_function function = { .name = strbuf__str(&name) };

	method->bytecodes = (struct address_range){ .start = start, .end = start + size };
	read_file(&in, pool, strbuf__str(&class), &file);
	function.file = strbuf__str(&file);
	function.first_line = read_lines(&in, body, method);
	method->function = in.has_failed ? NO_ID : script_object__intern(jvm->functions, &function);
	found->size = sizeof(*method) + method->lines.count * sizeof(struct line_start);
	if (text__equal(function.name, CONTINUATION_RUN))
		jvm->continuation_run = method->function;
	if (method->function != NO_ID)
		return true;
	release(method);
	return false;
}

static bool count_unloading(void *context, u64 *count)
{
	const struct jvm *jvm = context;
	struct peek in = { .jvm = &jvm->vm };

	*count = jvm__count_unloading(jvm, &in);
	return !in.has_failed;
}

const struct sighting_source java_method_source = { .now_ns = jvm__now_ns,
						    .read_count = count_unloading,
						    .read = read_method,
						    .release = release,
						    .fastest_return_ns = FASTEST_RETURN_NS };

struct script_frame java_method__frame(const struct java_method *method, u64 bytecode,
				       enum script_tier tier)
{
	size_t rank = vector__rank(&method->lines, bytecode, bytecode);

	return (struct script_frame){ .function = method->function,
				      .line = rank ? method->lines.data[rank - 1].line : 0,
				      .tier = tier };
}
