#include "util/task/map-ids.h"

#include "util/base/file.h"
#include "util/symbol/mapped.h"
#include "util/task/proc.h"

#include <elf.h>
#include <sys/mman.h>

#define LARGEST_VDSO (16 * KIB)

/* gVisor lists it without a name. */
static bool is_unnamed_vdso(const struct map_record *map)
{
	SCOPED(strbuf) contents = { 0 };
	const Elf64_auxv_t entry = { .a_type = AT_SYSINFO_EHDR, .a_un = { .a_val = map->start } };

	return map->length <= LARGEST_VDSO && text__equal(map->path, "//anon") &&
	       file__read(&contents, PROC_PATH "/%d/auxv", map->tid) && contents.count &&
	       memmem(contents.data, contents.count, &entry, sizeof(entry));
}

void map_ids__identify(struct map_ids *ids, struct map_record *map)
{
	if (!(map->protection & PROT_EXEC))
		return;
	if (is_unnamed_vdso(map))
		map->path = VDSO_NAME;
	if (!map->inode)
		return;

	struct file_identity identity = { .inode = map->inode,
					  .major = map->major,
					  .minor = map->minor };
	LOCK(&ids->lock);

	if (!map__find(&ids->by_file, identity)) {
		AUTO(elf_file) *file = mapped__open(map);

		*map__at(&ids->by_file, identity) = file ? file->build_id : (struct build_id){ 0 };
	}
	map->build_id = *map__find(&ids->by_file, identity);
}

void map_ids__exit(struct map_ids *ids)
{
	map__free(&ids->by_file);
}
