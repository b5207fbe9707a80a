#include "util/symbol/object.h"

#include "util/base/clock.h"
#include "util/symbol/mapped.h"
#include "util/symbol/object-jit.h"
#include "util/symbol/object-script.h"
#include "util/symbol/variables.h"

#include <sys/mman.h>

/* Format version 1 has a JVM's interpreted methods as JIT code, in a map that starts here. */
#define V1_INTERPRETED_START BIT(56)

static void find_nothing(struct object *object, place_vector *places)
{
	object->trouble = TROUBLE_UNMAPPED;
}

static const struct object_operations unknown_operations = { .find_functions = find_nothing };

static const struct object_operations *const operations_by_kind[NR_OBJECT_KINDS] = {
	[OBJECT_UNKNOWN] = &unknown_operations, [OBJECT_FILE] = &file_operations,
	[OBJECT_VDSO] = &vdso_operations,	[OBJECT_JIT] = &jit_operations,
	[OBJECT_KERNEL] = &kernel_operations,	[OBJECT_MODULE] = &module_operations,
	[OBJECT_KSYMBOL] = &ksymbol_operations, [OBJECT_SCRIPT] = &script_operations,
};

static void make_key(const struct identity *identity, const char *path, struct strbuf *key)
{
	strbuf__add(key, identity, sizeof(*identity));
	strbuf__puts(key, path);
}

void object__key(const struct object *object, struct strbuf *key)
{
	make_key(&object->identity, object->path, key);
}

static u32 new_id(struct object_set *set)
{
	if (set->free_ids.count)
		return set->free_ids.data[--set->free_ids.count];
	vector__push(&set->objects, NEW(struct object));
	return (u32)set->objects.count - 1;
}

static struct object *intern(struct object_set *set, const struct identity *identity,
			     const char *path, const char *name)
{
	SCOPED(strbuf) key = { 0 };

	make_key(identity, path, &key);

	size_t nr_known = set->by_key.count;
	u32 *id = map__at(&set->by_key, XXH3_128bits(key.data, key.count));

	if (set->by_key.count == nr_known)
		return object_set__get(set, *id);

	struct object *object = object_set__get(set, *id = new_id(set));

	*object = (struct object){
		.operations = operations_by_kind[identity->kind],
		.set = set,
		.id = *id,
		.kind = identity->kind,
		.identity = *identity,
		.path = xstrdup(path),
		.name = text__printable(name),
		.build_id = identity->build_id,
		.stored = stored_index__find(&set->stored, &key),
		.pid = identity->pid,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	if (object->operations->init)
		object->operations->init(object);
	return object;
}

struct object_set *object_set__new(const struct symbol_options *options,
				   const struct header *header, bool is_live)
{
	struct object_set *set = NEW(struct object_set);

	set->options = options;
	set->header = header;
	set->is_live = is_live;
	set->recorded_since_ns = is_live ? clock__read_ns(CLOCK_REALTIME) : 0;
	set->file_owner = geteuid();
	pthread_mutex_init(&set->kernel.lock, NULL);
	stored_index__build(&set->stored, &header->names);
	intern(set, &(struct identity){ .pid = 0 }, UNKNOWN_NAME, UNKNOWN_NAME);
	intern(set, &(struct identity){ .pid = NO_TASK }, UNKNOWN_NAME, UNKNOWN_NAME);
	return set;
}

static void empty(struct object *object)
{
	if (object->operations->release)
		object->operations->release(object);
	binary__delete(object->binary);
	arena__exit(&object->names);
	map__free(&object->stored_labels);
	variable_table__delete(object->variables);
	free(object->path);
	free(object->name);
	*object = (struct object){ .operations = &unknown_operations, .id = object->id };
}

void object_set__drop(struct object_set *set, struct object *object)
{
	SCOPED(strbuf) key = { 0 };

	object__key(object, &key);
	map__remove(&set->by_key, XXH3_128bits(key.data, key.count));
	vector__push(&set->free_ids, object->id);
	empty(object);
}

void object_set__forget_places(struct object_set *set)
{
	vector__for_each(object, &set->objects)
		arena__exit(&(*object)->names);
}

void object_set__delete(struct object_set *set)
{
	if (!set)
		return;
	pool_job__cancel(&set->kernel.loader);
	vector__for_each(object, &set->objects) {
		empty(*object);
		free(*object);
	}
	vector__free(&set->objects);
	map__free(&set->by_key);
	vector__free(&set->free_ids);
	stored_index__exit(&set->stored);
	interner__exit(&set->build_id_paths);
	vector__free(&set->build_id_of_path);
	symtab__exit(&set->kernel.table);
	free(set->kernel.anchor);
	free(set->kernel.list);
	elf_file__delete(set->kernel.core);
	free(set);
}

/* Older recordings keep build ids in a table beside the maps. In a pipe, it may yet grow. */
static struct build_id listed_build_id(struct object_set *set, const char *path)
{
	const struct header *header = set->header;

	for (; set->nr_build_ids_indexed < header->build_ids.count; set->nr_build_ids_indexed++) {
		const char *listed = header->build_ids.data[set->nr_build_ids_indexed].path;

		if (interner__add_str(&set->build_id_paths, listed) == set->build_id_of_path.count)
			vector__push(&set->build_id_of_path, (u32)set->nr_build_ids_indexed);
	}

	u32 id = interner__find(&set->build_id_paths, path, strlen(path));

	return id == NO_ID ? (struct build_id){ 0 }
			   : header->build_ids.data[set->build_id_of_path.data[id]].id;
}

/* If perf had found a kernel image when it recorded, it lists the kernel under that path. */
static const char *listed_vmlinux(const struct header *header)
{
	vector__for_each(entry, &header->build_ids)
		if (entry->in_kernel && strstr(entry->path, "vmlinux"))
			return entry->path;
	return NULL;
}

bool map_path__is_anonymous(const char *path)
{
	static const char *const prefixes[] = {
		"//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
		"[heap]", "[stack",    "[anon:",	 "/memfd:doublemapper",
	};

	array__for_each(prefix, prefixes)
		if (text__after(path, *prefix))
			return true;
	return !*path;
}

static enum object_kind classify(const struct map_record *map)
{
	if (map->in_kernel)
		return text__after(map->path, "[kernel.kallsyms") ? OBJECT_KERNEL : OBJECT_MODULE;
	if (script_address__is(map->start))
		return OBJECT_SCRIPT;
	if (text__equal(map->path, VDSO_NAME))
		return OBJECT_VDSO;
	if (map_path__is_anonymous(map->path))
		return map->protection & PROT_EXEC ? OBJECT_JIT : OBJECT_UNKNOWN;
	return map->path[0] == '[' ? OBJECT_UNKNOWN : OBJECT_FILE;
}

/* "/lib/modules/6.1/snd-pcm.ko.xz" is "[snd_pcm]". */
static char *module_name(const char *path)
{
	const char *file = lbasename(path), *extension = strstr(file, ".ko");
	char *name =
		extension ? format_new("[%.*s]", (int)(extension - file), file) : xstrdup(file);

	for (char *dash = name; extension && (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

/* The kernel's map is named after a symbol, and gives that symbol's address as its offset. */
static void note_anchor(struct kernel_symbols *kernel, const struct map_record *map)
{
	const char *anchor = text__after(map->path, KERNEL_NAME);

	if (!anchor || !*anchor || kernel->anchor)
		return;
	kernel->anchor = xstrdup(anchor);
	kernel->anchor_address = map->file_offset;
}

static struct object *code_of_process(struct object_set *set, s32 pid, const char *kind)
{
	AUTO_FREE char *name = format_new("[%s] tid %d", kind, pid);

	return intern(set, &(struct identity){ .kind = OBJECT_JIT, .pid = pid }, name, name);
}

struct object *object_set__for_jit(struct object_set *set, s32 pid)
{
	return code_of_process(set, pid, "JIT");
}

struct object *object_set__for_language(struct object_set *set, u32 number, const char *name)
{
	struct identity identity = { .kind = OBJECT_SCRIPT, .inode_or_address = number };

	if (!set->scripts[number])
		set->scripts[number] = intern(set, &identity, name, name);
	set->has_scripts = true;
	return set->scripts[number];
}

struct object *object_set__for_map(struct object_set *set, const struct map_record *map)
{
	struct identity identity = { .kind = classify(map), .build_id = map->build_id };
	const char *path = map->path, *vmlinux = NULL;
	AUTO_FREE char *name = NULL;

	switch (identity.kind) {
	case OBJECT_JIT:
		return map->start == V1_INTERPRETED_START
			       ? code_of_process(set, map->pid, "interpreted")
			       : object_set__for_jit(set, map->pid);
	case OBJECT_SCRIPT:
		return object_set__add_script_function(set, map);
	case OBJECT_KERNEL:
		note_anchor(&set->kernel, map);
		path = KERNEL_NAME;
		vmlinux = listed_vmlinux(set->header);
		name = xstrdup(vmlinux ? "[kernel.vmlinux]" : KERNEL_NAME);
		break;
	case OBJECT_MODULE:
		name = module_name(path);
		set->kernel.may_lack_module = set->is_live;
		identity.inode_or_address = map->start;
		break;
	case OBJECT_VDSO:
		/* A 32-bit task has another vdso, and only the address tells. */
		identity.inode_or_address = map->start <= UINT32_MAX;
		break;
	default:
		identity.inode_or_address = map->inode;
		break;
	}

	struct object *object = intern(set, &identity, path, name ?: lbasename(path));

	if (!object->build_id.size)
		object->build_id = listed_build_id(set, vmlinux ?: path);
	if (jit_files__is_dump(map->path))
		jit_files__note_dump(jit_object__files(object_set__for_jit(set, map->pid)),
				     map->path);
	object->start = map->start;
	object->end = map->start + map->length;
	return object;
}

/* The name has to tell, since a file is not opened merely for being mapped. */
char *object_set__look_into_zip(const struct object_set *set, struct map_record *map)
{
	static const char *const endings[] = { ".apk", ".zip", ".jar", ".par" };

	if (set->is_live || map->build_id.size || !(map->protection & PROT_EXEC))
		return NULL;
	array__for_each(ending, endings)
		if (text__ends_with(map->path, *ending))
			return mapped__look_into_zip(map, set->options->symfs ?: "");
	return NULL;
}

struct object *object_set__for_ksymbol(struct object_set *set, const struct ksymbol_record *symbol)
{
	struct identity identity = { .kind = OBJECT_KSYMBOL, .inode_or_address = symbol->start };
	struct object *object = intern(set, &identity, symbol->name, symbol->name);

	object->start = symbol->start;
	object->end = symbol->start + symbol->length;
	return object;
}

static void add_stored_objects(struct object_set *set)
{
	vector__for_each(key, &set->stored.keys.items) {
		struct cursor in = cursor__over(key->bytes, key->size);
		struct identity identity;

		cursor__copy(&in, &identity, sizeof(identity));
		if (in.overrun || identity.kind > OBJECT_KSYMBOL ||
		    identity.build_id.size > sizeof(identity.build_id.bytes))
			continue;

		const char *path = (const char *)in.at;
		struct object *object = intern(set, &identity, path, lbasename(path));

		if (!object->build_id.size)
			object->build_id = listed_build_id(set, path);
	}
}

bool object_set__add_listed(struct object_set *set)
{
	AUTO_MAP MAP(struct build_id, bool) stored = { 0 };

	add_stored_objects(set);
	vector__for_each(object, &set->objects)
		*map__at(&stored, (*object)->build_id) = true;
	vector__for_each(entry, &set->header->build_ids)
		if (!map__find(&stored, entry->id))
			object_set__for_map(set,
					    &(struct map_record){ .start = UINT64_MAX,
								  .build_id = entry->id,
								  .path = entry->path,
								  .in_kernel = entry->in_kernel });
	return set->header->build_ids.count || set->stored.chunks.count;
}

void object_set__hold(struct object_set *set, const struct map_record *map)
{
	if (map->in_kernel || !(map->protection & PROT_EXEC))
		return;

	struct object *object = object_set__for_map(set, map);

	object->seems_unused = false;
	if (jit_files__is_dump(map->path))
		jit_files__hold_dump(jit_object__files(object_set__for_jit(set, map->pid)), map);
	else if (object->operations->hold)
		object->operations->hold(object, map);
}
