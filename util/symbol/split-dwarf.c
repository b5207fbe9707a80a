#include "util/symbol/split-dwarf.h"

#include "util/symbol/dwarf-entry.h"

#include <libgen.h>

#define INDEX ".debug_cu_index"

/* By their numbers in a package's index. Before version 5, 8 is one that is never read. */
static const char *const indexed_sections[] = {
	[1] = ".debug_info",
	[3] = ".debug_abbrev",
	[6] = ".debug_str_offsets",
	[8] = ".debug_rnglists",
};

static void load(struct dwarf_package *package, struct elf_file *file)
{
	static const char *const split[] = { ".debug_info",	   ".debug_abbrev",   ".debug_str",
					     ".debug_str_offsets", ".debug_rnglists", NULL };

	*package = (struct dwarf_package){ .file = file, .image = { .file = file } };
	if (!file)
		return;
	dwarf_image__load(&package->image, split, ".dwo", NULL);
	dwarf_image__load(&package->image, (const char *const[]){ INDEX, NULL }, "", NULL);
}

/* These files have no build id. It is each unit's own id that has to match. */
static struct search without_build_id(const struct search *search)
{
	return (struct search){ .options = search->options,
				.access = search->access,
				.path = search->path };
}

void dwarf_package__open(struct dwarf_package *package, const struct search *search,
			 const struct elf_file *skeletons)
{
	struct search any = without_build_id(search);

	load(package, search__try(&any, "%s%s.dwp", search->options->symfs ?: "", search->path)
			      ?: search__try(&any, "%s.dwp", skeletons->path));
}

void dwarf_package__exit(struct dwarf_package *package)
{
	dwarf_image__exit(&package->image);
	elf_file__delete(TAKE(package->file));
}

/* Adds one unit's share of each of a package's sections. */
static bool take_from_package(struct dwarf_image *image, const struct dwarf_package *package,
			      u64 id)
{
	struct cursor index = dwarf_image__bytes(&package->image, INDEX);

	cursor__u32(&index); /* the version */

	u64 nr_columns = cursor__u32(&index), nr_rows = cursor__u32(&index),
	    nr_slots = cursor__u32(&index);
	const unaligned_u64 *ids = cursor__array(&index, nr_slots, sizeof(u64));
	const unaligned_u32 *rows = cursor__array(&index, nr_slots, sizeof(u32)),
			    *kinds = cursor__array(&index, nr_columns, sizeof(u32)),
			    *offsets = cursor__array(&index, nr_rows * nr_columns, sizeof(u32)),
			    *sizes = cursor__array(&index, nr_rows * nr_columns, sizeof(u32));
	u64 row = 0; /* counted from 1 */

	for (u64 tries = 0; !index.overrun && tries < nr_slots; tries++) {
		u64 slot = (id + tries * (id >> 32 | 1)) & (nr_slots - 1);

		if (ids[slot] == id || !rows[slot]) {
			row = rows[slot];
			break;
		}
	}
	if (!row || row > nr_rows)
		return false;

	image->file = package->file;
	dwarf_image__add(image, ".debug_str", dwarf_image__bytes(&package->image, ".debug_str"));
	for (u64 column = 0; column < MIN(nr_columns, COUNT_OF(indexed_sections)); column++) {
		u64 cell = (row - 1) * nr_columns + column;
		const char *name = kinds[column] < COUNT_OF(indexed_sections)
					   ? indexed_sections[kinds[column]]
					   : NULL;

		if (name) {
			struct cursor all = dwarf_image__bytes(&package->image, name);

			cursor__bytes(&all, offsets[cell]);
			dwarf_image__add(image, name, cursor__split(&all, sizes[cell]));
		}
	}
	return true;
}

static const char *file_name(Dwarf_Die *skeleton)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(skeleton, DW_AT_dwo_name, &attribute)
					?: dwarf_attr(skeleton, DW_AT_GNU_dwo_name, &attribute));
}

bool split_unit__is_skeleton(Dwarf_Die *top)
{
	return file_name(top);
}

/* It lies where the compiler left it, or has moved along with the binary. */
static bool take_own_file(struct split_unit *unit, Dwarf_Die *skeleton, const struct search *search)
{
	const char *name = file_name(skeleton), *root = search->options->symfs ?: "";
	const char *folder = name[0] == '/' ? "" : die__string(skeleton, DW_AT_comp_dir) ?: ".";
	AUTO_FREE char *binary = xstrdup(search->path);
	struct search any = without_build_id(search);

	load(&unit->own,
	     search__try(&any, "%s%s/%s", root, folder, name)
		     ?: search__try(&any, "%s%s/%s", root, dirname(binary), lbasename(name)));
	unit->image.file = unit->own.file;
	vector__for_each(section, &unit->own.image.sections)
		dwarf_image__add(&unit->image, section->name, section->bytes);
	return unit->own.file;
}

/*
 * libdw cannot be told of the skeleton, so it starts at 0 in both tables that the unit borrows, and
 * takes 0 for the base of its ranges. The tables are cut, and the addresses shifted, to suit.
 */
static void borrow_from_skeleton(struct split_unit *unit, Dwarf_Die *skeleton,
				 const struct dwarf_image *skeletons, u8 address_size)
{
	struct cursor ranges = dwarf_image__bytes(skeletons, ".debug_ranges");
	struct cursor addresses = dwarf_image__bytes(skeletons, ".debug_addr");
	struct cursor entries = dwarf_image__bytes(&unit->image, ".debug_info");

	cursor__bytes(&ranges, die__number(skeleton, DW_AT_GNU_ranges_base));
	cursor__bytes(&addresses, die__number(skeleton, DW_AT_addr_base)
					  ?: die__number(skeleton, DW_AT_GNU_addr_base));
	dwarf_lowpc(skeleton, &unit->base);
	/* Where the unit's addresses end is not written, but it has fewer of them than of bytes. */
	for (size_t left = cursor__left(&entries); unit->base && left && !addresses.overrun;
	     left--) {
		u64 address = 0;

		cursor__copy(&addresses, &address, address_size);
		address -= unit->base;
		strbuf__add(&unit->addresses, &address, address_size);
	}
	if (unit->base)
		addresses = cursor__over(unit->addresses.data, unit->addresses.count);
	dwarf_image__add(&unit->image, ".debug_ranges", ranges);
	dwarf_image__add(&unit->image, ".debug_addr", addresses);
}

bool split_unit__open(struct split_unit *unit, Dwarf_Die *skeleton,
		      const struct dwarf_image *skeletons, const struct dwarf_package *package,
		      const struct search *search)
{
	u64 id, found_id;
	u8 address_size, type;

	if (dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, &address_size, NULL) != 0 ||
	    address_size > sizeof(u64) ||
	    !(take_from_package(&unit->image, package, id) ||
	      take_own_file(unit, skeleton, search)))
		return false;
	borrow_from_skeleton(unit, skeleton, skeletons, address_size);
	unit->dwarf = dwarf_image__open(&unit->image);
	for (Dwarf_CU *next = NULL;
	     dwarf_get_units(unit->dwarf, next, &next, NULL, &type, &unit->top, NULL) == 0;)
		if (type == DW_UT_split_compile &&
		    dwarf_cu_info(next, NULL, NULL, NULL, NULL, &found_id, NULL, NULL) == 0 &&
		    found_id == id)
			return true;
	return false;
}

void split_unit__exit(struct split_unit *unit)
{
	dwarf_image__close(&unit->dwarf);
	dwarf_image__exit(&unit->image);
	strbuf__exit(&unit->addresses);
	dwarf_package__exit(&unit->own);
}
