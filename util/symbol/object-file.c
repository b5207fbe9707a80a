/* Objects that are ELF files: programs, libraries and the vdso. */
#include "util/symbol/object-file.h"

#include "util/base/clock.h"
#include "util/symbol/mapped.h"
#include "util/symbol/vdso.h"

static struct elf_file *find_vdso(const struct object *object, struct search *search)
{
	AUTO(elf_file) *own =
		object->identity.inode_or_address ? vdso__open_compat() : vdso__open();
	bool is_same =
		own && (object->build_id.size ? build_id__equal(&own->build_id, &object->build_id)
					      : header__is_from_this_kernel(object->set->header));

	return is_same ? TAKE(own) : search__binary(search);
}

/* With no build id to go by, a file that was written after the recording is another build. */
static struct elf_file *find_file(const struct object *object, struct search *search)
{
	const struct object_set *set = object->set;
	AUTO(elf_file) *file = search__binary(search);

	if (!file || object->build_id.size || set->options->symfs || !set->recorded_until_ns ||
	    timespec__ns(file->modified) <= set->recorded_until_ns)
		return TAKE(file);
	search->saw_other_build = true;
	return NULL;
}

static struct search search_for(const struct object *object)
{
	return (struct search){ .options = object->set->options,
				.access = object->set->is_live ? ELF_COPIED : ELF_MAPPED,
				.path = object->path,
				.build_id = object->build_id };
}

static void hold(struct object *object, const struct map_record *map)
{
	struct elf_file *code = object->binary ? NULL : mapped__open(map);

	if (!code)
		return;
	object->build_id = code->build_id;

	struct search search = search_for(object);

	object->binary = binary__new(&search, code);
}

struct binary *object__binary(struct object *object)
{
	if (object->binary)
		return object->binary;

	struct search search = search_for(object);
	struct elf_file *code = object->operations->find_file
					? object->operations->find_file(object, &search)
					: NULL;

	if (!code && object__has_offsets(object))
		object->trouble = search.saw_other_build ? TROUBLE_REBUILT : TROUBLE_MISSING;
	object->binary = binary__new(&search, code);
	return object->binary;
}

void object__find_aliases(struct object *object, place_vector *places, const struct symtab *table,
			  u64 shift)
{
	const struct place *previous = NULL;

	vector__for_each(place, places) {
		if (place->symbol && !place->aliases)
			place->aliases = previous && previous->symbol == place->symbol &&
							 previous->start == place->start
						 ? previous->aliases
						 : symtab__aliases(table, place->start + shift,
								   place->symbol, &object->names);
		previous = place;
	}
}

static void find_functions(struct object *object, place_vector *places)
{
	struct binary *binary = object__binary(object);
	const struct elf_file *code = binary__code(binary);

	if (code && elf_file__has_changed(code)) {
		object->trouble = TROUBLE_REBUILT;
		return;
	}
	vector__for_each(place, places)
		if (code && !place->symbol &&
		    elf_file__address_of(code, place->offset, &place->address))
			place__set_function(place, binary__function_at(binary, place->address), 0);
	vector__for_each(place, places)
		if (code && place->symbol && demangle__may_be_ada(place->symbol) &&
		    binary__has_ada(binary))
			place->language = LANGUAGE_ADA;
	if (code)
		object__find_aliases(object, places, binary__symbols(binary), 0);
	if (code && binary__is_stripped(binary))
		object->trouble = TROUBLE_STRIPPED;
}

void object__find_details_in_file(struct object *object, place_vector *places,
				  enum place_detail details, u64 shift, struct pool *pool)
{
	struct binary *binary = object__binary(object);
	struct debug_info *info = binary__code(binary) ? binary__debug_info(binary) : NULL;

	if (!info) {
		stored__describe(object->stored, places, &object->names);
		return;
	}
	vector__for_each(place, places)
		place->address += shift;
	debug_info__describe(info, places, details, &object->names, pool);
	vector__for_each(place, places)
		place->address -= shift;
}

/* The places are in order, and Go's code is one range. */
static bool has_other_code_than_go(const struct gopclntab *go, const place_vector *places)
{
	return !go || !gopclntab__covers(go, places->data->address) ||
	       !gopclntab__covers(go, vector__last(places)->address);
}

static void find_details(struct object *object, place_vector *places, enum place_detail details,
			 struct pool *pool)
{
	const struct gopclntab *go = binary__go_tables(object__binary(object));

	if (has_other_code_than_go(go, places))
		object__find_details_in_file(object, places, details, 0, pool);
	for (size_t i = 0; go && i < places->count; i++)
		gopclntab__describe(go, &places->data[i], details, object->set->options,
				    &object->names);
}

struct code object__code_in_file(struct object *object, u64 start, u64 end)
{
	const struct elf_file *file = binary__code(object__binary(object));

	if (!file || elf_file__has_changed(file))
		return (struct code){ .bytes = cursor__over(NULL, 0) };
	return (struct code){ .bytes = elf_file__bytes_at(file, start, end - start),
			      .arch = file->arch,
			      .built_ns = timespec__ns(file->modified) };
}

static struct code read_code(struct object *object, u32 load, u64 start, u64 end)
{
	return object__code_in_file(object, start, end);
}

static bool find_label(struct object *object, u64 address, struct symbol *found)
{
	struct binary *binary = object__binary(object);
	const struct symbol *symbol = symtab__find(binary__symbols(binary), address)
					      ?: binary__variable_at(binary, address);

	if (symbol)
		*found = *symbol;
	return symbol;
}

void object__store_functions(const struct object *object, const place_vector *places,
			     struct strbuf *names)
{
	stored__add_functions(names, places);
}

#define ELF_OPERATIONS                                                                       \
	.has_offsets = true, .find_functions = find_functions, .find_details = find_details, \
	.read_code = read_code, .find_label = find_label, .store_names = object__store_functions

const struct object_operations file_operations = {
	ELF_OPERATIONS,
	.hold = hold,
	.find_file = find_file,
};

const struct object_operations vdso_operations = {
	ELF_OPERATIONS,
	.find_file = find_vdso,
};
