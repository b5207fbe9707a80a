#include "util/symbol/object-script.h"

#include "util/base/pool.h"

#include <sys/mman.h>

#define LINES_PER_FUNCTION BIT(SCRIPT_LINE_BITS)

/* Together they fit into a map record's path. */
enum {
	LONGEST_NAME = 1500,
	LONGEST_FILE = 2500
};

struct script_object {
	MAP(u32, struct script_function) functions;
	struct interner keys; /* of the functions that were interned, by number */
	struct interner strings;
};

static void init(struct object *object)
{
	object->state = NEW(struct script_object);
}

static void release(struct object *object)
{
	struct script_object *script = object->state;

	map__free(&script->functions);
	interner__exit(&script->keys);
	interner__exit(&script->strings);
	free(script);
}

static const struct script_function *find(const struct object *object, u64 address)
{
	struct script_object *script = object->state;

	return map__find(&script->functions, script_address__function(address));
}

static u32 keep(struct script_object *script, const char *text, size_t longest)
{
	return interner__add(&script->strings, text, strnlen(text, longest));
}

u32 script_object__intern(struct object *object, const struct script_function *function)
{
	struct script_object *script = object->state;
	LOCK(&object->lock);

	if (script->functions.count == SCRIPT_FAILURE_FUNCTION)
		return NO_ID;

	u32 name = keep(script, function->name, LONGEST_NAME);
	u32 file = keep(script, function->file, LONGEST_FILE);
	const u32 key[] = { name, file, function->first_line };
	u32 number = interner__add(&script->keys, key, sizeof(key));

	*map__at(&script->functions, number) =
		(struct script_function){ .name = interner__str(&script->strings, name),
					  .file = interner__str(&script->strings, file),
					  .first_line = function->first_line };
	return number;
}

u64 script_object__address(const struct object *object, struct script_frame frame)
{
	return script_address__make((u32)object->identity.inode_or_address, frame);
}

/* The path is "[language] file:name", and the inode is the length of the file's name. */
void script_object__describe(const struct object *object, struct map_record *map,
			     struct strbuf *path)
{
	static const struct script_function unknown = { .name = "", .file = "" };
	const struct script_function *function = find(object, map->start) ?: &unknown;

	strbuf__printf(path, "%s %s:%s", object->path, function->file, function->name);
	map->start -= map->start % LINES_PER_FUNCTION;
	map->length = LINES_PER_FUNCTION;
	map->file_offset = function->first_line;
	map->inode = strlen(function->file);
	map->protection = PROT_READ;
	map->path = strbuf__str(path);
}

struct object *object_set__add_script_function(struct object_set *set, const struct map_record *map)
{
	const char *space = strchrnul(map->path, ' '), *file = space + !!*space;
	AUTO_FREE char *language = xstrndup(map->path, (size_t)(space - map->path));
	struct object *object =
		object_set__for_language(set, script_address__language(map->start), language);
	struct script_object *script = object->state;

	if (map->inode + 1 < strlen(file) && map->inode < LONGEST_FILE + 1) {
		u32 name = keep(script, file + map->inode + 1, LONGEST_NAME);
		u32 path = keep(script, file, map->inode);

		*map__at(&script->functions, script_address__function(map->start)) =
			(struct script_function){ .name = interner__str(&script->strings, name),
						  .file = interner__str(&script->strings, path),
						  .first_line = (u32)map->file_offset };
	}
	return object;
}

/* A script function's name is never mangled, so it only has to be made printable. */
static void find_functions(struct object *object, place_vector *places)
{
	vector__for_each(place, places) {
		const struct script_function *function = find(object, place->address);

		if (!function)
			continue;

		AUTO_FREE char *printable = text__printable(function->name);

		/* All of a function's tiers are one function. */
		place->tier = script_address__tier(place->offset);
		place->address &= ~((u64)SCRIPT_FAILURE_TIER << SCRIPT_TIER_SHIFT);
		place->start = place->address - place->address % LINES_PER_FUNCTION;
		place->end = place->start + LINES_PER_FUNCTION;
		place->symbol = function->name;
		if (*function->file)
			place->definition = (struct source_line){ .file = function->file,
								  .number = function->first_line };
		place->name = text__equal(printable, function->name)
				      ? function->name
				      : arena__strdup(&object->names, printable);
	}
}

static void find_details(struct object *object, place_vector *places, enum place_detail details,
			 struct pool *pool)
{
	vector__for_each(place, places) {
		const struct script_function *function = find(object, place->address);

		if (function && *function->file)
			place->line = (struct source_line){
				.file = function->file,
				.number = script_address__line(place->address),
			};
	}
}

const struct object_operations script_operations = {
	.is_generated = true,
	.why_no_code = "it is a script function, which has no machine code",
	.init = init,
	.release = release,
	.find_functions = find_functions,
	.find_details = find_details,
};
