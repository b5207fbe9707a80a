#include "util/symbol/variables.h"

#include "util/symbol/kallsyms.h"
#include "util/symbol/kernel.h"

struct variable_table {
	VECTOR(struct segment) code; /* the executable ones */
	struct symtab stored;
	struct symtab listed; /* in kallsyms */
	bool has_read_list;
};

void variable_table__delete(struct variable_table *table)
{
	if (!table)
		return;
	vector__free(&table->code);
	symtab__exit(&table->stored);
	symtab__exit(&table->listed);
	free(table);
}

static void read_stored(struct variable_table *table, struct cursor in)
{
	for (u32 left = cursor__u32(&in); left && !in.overrun; left--) {
		u64 end = cursor__u64(&in), shift = cursor__u64(&in);

		vector__push(&table->code, { .end = end, .address = shift });
	}
	while (cursor__left(&in)) {
		struct symbol symbol = { .start = cursor__u64(&in), .merit = SYMBOL_SIZED };

		symbol.end = symbol.start + cursor__u64(&in);
		symbol.name = cursor__str(&in);
		if (!in.overrun && symbol.start < symbol.end)
			vector__push(&table->stored, symbol);
	}
	symtab__seal(&table->stored);
}

static struct variable_table *table_of(struct object *object)
{
	if (object->variables)
		return object->variables;

	struct variable_table *table = object->variables = NEW(struct variable_table);

	read_stored(table, stored__chunk(object->stored, STORED_VARIABLES));

	const struct elf_file *file = object->kind == OBJECT_FILE && !table->code.count
					      ? binary__code(object__binary(object))
					      : NULL;

	for (size_t i = 0; file && i < file->segments.count; i++)
		if (file->segments.data[i].executable)
			vector__push(&table->code, file->segments.data[i]);
	return table;
}

/* As the object's symbols count. A map may start a little before its segment. */
static u64 address_of(const struct variable_table *table, const struct data_place *place)
{
	vector__for_each(segment, &table->code)
		if (segment->end > place->code_page * CODE_PAGE_SIZE)
			return place->offset - segment->start + segment->address;
	return place->offset;
}

static bool take(const struct symbol *symbol, u64 address, struct variable *found)
{
	if (symbol)
		*found = (struct variable){ .symbol = symbol->name,
					    .offset = address - symbol->start,
					    .size = symbol->end - symbol->start };
	return symbol;
}

/* Most addresses are in the heap or a stack, for which no symbols need be read. */
static bool find_in_file(struct object *object, u64 address, struct variable *found)
{
	struct binary *binary = object__binary(object);
	const struct elf_file *file = binary__code(binary);

	return file && address < file->image_end && !elf_file__has_changed(file) &&
	       take(binary__variable_at(binary, address), address, found);
}

static bool find_in_kernel(struct object *object, u64 address, struct variable *found)
{
	struct variable_table *table = object->variables;
	struct kernel_symbols *kernel = &object->set->kernel;
	LOCK(&kernel->lock);

	if (!table->has_read_list) {
		kernel_symbols__load(object, UINT64_MAX);
		if (!object->set->options->vmlinux)
			kallsyms__load_variables(kernel->list, &table->listed);
		table->has_read_list = true;
	}
	if (table->listed.count)
		return take(symtab__find(&table->listed, address + kernel->shift),
			    address + kernel->shift, found);
	return binary__code(object__binary(object)) &&
	       find_in_file(object, address + kernel_symbols__shift_to_vmlinux(object), found);
}

bool object__find_variable(struct object *object, const struct data_place *place,
			   struct variable *found)
{
	if (object->kind != OBJECT_FILE && object->kind != OBJECT_KERNEL)
		return false;

	LOCK(&object->lock);
	const struct variable_table *table = table_of(object);
	u64 address = address_of(table, place);

	if (take(symtab__find(&table->stored, address), address, found))
		return true;
	return (object->kind == OBJECT_KERNEL ? find_in_kernel : find_in_file)(object, address,
									       found);
}

void object__store_variables(struct object *object, const data_places *places, struct strbuf *names)
{
	const struct variable_table *table = table_of(object);
	size_t start = stored__begin_chunk(names, STORED_VARIABLES);
	struct variable variable;

	strbuf__add_u32(names, (u32)table->code.count);
	vector__for_each(segment, &table->code) {
		strbuf__add_u64(names, segment->end);
		strbuf__add_u64(names, segment->address - segment->start);
	}
	vector__for_each(place, places) {
		if (!object__find_variable(object, place, &variable))
			continue;
		strbuf__add_u64(names, address_of(table, place) - variable.offset);
		strbuf__add_u64(names, variable.size);
		strbuf__add(names, variable.symbol, strlen(variable.symbol) + 1);
	}
	stored__end(names, start);
}
