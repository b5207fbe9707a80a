#include "util/runtime/hotspot.h"

#include "util/base/text.h"
#include "util/symbol/symtab.h"

enum {
	MOST_TABLE_ENTRIES = 1 << 13,
	LONGEST_TABLE_NAME = 31,
};

/* An entry of one of the two tables: of fields, or of types. */
static const struct {
	const char *type, *field;
	const char *column; /* that holds the fact */
} sources[NR_HOTSPOT_FACTS] = {
	[INTERPRETER_QUEUE] = { "AbstractInterpreter", "_code", "Address" },
	[QUEUE_START] = { "StubQueue", "_stub_buffer", "Offset" },
	[QUEUE_SIZE] = { "StubQueue", "_buffer_limit", "Offset" },
	[METHOD_BODY] = { "Method", "_constMethod", "Offset" },
	[BODY_SIZE] = { "ConstMethod", NULL, "Size" },
	[BODY_POOL] = { "ConstMethod", "_constants", "Offset" },
	[BODY_NAME] = { "ConstMethod", "_name_index", "Offset" },
	[BODY_SIGNATURE] = { "ConstMethod", "_signature_index", "Offset" },
	[BODY_CODE_SIZE] = { "ConstMethod", "_code_size", "Offset" },
	[POOL_SIZE] = { "ConstantPool", NULL, "Size" },
	[POOL_CLASS] = { "ConstantPool", "_pool_holder", "Offset" },
	[CLASS_NAME] = { "Klass", "_name", "Offset" },
	[SYMBOL_LENGTH] = { "Symbol", "_length", "Offset" },
	[SYMBOL_TEXT] = { "Symbol", "_body", "Offset" },
};

/* As with a cursor, a failure yields zeroes and is checked for once. */
struct reading {
	const struct hotspot *jvm;
	bool has_failed;
};

static void read_bytes(struct reading *in, u64 address, void *buffer, size_t size)
{
	in->has_failed =
		in->has_failed || in->jvm->read_memory(in->jvm->pid, address, buffer, size) != size;
	if (in->has_failed)
		memset(buffer, 0, size);
}

static u64 read_number(struct reading *in, u64 address, size_t size)
{
	u64 number = 0;

	read_bytes(in, address, &number, size);
	return number;
}

static u64 read_word(struct reading *in, u64 address)
{
	return read_number(in, address, sizeof(u64));
}

static u64 read_field(struct reading *in, u64 object, enum hotspot_fact field, size_t size)
{
	return read_number(in, object + in->jvm->facts[field], size);
}

static u64 follow(struct reading *in, u64 object, enum hotspot_fact field)
{
	return read_field(in, object, field, sizeof(u64));
}

struct table {
	struct reading in;
	const struct symtab *exports;
	u64 bias;
	const char *kind; /* "Struct" or "Type" */
};

/* The value of a variable such as gHotSpotVMStructEntryArrayStride. */
static u64 read_export(struct table *table, const char *suffix, const char *column)
{
	AUTO_FREE char *name = format_new("gHotSpotVM%s%s%s%s", table->kind, column ? "Entry" : "",
					  column ?: "", suffix);
	const struct symbol *symbol = symtab__find_by_name(table->exports, name);

	return read_word(&table->in, symbol ? symbol->start + table->bias : 0);
}

static bool read_table_name(struct table *table, u64 cell, char name[LONGEST_TABLE_NAME + 1])
{
	const struct hotspot *jvm = table->in.jvm;

	name[jvm->read_memory(jvm->pid, read_word(&table->in, cell), name, LONGEST_TABLE_NAME)] = 0;
	return *name;
}

/* Returns a mask of the facts that it found. */
static u64 search_table(struct table *table, bool has_fields, u64 facts[NR_HOTSPOT_FACTS])
{
	u64 entry = read_export(table, "s", NULL), stride = read_export(table, "Stride", "Array");
	u64 type_at = read_export(table, "Offset", "TypeName");
	u64 field_at = has_fields ? read_export(table, "Offset", "FieldName") : 0, found = 0;
	char type[LONGEST_TABLE_NAME + 1], field[LONGEST_TABLE_NAME + 1];

	for (u32 i = 0; i < MOST_TABLE_ENTRIES && read_table_name(table, entry + type_at, type);
	     i++, entry += stride) {
		for (size_t fact = 0; fact < NR_HOTSPOT_FACTS; fact++) {
			if (has_fields != !!sources[fact].field ||
			    !text__equal(type, sources[fact].type) ||
			    (has_fields && !(read_table_name(table, entry + field_at, field) &&
					     text__equal(field, sources[fact].field))))
				continue;
			facts[fact] =
				read_word(&table->in, entry + read_export(table, "Offset",
									  sources[fact].column));
			found |= BIT(fact);
		}
	}
	return table->in.has_failed ? 0 : found;
}

bool hotspot__learn(struct hotspot *jvm, const struct elf_file *libjvm, u64 bias)
{
	SCOPED(symtab) exports = { 0 };
	struct table fields = {
		.in = { .jvm = jvm }, .exports = &exports, .bias = bias, .kind = "Struct"
	};
	struct table types = {
		.in = { .jvm = jvm }, .exports = &exports, .bias = bias, .kind = "Type"
	};

	symtab__add_elf_data(&exports, libjvm, SHT_DYNSYM);
	return (search_table(&fields, true, jvm->facts) |
		search_table(&types, false, jvm->facts)) == BIT(NR_HOTSPOT_FACTS) - 1;
}

bool hotspot__find_interpreter(const struct hotspot *jvm, struct address_range *code)
{
	struct reading in = { .jvm = jvm };
	u64 queue = read_word(&in, jvm->facts[INTERPRETER_QUEUE]);
	u64 start = follow(&in, queue, QUEUE_START);
	u64 size = read_field(&in, queue, QUEUE_SIZE, sizeof(u32));

	if (!in.has_failed)
		*code = (struct address_range){ .start = start, .end = start + size };
	return !in.has_failed;
}

static void read_symbol(struct reading *in, u64 symbol, struct strbuf *text)
{
	size_t length = read_field(in, symbol, SYMBOL_LENGTH, sizeof(u16));

	read_bytes(in, symbol + in->jvm->facts[SYMBOL_TEXT], vector__extend(text, length), length);
	in->has_failed |= !length || strlen(strbuf__str(text)) != length;
}

static void read_constant(struct reading *in, u64 body, enum hotspot_fact which,
			  struct strbuf *text)
{
	u64 constants = follow(in, body, BODY_POOL) + in->jvm->facts[POOL_SIZE];
	u64 index = read_field(in, body, which, sizeof(u16));

	read_symbol(in, read_word(in, constants + index * sizeof(u64)), text);
}

/* "java/lang/Thread" is "java.lang.Thread", and a hidden "Main$$Lambda+0x1" ends in "/0x1". */
static void add_class(struct strbuf *out, const char *name, size_t length)
{
	for (const char *c = name; c < name + length; c++)
		strbuf__putc(out, (char)(*c == '/' ? '.' : text__after(c, "+0x") ? '/' : *c));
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

static bool spell(struct strbuf *out, const char *class, const char *name, const char *signature)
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

bool hotspot__describe(const struct hotspot *jvm, u64 method, struct strbuf *name,
		       struct address_range *bytecodes)
{
	struct reading in = { .jvm = jvm };
	SCOPED(strbuf) class = { 0 }, own = { 0 }, signature = { 0 }, whole = { 0 };
	u64 body = follow(&in, method, METHOD_BODY), start = body + jvm->facts[BODY_SIZE];
	u64 size = read_field(&in, body, BODY_CODE_SIZE, sizeof(u16));
	u64 holder = follow(&in, follow(&in, body, BODY_POOL), POOL_CLASS);

	read_symbol(&in, follow(&in, holder, CLASS_NAME), &class);
	read_constant(&in, body, BODY_NAME, &own);
	read_constant(&in, body, BODY_SIGNATURE, &signature);
	if (in.has_failed ||
	    !spell(&whole, strbuf__str(&class), strbuf__str(&own), strbuf__str(&signature)))
		return false;
	strbuf__add(name, whole.data, whole.count);
	*bytecodes = (struct address_range){ .start = start, .end = start + size };
	return true;
}
