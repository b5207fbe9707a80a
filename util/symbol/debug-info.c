#include "util/symbol/debug-info.h"

#include "util/base/map.h"
#include "util/base/text.h"
#include "util/symbol/demangle.h"
#include "util/symbol/dwarf-image.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum {
	DEEPEST_NESTING = 512
};

struct dwarf_file {
	struct elf_file *unpacked; /* NULL if the file itself could be read */
	Dwarf *dwarf;
};

struct unit_range {
	u64 start, end;
	u64 unit; /* the offset of its top entry */
};

struct debug_info {
	struct dwarf_file main, shared;
	struct elf_file *shared_file;
	VECTOR(struct unit_range) ranges;
	MAP(const char *, const char *) function_names, file_names; /* by libdw's string */
	struct arena arena;
};

bool debug_info__is_in(const struct elf_file *file)
{
	return elf_file__has_section(file, ".debug_info") ||
	       elf_file__has_section(file, ".zdebug_info");
}

static struct dwarf_file dwarf_file__open(const struct elf_file *file)
{
	static const char *const needed[] = {
		".debug_info", ".debug_abbrev",	  ".debug_str",
		".debug_line", ".debug_line_str", ".debug_str_offsets",
		".debug_addr", ".debug_ranges",	  ".debug_rnglists",
		NULL,
	};
	struct elf_file *unpacked = dwarf_image__unpack(file, needed);

	return (struct dwarf_file){ unpacked,
				    dwarf_begin_elf((unpacked ?: file)->elf, DWARF_C_READ, NULL) };
}

static void dwarf_file__close(struct dwarf_file *file)
{
	dwarf_end(file->dwarf);
	elf_file__delete(file->unpacked);
}

#define for_each_range(die, start, end)                                                          \
	for (Dwarf_Addr base_, start, end, next_ = 0;                                            \
	     (ptrdiff_t)(next_ = (Dwarf_Addr)dwarf_ranges(die, (ptrdiff_t)next_, &base_, &start, \
							  &end)) > 0;)

/* clang writes no .debug_aranges, so the units themselves are asked. */
static void index_units(struct debug_info *info)
{
	Dwarf *dwarf = info->main.dwarf;
	Dwarf_Die top;

	for (Dwarf_CU *unit = NULL;
	     dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &top, NULL) == 0;) {
		/* Code that the linker dropped is left at address 0. */
		for_each_range(&top, start, end)
			if (start && start < end)
				vector__push(&info->ranges, { start, end, dwarf_dieoffset(&top) });
	}
	vector__sort_by(&info->ranges, start);
}

struct debug_info *debug_info__open(const struct elf_file *file, const struct search *search)
{
	struct debug_info *info = NEW(struct debug_info);

	info->main = dwarf_file__open(file);
	if (!info->main.dwarf) {
		debug_info__delete(info);
		return NULL;
	}
	info->shared_file = search__shared_debug_file(search, file);
	if (info->shared_file) {
		info->shared = dwarf_file__open(info->shared_file);
		dwarf_setalt(info->main.dwarf, info->shared.dwarf);
	}
	index_units(info);
	return info;
}

void debug_info__delete(struct debug_info *info)
{
	if (!info)
		return;
	dwarf_file__close(&info->main);
	dwarf_file__close(&info->shared);
	elf_file__delete(info->shared_file);
	vector__free(&info->ranges);
	map__free(&info->function_names);
	map__free(&info->file_names);
	arena__exit(&info->arena);
	free(info);
}

struct hit {
	u64 address, unit;
	struct place *place;
	bool in_function;
};

/* One walk over one unit's entries, for the hits that lie in it. */
struct walk {
	struct debug_info *info;
	Dwarf_Die top;
	VECTOR(struct hit) hits; /* ascending, and borrowed */
	size_t nr_homeless;	 /* hits whose function has not been met */
	enum place_detail details;
	struct arena *calls;
	bool thorough; /* also looks inside types, and inside functions that have no hit */
};

static const char *string_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static u32 number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value = 0;

	dwarf_formudata(dwarf_attr(die, name, &attribute), &value);
	return (u32)value;
}

static const char *function_name(struct debug_info *info, Dwarf_Die *die)
{
	const char *symbol = string_of(die, DW_AT_linkage_name) ?: string_of(die, DW_AT_MIPS_linkage_name) ?:
			     string_of(die, DW_AT_name) ?: "??";
	const char **shown = map__at(&info->function_names, symbol);

	if (!*shown)
		*shown = demangle(symbol, &info->arena);
	return *shown;
}

static const char *full_path(struct walk *walk, const char *file)
{
	const char **path = file ? map__at(&walk->info->file_names, file) : NULL;

	if (path && !*path) {
		const char *folder = file[0] == '/' ? NULL : string_of(&walk->top, DW_AT_comp_dir);
		AUTO_FREE char *joined = folder && !text__after(file, folder)
						 ? format_new("%s/%s", folder, file)
						 : NULL;

		*path = arena__strdup(&walk->info->arena, joined ?: file);
	}
	return path ? *path : NULL;
}

static const struct inlined_call *new_call(struct walk *walk, Dwarf_Die *die,
					   const struct inlined_call *outer)
{
	struct inlined_call call = { .function = function_name(walk->info, die), .outer = outer };
	Dwarf_Files *files;

	if ((walk->details & DETAIL_LINES) && dwarf_getsrcfiles(&walk->top, &files, NULL) == 0) {
		call.call.file = full_path(
			walk, dwarf_filesrc(files, number_of(die, DW_AT_call_file), NULL, NULL));
		call.call.number = number_of(die, DW_AT_call_line);
	}
	return arena__copy(walk->calls, &call, sizeof(call));
}

/* Gives the hits within an entry's code to it. Returns whether there are any. */
static bool claim_hits(struct walk *walk, Dwarf_Die *die, int tag, const struct inlined_call **call)
{
	bool claimed = false;

	for_each_range(die, start, end) {
		size_t first =
			start ? vector__rank(&walk->hits, address, start - 1) : walk->hits.count;

		for (size_t i = first; i < walk->hits.count && walk->hits.data[i].address < end;
		     i++) {
			struct hit *hit = &walk->hits.data[i];

			if (!claimed && tag == DW_TAG_inlined_subroutine)
				*call = new_call(walk, die, *call);
			claimed = true;
			walk->nr_homeless -= !hit->in_function;
			hit->in_function = true;
			hit->place->inlined = *call;
		}
	}
	return claimed;
}

static void visit_children(struct walk *walk, Dwarf_Die *parent, const struct inlined_call *outer,
			   unsigned int depth)
{
	Dwarf_Die die;

	if (depth > DEEPEST_NESTING || dwarf_child(parent, &die) != 0)
		return;
	do {
		int tag = dwarf_tag(&die);
		const struct inlined_call *call = tag == DW_TAG_subprogram ? NULL : outer;
		bool descend = false;

		switch (tag) {
		case DW_TAG_subprogram:
		case DW_TAG_inlined_subroutine:
			descend = claim_hits(walk, &die, tag, &call) || walk->thorough;
			break;
		case DW_TAG_lexical_block:
		case DW_TAG_try_block:
		case DW_TAG_catch_block:
		case DW_TAG_namespace:
		case DW_TAG_module:
			descend = true;
			break;
		case DW_TAG_structure_type:
		case DW_TAG_class_type:
		case DW_TAG_union_type:
		case DW_TAG_enumeration_type:
			descend = walk->thorough;
			break;
		default:
			break;
		}
		if (descend)
			visit_children(walk, &die, call, depth + 1);
	} while ((depth || walk->nr_homeless) && dwarf_siblingof(&die, &die) == 0);
}

static void find_inlines(struct walk *walk)
{
	Dwarf_Die top = walk->top, split;
	u8 unit_type;

	if (dwarf_cu_info(top.cu, NULL, &unit_type, NULL, &split, NULL, NULL, NULL) == 0 &&
	    unit_type == DW_UT_skeleton && split.cu)
		top = split;
	walk->nr_homeless = walk->hits.count;
	visit_children(walk, &top, NULL, 0);
	/* Lambdas and some methods are defined within types. Looking there is slow, and seldom
	 * needed. */
	walk->thorough = true;
	if (walk->nr_homeless)
		visit_children(walk, &top, NULL, 0);
}

static void find_lines(struct walk *walk)
{
	vector__for_each(hit, &walk->hits) {
		Dwarf_Line *line = dwarf_getsrc_die(&walk->top, hit->address);
		int number = 0;

		if (line && dwarf_lineno(line, &number) == 0)
			hit->place->line = (struct source_line){
				full_path(walk, dwarf_linesrc(line, NULL, NULL)), (u32)number
			};
	}
}

void debug_info__describe(struct debug_info *info, place_vector *places, enum place_detail details,
			  struct arena *calls)
{
	AUTO_VECTOR VECTOR(struct hit) hits = { 0 };

	vector__for_each(place, places) {
		const struct unit_range *range = vector__find_range(&info->ranges, place->address);

		if (range)
			vector__push(&hits, { place->address, range->unit, place, false });
	}
	vector__sort_by(&hits, unit);

	for (size_t first = 0, next; first < hits.count; first = next) {
		next = vector__rank(&hits, unit, hits.data[first].unit);

		struct walk walk = { .info = info,
				     .hits = { hits.data + first, next - first, 0 },
				     .details = details,
				     .calls = calls };

		if (!dwarf_offdie(info->main.dwarf, hits.data[first].unit, &walk.top))
			continue;
		if (details & DETAIL_INLINES)
			find_inlines(&walk);
		if (details & DETAIL_LINES)
			find_lines(&walk);
	}
}
