#include "util/probe/source.h"

#include "util/probe/name-pattern.h"
#include "util/probe/sites.h"
#include "util/symbol/dwarf-entry.h"
#include "util/symbol/dwarf-unit.h"

enum {
	DEEPEST_NESTING = 256
};

struct statement {
	u64 address;
	u32 column;
	bool is_exact; /* its unit marks each statement once for each time that it runs */
};

struct line_search {
	struct line_request *request;
	const struct dwarf_unit *unit;
	VECTOR(bool) is_wanted; /* by the unit's files */
	bool is_optimized;
	VECTOR(struct statement) found;
};

static bool is_same_source(const char *path, const char *typed)
{
	const char *end = text__after(typed, "./") ?: typed;

	return text__ends_with(path, end) &&
	       (text__equal(path, end) || path[strlen(path) - strlen(end) - 1] == '/');
}

static void consider_row(void *context, const struct line_range *range)
{
	struct line_search *search = context;
	struct line_request *request = search->request;
	const struct line_row *row = &range->row;

	search->is_optimized |= !row->is_statement;
	if (!row->is_statement || row->file >= search->is_wanted.count ||
	    !search->is_wanted.data[row->file] ||
	    !code_bounds__is_live(&search->unit->code, range->sequence_start))
		return;
	if (row->line == request->line)
		vector__push(&search->found, { .address = row->address, .column = row->column });
	else if (row->line > request->line &&
		 (!request->next_line || row->line < request->next_line))
		request->next_line = row->line;
}

static bool search_lines(void *context, struct dwarf_unit *unit, Dwarf_Die *entries, u64 base)
{
	struct line_search *search = context;
	size_t first = search->found.count;
	bool has_source = false;

	search->is_wanted.count = 0;
	vector__for_each(file, &unit->lines.files) {
		bool is_wanted =
			file->name &&
			text__equal(lbasename(file->name), lbasename(search->request->source)) &&
			is_same_source(
				dwarf_unit__path(unit, vector__index(&unit->lines.files, file)),
				search->request->source);

		has_source |= *vector__push(&search->is_wanted, is_wanted);
	}
	if (!has_source)
		return true;
	search->request->saw_source = true;
	search->unit = unit;
	search->is_optimized = false;
	line_table__for_each_row(&unit->lines, consider_row, search);

	/* Other compilers mark every return to a line, as after a call or a moved instruction. */
	bool is_exact = search->is_optimized &&
			text__after(die__string(entries, DW_AT_producer) ?: "", "GNU ");

	for (size_t i = first; i < search->found.count; i++)
		search->found.data[i].is_exact = is_exact;
	return true;
}

/* One copy of a function's code. */
struct copy {
	u64 function;
	const struct inlined_call *call;
};

void probe_file__find_line(const struct probe_file *file, struct line_request *request,
			   probe_sites *sites)
{
	struct debug_info *info = binary__debug_info(file->binary);
	struct line_search search = { .request = request };
	AUTO_VECTOR place_vector places = { 0 };
	AUTO_MAP MAP(struct copy, const struct statement *) firsts = { 0 };
	SCOPED(arena) calls = { 0 };
	u64 previous = 0;

	if (!info)
		return;
	request->saw_debug_info = true;
	debug_info__for_each_unit(info, DETAIL_LINES, search_lines, &search);
	vector__sort_by(&search.found, address);
	vector__for_each(statement, &search.found)
		vector__push(&places, { .address = statement->address });
	debug_info__describe(info, &places, DETAIL_INLINES, &calls, NULL);
	vector__for_each(statement, &search.found) {
		const struct symbol *function =
			binary__function_at(file->binary, statement->address);
		/* In exact units, a statement can lie at an address that has gone to its caller. */
		const struct statement **first = map__at(
			&firsts,
			{ .function = function ? function->start : 0,
			  .call = statement->is_exact
					  ? NULL
					  : places.data[vector__index(&search.found, statement)]
						    .inlined });
		struct probe_site site;

		/* Of several statements on the line, the first stands for it. */
		if (*first && (!statement->is_exact || statement->column != (*first)->column))
			continue;
		*first = statement;
		if (probe_site__init_checked(&site, file, statement->address) &&
		    site.address != previous)
			previous = vector__push(sites, site)->address;
	}
	vector__free(&search.found);
	vector__free(&search.is_wanted);
}

struct source_line probe_file__line_at(const struct probe_file *file, u64 address)
{
	struct debug_info *info = binary__debug_info(file->binary);
	struct place place = { .address = address };
	SCOPED(arena) calls = { 0 };

	if (info)
		debug_info__describe(info, &(place_vector){ .data = &place, .count = 1 },
				     DETAIL_LINES, &calls, NULL);
	return place.line;
}

struct inline_search {
	struct name_pattern pattern;
	const struct dwarf_unit *unit;
	u64 base;
	bool is_found;
};

/* GCC gives a static function of C++ only its last name. */
static bool is_wanted(const struct inline_search *search, Dwarf_Die *die)
{
	const char *symbol = die__string(die, DW_AT_linkage_name);
	const char *name = symbol ?: die__string(die, DW_AT_name) ?: "";

	return name_pattern__match(&search->pattern, name) >= MATCH_INNER ||
	       (!symbol && *name && !search->pattern.has_wildcards &&
		strstr(search->pattern.name, "::") && text__equal(name, search->pattern.word));
}

/* GCC may split a function, and inline the second half into the first again. */
static bool is_own_half(const struct inline_search *search, Dwarf_Die *call, Dwarf_Die *caller)
{
	int line = 0;

	dwarf_decl_line(call, &line);
	return die__number(call, DW_AT_call_line) == (u64)line && is_wanted(search, caller);
}

static bool has_code(const struct inline_search *search, Dwarf_Die *die)
{
	die__for_each_range(die, start, end)
		if (code_bounds__is_live(&search->unit->code, start + search->base))
			return true;
	return false;
}

static bool has_inlined_call(const struct inline_search *search, Dwarf_Die *parent,
			     unsigned int depth)
{
	Dwarf_Die die;

	if (depth > DEEPEST_NESTING || dwarf_child(parent, &die) != 0)
		return false;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine && is_wanted(search, &die) &&
		    has_code(search, &die) && !is_own_half(search, &die, parent))
			return true;
		if ((tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
		     tag == DW_TAG_lexical_block || tag == DW_TAG_namespace ||
		     tag == DW_TAG_module || tag == DW_TAG_structure_type) &&
		    has_inlined_call(search, &die, depth + 1))
			return true;
	} while (dwarf_siblingof(&die, &die) == 0);
	return false;
}

static bool search_inlines(void *context, struct dwarf_unit *unit, Dwarf_Die *entries, u64 base)
{
	struct inline_search *search = context;

	search->unit = unit;
	search->base = base;
	search->is_found = has_inlined_call(search, entries, 0);
	return !search->is_found;
}

enum tristate probe_file__has_inlined_copies(const struct probe_file *file, const char *function)
{
	struct debug_info *info = binary__debug_info(file->binary);
	struct inline_search search = { 0 };

	if (!info)
		return UNDECIDED;
	name_pattern__init(&search.pattern, function);
	debug_info__for_each_unit(info, DETAIL_INLINES, search_inlines, &search);
	name_pattern__exit(&search.pattern);
	return search.is_found ? YES : NO;
}
