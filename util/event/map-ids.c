#include "util/event/map-ids.h"

#include "util/symbol/mapped.h"

#include <sys/mman.h>

void map_ids__identify(struct map_ids *ids, struct map_record *map)
{
	if (!(map->protection & PROT_EXEC) || !map->inode)
		return;

	struct file_identity identity = { map->inode, map->major, map->minor };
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
