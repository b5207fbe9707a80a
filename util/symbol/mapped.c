#include "util/symbol/mapped.h"

#include "util/base/file.h"
#include "util/symbol/zip.h"

/* The device is not compared: overlay filesystems report one in maps and another to stat(). */
static struct elf_file *try_path(const struct map_record *map, char *path)
{
	AUTO(elf_file) *file = elf_file__open(path, ELF_COPIED);

	free(path);
	if (!file)
		return NULL;
	if (map->build_id.size ? build_id__equal(&file->build_id, &map->build_id)
			       : file->inode == map->inode)
		return TAKE(file);
	return NULL;
}

/* Without root, a memfd or a deleted library can only be had through a descriptor. */
static struct elf_file *try_descriptors(const struct map_record *map)
{
	SCOPED(strlist) fds = { 0 };
	struct elf_file *file = NULL;

	file__list(&fds, "/proc/%d/fd", map->tid);
	for (size_t i = 0; !file && i < fds.count; i++) {
		AUTO_FREE char *path = format_new("/proc/%d/fd/%s", map->tid, fds.data[i]);
		char target[PATH_MAX];
		ssize_t length = readlink(path, target, sizeof(target));

		if (length > 0 &&
		    strncmp(target, map->path, MIN((size_t)length, strlen(map->path))) == 0)
			file = try_path(map, TAKE(path));
	}
	return file;
}

struct elf_file *mapped__open(const struct map_record *map)
{
	return try_path(map, format_new("/proc/%d/root%s", map->tid, map->path)) ?:
	       try_path(map, format_new("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, map->tid, map->start, map->start + map->length)) ?:
	       try_path(map, format_new("/proc/%d/exe", map->tid)) ?:
	       try_path(map, xstrdup(map->path)) ?: try_descriptors(map);
}

char *mapped__look_into_zip(struct map_record *map, const char *root)
{
	AUTO_FREE char *zip = format_new("%s%s", root, map->path);
	AUTO_FD fd = file__open_regular(zip);
	struct zip_member member;
	AUTO_FREE char *name = fd < 0 ? NULL : zip__member_at(fd, map->file_offset, &member);

	if (!name)
		return NULL;

	char *path = format_new("%s" ZIP_SEPARATOR "%s", map->path, name);

	map->path = path;
	map->file_offset -= member.offset;
	return path;
}
