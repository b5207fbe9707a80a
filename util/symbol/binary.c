#include "util/symbol/binary.h"

#include "util/symbol/dwarf-image.h"
#include "util/symbol/eh-frame.h"
#include "util/symbol/mini-debug.h"
#include "util/symbol/plt.h"
#include "util/symbol/unsized.h"

struct binary {
	struct search search;
	struct elf_file *code, *debug, *mini_debug;
	struct symtab symbols, functions, variables;
	struct debug_info *debug_info;
	struct gopclntab *go;
	bool has_looked_for_debug, has_read_symbols, has_read_functions, has_read_variables,
		has_opened_debug_info, has_looked_for_go, has_looked_for_ada;
	bool is_stripped, has_ada;
};

struct binary *binary__new(const struct search *search, struct elf_file *code)
{
	struct binary *binary = NEW(struct binary);

	binary->search = *search;
	binary->code = code;
	return binary;
}

void binary__delete(struct binary *binary)
{
	if (!binary)
		return;
	debug_info__delete(binary->debug_info);
	gopclntab__delete(binary->go);
	symtab__exit(&binary->symbols);
	symtab__exit(&binary->functions);
	symtab__exit(&binary->variables);
	elf_file__delete(binary->code);
	elf_file__delete(binary->debug);
	elf_file__delete(binary->mini_debug);
	free(binary);
}

const struct elf_file *binary__code(const struct binary *binary)
{
	return binary->code;
}

static bool first_time(bool *done)
{
	bool is_first = !*done;

	*done = true;
	return is_first;
}

static const struct elf_file *debug_file(struct binary *binary)
{
	if (first_time(&binary->has_looked_for_debug))
		binary->debug = search__debug_file(&binary->search, binary->code);
	return binary->debug;
}

const struct elf_file *binary__dwarf_file(struct binary *binary)
{
	if (dwarf_section__is_in(binary->code, ".debug_info"))
		return binary->code;
	return dwarf_section__is_in(debug_file(binary), ".debug_info") ? binary->debug : NULL;
}

struct debug_info *binary__debug_info(struct binary *binary)
{
	if (first_time(&binary->has_opened_debug_info) && binary__dwarf_file(binary))
		binary->debug_info = debug_info__new(binary__dwarf_file(binary), &binary->search);
	return binary->debug_info;
}

const struct gopclntab *binary__go_tables(struct binary *binary)
{
	if (first_time(&binary->has_looked_for_go) && binary->code)
		binary->go = gopclntab__new(binary->code);
	return binary->go;
}

/* Go's linker can leave out its own symbols, and still keep those of C. */
static bool lacks_go_symbols(struct binary *binary)
{
	const struct gopclntab *go = binary__go_tables(binary);

	for (size_t i = 0; go && i < binary->symbols.count; i++)
		if (gopclntab__covers(go, binary->symbols.data[i].start))
			return false;
	return go;
}

/* A full symbol table lacks only the versions, unless it was stripped in part. */
static bool needs_exported_symbols(const struct elf_file *code)
{
	struct cursor all = elf_file__section_bytes(code, ".symtab"),
		      exported = elf_file__section_bytes(code, ".dynsym");

	return cursor__left(&all) <= cursor__left(&exported) ||
	       elf_file__has_section(code, ".gnu.version_d");
}

const struct symtab *binary__symbols(struct binary *binary)
{
	struct symtab *symbols = &binary->symbols;
	const struct elf_file *code = binary->code;

	if (!first_time(&binary->has_read_symbols))
		return symbols;
	if (code)
		symtab__add_elf(symbols, code, SHT_SYMTAB);
	if (!symbols->count && debug_file(binary))
		symtab__add_elf(symbols, binary->debug, SHT_SYMTAB);
	if (lacks_go_symbols(binary))
		gopclntab__add_symbols(binary->go, symbols);
	if (!symbols->count && code)
		binary->mini_debug = mini_debug__open(code);
	if (binary->mini_debug)
		symtab__add_elf(symbols, binary->mini_debug, SHT_SYMTAB);
	binary->is_stripped = !symbols->count;
	if (code && (binary->is_stripped || needs_exported_symbols(code)))
		symtab__add_elf(symbols, code, SHT_DYNSYM);
	symtab__seal(symbols);
	if (code && code->arch && binary->is_stripped)
		unsized__find_ends(binary, symbols);
	if (code)
		plt__add_symbols(code, symbols);
	return symbols;
}

const struct symbol *binary__described_function_at(struct binary *binary, u64 address)
{
	if (!binary->code)
		return NULL;
	if (first_time(&binary->has_read_functions))
		eh_frame__list_functions(binary->code, &binary->functions);
	return symtab__find(&binary->functions, address);
}

const struct symbol *binary__function_at(struct binary *binary, u64 address)
{
	const struct symbol *symbol = symtab__find(binary__symbols(binary), address);

	return symbol ?: binary__described_function_at(binary, address);
}

const struct symtab *binary__variables(struct binary *binary)
{
	const struct symtab *functions = binary__symbols(binary);
	struct symtab *variables = &binary->variables;

	if (binary->code && first_time(&binary->has_read_variables)) {
		symtab__add_elf_data(variables, binary->debug ?: binary->code, SHT_SYMTAB);
		symtab__add_elf_data(variables, binary->code, SHT_DYNSYM);
		plt__add_slots(binary->code, functions, variables);
		symtab__seal(variables);
	}
	return variables;
}

const struct symbol *binary__variable_at(struct binary *binary, u64 address)
{
	return symtab__find(binary__variables(binary), address);
}

bool binary__is_stripped(struct binary *binary)
{
	binary__symbols(binary);
	return binary->is_stripped;
}

bool binary__has_ada(struct binary *binary)
{
	const struct symtab *symbols = binary__symbols(binary);

	if (first_time(&binary->has_looked_for_ada))
		vector__for_each(symbol, symbols)
			binary->has_ada |= symbol->name && demangle__proves_ada(symbol->name);
	return binary->has_ada;
}
