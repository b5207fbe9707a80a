#include "util/unwind/symbolic.h"

void symbolic_memory__exit(struct symbolic_memory *memory)
{
	vector__free(&memory->stores);
	map__free(&memory->loads);
}

bool symbolic_memory__source(const struct symbolic_memory *memory, struct value value,
			     struct value *address)
{
	if (value.base < BASE_LOADED || value.base >= BASE_UNKNOWN)
		return false;
	*address = memory->loads.data[value.base - BASE_LOADED].key;
	return true;
}

void symbolic_state__init(struct symbolic_state *state, struct symbolic_memory *memory)
{
	*state = (struct symbolic_state){ .memory = memory };
	for (u32 reg = 0; reg < ARCH_MAX_REGS; reg++)
		state->regs[reg].base = reg;
}

static struct value new_unknown(const struct symbolic_state *state)
{
	return (struct value){ .base = BASE_UNKNOWN + state->memory->nr_unknowns++ };
}

void symbolic_state__clobber(struct symbolic_state *state, u32 registers)
{
	for (; registers; registers &= registers - 1)
		state->regs[__builtin_ctz(registers)] = new_unknown(state);
}

static const struct store *store_at(const struct symbolic_state *state, u32 position)
{
	return position ? &state->memory->stores.data[position - 1] : NULL;
}

#define for_each_store(store, state)                                                  \
	for (const struct store *store = store_at(state, (state)->last_store); store; \
	     store = store_at(state, store->previous))

static const struct store *last_store_to(const struct symbolic_state *state, struct value address)
{
	for_each_store(store, state) if (value__equal(store->address, address)) return store;
	return NULL;
}

struct value symbolic_state__load(const struct symbolic_state *state, struct value address)
{
	if (address.base == BASE_VARYING)
		return new_unknown(state);

	const struct store *store = last_store_to(state, address);

	if (store)
		return store->value;
	if (address.base >= BASE_UNKNOWN)
		return new_unknown(state);
	return (struct value){ .base = BASE_LOADED + map__intern(&state->memory->loads, address) };
}

bool symbolic_state__find_copy(const struct symbolic_state *state, struct value value, u32 base,
			       struct value *address)
{
	bool is_found = false;

	for_each_store(store, state)
	{
		if (store->address.base == base && value__equal(store->value, value) &&
		    value__equal(symbolic_state__load(state, store->address), value)) {
			*address = store->address;
			is_found = true;
		}
	}
	return is_found;
}

static struct value address_of(const struct symbolic_state *state,
			       const struct operation *operation)
{
	const struct value zero = { .base = BASE_ZERO };
	struct value base = operation->base == NO_REG ? zero : state->regs[operation->base];
	struct value index = operation->index == NO_REG ? zero : state->regs[operation->index];

	return index.base == BASE_ZERO
		       ? value__plus(base, operation->offset + (s64)index.offset * operation->scale)
		       : new_unknown(state);
}

static void add_store(struct symbolic_state *state, struct value address, u8 reg)
{
	struct value value = reg == NO_REG ? new_unknown(state) : state->regs[reg];

	/*
	 * Unrolled code spills thousands of results, which matter only if they replace something.
	 */
	if (value.base >= BASE_UNKNOWN && !last_store_to(state, address))
		return;
	vector__push(&state->memory->stores,
		     { .address = address, .value = value, .previous = state->last_store });
	state->last_store = (u32)state->memory->stores.count;
}

static void align(struct symbolic_state *state, const struct operation *operation)
{
	state->regs[operation->reg] = new_unknown(state);
	state->aligned_base = state->regs[operation->reg].base;
	state->aligned_bits = ~(u32)operation->offset;
}

void symbolic_state__apply(struct symbolic_state *state, const struct effects *effects)
{
	for (size_t i = 0; i < effects->nr_operations; i++) {
		const struct operation *operation = &effects->operations[i];
		struct value address = address_of(state, operation);

		if (operation->kind == OPERATION_STORE)
			add_store(state, address, operation->reg);
		else if (operation->kind == OPERATION_LOAD)
			state->regs[operation->reg] = symbolic_state__load(state, address);
		else if (operation->kind == OPERATION_ALIGN)
			align(state, operation);
		else
			state->regs[operation->reg] = address;
	}
	symbolic_state__clobber(state, effects->clobbered);
}
