#include "util/symbol/unsized.h"

#include "util/symbol/eh-frame.h"

struct described_functions {
	struct symtab table;
	bool is_read;
};

static bool starts_function(const struct elf_file *file, struct described_functions *described,
			    u64 address)
{
	if (!described->is_read)
		eh_frame__list_functions(file, &described->table);
	described->is_read = true;

	const struct symbol *function = symtab__find(&described->table, address);

	return function && function->start == address;
}

/* Follows conditional branches only, since a jump may be a tail call. A call may not return. */
static u64 find_end(const struct elf_file *file, struct described_functions *described,
		    const struct symbol *symbol)
{
	u64 address = symbol->start, last_target = 0;
	bool has_called = false;

	while (address < symbol->end) {
		if (has_called && starts_function(file, described, address))
			return address;

		struct effects effects = elf_file__instruction_at(file, address);

		address += effects.length;
		has_called |= effects.control == CONTROL_CALL;
		if (effects.control == CONTROL_BRANCH && effects.target < symbol->end)
			last_target = MAX(last_target, effects.target);
		if (!effects__may_go_on(&effects) && address > last_target)
			break;
	}
	return MIN(address, symbol->end);
}

void unsized__find_ends(const struct elf_file *file, struct symtab *symbols)
{
	struct described_functions described = { 0 };

	vector__for_each(symbol, symbols)
		if (!(symbol->merit & SYMBOL_SIZED))
			symbol->end = find_end(file, &described, symbol);
	symtab__exit(&described.table);
}
