#include "util/symbol/unsized.h"

static bool starts_function(struct binary *binary, u64 address)
{
	const struct symbol *function = binary__described_function_at(binary, address);

	return function && function->start == address;
}

/* Follows conditional branches only, since a jump may be a tail call. A call may not return. */
static u64 find_end(struct binary *binary, const struct symbol *symbol)
{
	u64 address = symbol->start, last_target = 0;
	bool has_called = false;

	while (address < symbol->end) {
		if (has_called && starts_function(binary, address))
			return address;

		struct effects effects = elf_file__instruction_at(binary__code(binary), address);

		address += effects.length;
		has_called |= effects.control == CONTROL_CALL;
		if (effects.control == CONTROL_BRANCH && effects.target < symbol->end)
			last_target = MAX(last_target, effects.target);
		if (!effects__may_go_on(&effects) && address > last_target)
			break;
	}
	return MIN(address, symbol->end);
}

void unsized__find_ends(struct binary *binary, struct symtab *symbols)
{
	vector__for_each(symbol, symbols)
		if (!(symbol->merit & SYMBOL_SIZED))
			symbol->end = find_end(binary, symbol);
}
