#include "util/symbol/dwarf-unit.h"

#include "util/base/text.h"
#include "util/symbol/dwarf-entry.h"
#include "util/symbol/symtab.h"

enum {
	DEEPEST_NESTING = 512
};

/* One walk over a unit's entries. */
struct walk {
	struct dwarf_unit *unit;
	u64 base;
	size_t nr_homeless; /* hits whose function has not been met */
	bool thorough;	    /* also looks inside types, and inside functions that have no hit */
};

/* Where an entry lies. */
struct nesting {
	const void *function; /* its entry; NULL outside of any */
	const struct inlined_call *call;
	unsigned int depth;
};

void dwarf_names__exit(struct dwarf_names *names)
{
	interner__exit(&names->symbols);
	vector__free(&names->shown);
	interner__exit(&names->paths);
	arena__exit(&names->arena);
}

static enum symbol_language language_of(Dwarf_Die *die)
{
	Dwarf_Die unit;
	int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;

	return language == DW_LANG_Ada83 || language == DW_LANG_Ada95 ? LANGUAGE_ADA
								      : LANGUAGE_UNKNOWN;
}

static const char *function_name(struct dwarf_names *names, Dwarf_Die *die)
{
	const char *symbol = die__string(die, DW_AT_linkage_name) ?: die__string(die, DW_AT_MIPS_linkage_name) ?:
			     die__string(die, DW_AT_name) ?: "??";
	u32 id = interner__add_str(&names->symbols, names->options->keeps_mangled
							    ? symbol
							    : symbol__without_prefix(symbol));

	if (id == names->shown.count)
		vector__push(&names->shown, symbol_options__name(names->options,
								 interner__str(&names->symbols, id),
								 language_of(die), &names->arena));
	return names->shown.data[id];
}

void dwarf_unit__open_lines(struct dwarf_unit *unit, const struct dwarf_image *image)
{
	if (dwarf_hasattr(&unit->top, DW_AT_stmt_list))
		line_table__init(&unit->lines, image, die__number(&unit->top, DW_AT_stmt_list),
				 die__string(&unit->top, DW_AT_comp_dir));
	vector__resize(&unit->paths, unit->lines.files.count);
}

void dwarf_unit__exit(struct dwarf_unit *unit)
{
	line_table__exit(&unit->lines);
	vector__free(&unit->paths);
}

/* A new string. The folder may be NULL. */
static char *path_within(const char *folder, const char *path)
{
	return folder && path[0] != '/' ? format_new("%s/%s", folder, path) : xstrdup(path);
}

static const char *make_path(struct dwarf_unit *unit, const struct line_file *file)
{
	const line_files *folders = &unit->lines.folders;
	const char *base = die__string(&unit->top, DW_AT_comp_dir);
	AUTO_FREE char *path =
		path_within(file->folder < folders->count ? folders->data[file->folder].name : NULL,
			    file->name);
	AUTO_FREE char *full = path_within(base && !text__after(path, base) ? base : NULL, path);
	u32 id = interner__add_str(&unit->names->paths, full);

	return interner__str(&unit->names->paths, id);
}

const char *dwarf_unit__path(struct dwarf_unit *unit, u64 file)
{
	if (file >= unit->paths.count || !unit->lines.files.data[file].name)
		return NULL;
	if (!unit->paths.data[file])
		unit->paths.data[file] = make_path(unit, &unit->lines.files.data[file]);
	return unit->paths.data[file];
}

static struct source_line line_in(struct dwarf_unit *unit, u64 file, u64 number)
{
	const char *path = dwarf_unit__path(unit, file);

	return (struct source_line){ .file = path, .number = path ? (u32)number : 0 };
}

static const struct inlined_call *new_call(struct dwarf_unit *unit, Dwarf_Die *die,
					   const struct inlined_call *outer)
{
	struct inlined_call call = { .function = function_name(unit->names, die), .outer = outer };

	if (unit->details & DETAIL_LINES)
		call.call = line_in(unit, die__number(die, DW_AT_call_file),
				    die__number(die, DW_AT_call_line));
	return arena__copy(unit->calls, &call, sizeof(call));
}

/* Gives the hits within an entry's code to it. Returns whether there are any. */
static bool claim_hits(struct walk *walk, Dwarf_Die *die, int tag, struct nesting *nesting)
{
	dwarf_hits *hits = &walk->unit->hits;
	bool claimed = false;

	/* Most functions' entries have no code, and this tells so without decoding them. */
	if (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges))
		return false;
	die__for_each_range(die, start, end) {
		start += walk->base;
		end += walk->base;
		if (!code_bounds__is_live(&walk->unit->code, start))
			continue;
		for (size_t i = vector__rank(hits, address, start - 1);
		     i < hits->count && hits->data[i].address < end; i++) {
			struct dwarf_hit *hit = &hits->data[i];

			/*
			 * Of functions that the linker has folded into one, the first is taken. The
			 * calls in a discarded function may seem to lie anywhere.
			 */
			if (hit->function != nesting->function &&
			    (hit->function || tag == DW_TAG_inlined_subroutine))
				continue;
			if (!claimed && tag == DW_TAG_inlined_subroutine)
				nesting->call = new_call(walk->unit, die, nesting->call);
			claimed = true;
			walk->nr_homeless -= !hit->function && nesting->function;
			hit->function = nesting->function;
			hit->place->inlined = nesting->call;
		}
	}
	return claimed;
}

/* Whether there can be hits within an entry. It takes those that are its own. */
static bool enter(struct walk *walk, Dwarf_Die *die, struct nesting *nesting)
{
	int tag = dwarf_tag(die);

	switch (tag) {
	case DW_TAG_subprogram:
		nesting->call = NULL;
		nesting->function = die->addr;
		__attribute__((fallthrough));
	case DW_TAG_inlined_subroutine:
		return claim_hits(walk, die, tag, nesting) || walk->thorough;
	case DW_TAG_lexical_block:
	case DW_TAG_try_block:
	case DW_TAG_catch_block:
	case DW_TAG_module:
		return true;
	case DW_TAG_namespace:
		/* GCC, which says where siblings are, keeps only declarations in here. */
		return walk->thorough || !dwarf_hasattr(die, DW_AT_sibling);
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
		return walk->thorough;
	default:
		return false;
	}
}

/*
 * Returns the zero byte that ends the children, if it got there. LLVM does not say where an entry's
 * sibling is, so without that libdw would pass over the same children again at each level.
 */
static u8 *visit_children(struct walk *walk, Dwarf_Die *parent, struct nesting outer)
{
	Dwarf_Die die, next;

	if (outer.depth++ > DEEPEST_NESTING || dwarf_child(parent, &die) != 0)
		return NULL;
	for (;; die = next) {
		struct nesting inner = outer;
		u8 *end = enter(walk, &die, &inner) ? visit_children(walk, &die, inner) : NULL;

		if (!walk->nr_homeless && !outer.function)
			return NULL;
		if (!end) {
			int status = dwarf_siblingof(&die, &next);

			if (status != 0)
				return status > 0 ? next.addr : NULL;
		} else if (!dwarf_die_addr_die(dwarf_cu_getdwarf(die.cu), end + 1, &next) ||
			   next.cu != die.cu) {
			return NULL;
		} else if (!end[1]) {
			return end + 1;
		}
	}
}

void dwarf_unit__find_inlines(struct dwarf_unit *unit, Dwarf_Die *entries, u64 base)
{
	struct walk walk = { .unit = unit, .base = base, .nr_homeless = unit->hits.count };

	visit_children(&walk, entries, (struct nesting){ 0 });
	/* Lambdas and some methods lie within types, where looking is slow and seldom needed. */
	walk.thorough = true;
	if (walk.nr_homeless)
		visit_children(&walk, entries, (struct nesting){ 0 });
}

struct line_search {
	struct dwarf_unit *unit;
	u64 gap_start, gap_end; /* no hit lies in between, which rules out most ranges at once */
};

static void claim_lines(void *context, const struct line_range *range)
{
	struct line_search *search = context;
	struct dwarf_unit *unit = search->unit;
	const dwarf_hits *hits = &unit->hits;

	if ((range->row.address >= search->gap_start && range->end <= search->gap_end) ||
	    !code_bounds__is_live(&unit->code, range->sequence_start))
		return;

	size_t i = vector__rank(hits, address, range->row.address - 1);

	for (; i < hits->count && hits->data[i].address < range->end; i++) {
		struct source_line *line = &hits->data[i].place->line;

		if (!line->file)
			*line = line_in(unit, range->row.file, range->row.line);
	}
	search->gap_start = range->end;
	search->gap_end = i < hits->count ? hits->data[i].address : UINT64_MAX;
}

void dwarf_unit__find_lines(struct dwarf_unit *unit)
{
	line_table__for_each_range(&unit->lines, claim_lines,
				   &(struct line_search){ .unit = unit });
}
