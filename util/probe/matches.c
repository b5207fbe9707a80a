#include "util/probe/matches.h"

/* A better match wins. Then programs go before libraries, and those before the loader's copies. */
static unsigned int rank_of(enum name_match match, const struct probe_file *file)
{
	return match * 3 + (file->is_program ? 2 : !file->is_loader);
}

bool symbol_matches__may_take(const struct symbol_matches *best, const struct probe_file *file)
{
	return rank_of(MATCH_WHOLE, file) >= best->rank;
}

static void consider(struct symbol_matches *best, const struct name_pattern *pattern,
		     const struct probe_file *file, u64 address, const char *symbol)
{
	enum name_match match = symbol ? name_pattern__match(pattern, symbol) : MATCH_NONE;
	unsigned int rank = rank_of(match, file);

	if (!match || rank < best->rank)
		return;
	if (rank > best->rank)
		best->count = 0;
	best->rank = rank;
	vector__push(best, { .file = file, .address = address, .symbol = symbol });
}

void symbol_matches__search(struct symbol_matches *best, const struct name_pattern *pattern,
			    const struct probe_file *file, const struct symtab *symbols)
{
	vector__for_each(symbol, symbols)
		consider(best, pattern, file, symbol->start, symbol->name);
	vector__for_each(alias, &symbols->aliases)
		consider(best, pattern, file, alias->start, alias->name);
}
