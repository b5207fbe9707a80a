#include "util/symbol/elf.h"

#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/base/map.h"
#include "util/symbol/zip.h"

#include <pthread.h>
#include <sys/stat.h>

#define LARGEST_CHUNK (256 * MIB)
#define LARGE_FILE (2 * MIB)
#define CODE_BLOCK (4 * KIB)

struct chunk_key {
	u64 offset, size;
};

struct elf_chunks {
	MAP(struct chunk_key, u8 *) copies;
};

static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

static struct elf_file *create(const char *path)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct elf_file *file = NEW(struct elf_file);

	pthread_once(&once, start_libelf);
	file->path = xstrdup(path);
	file->fd = -1;
	file->chunks = NEW(struct elf_chunks);
	return file;
}

/* libelf remembers chunks in a list, which it walks for each new one. */
static struct cursor chunk(const struct elf_file *file, u64 offset, u64 size)
{
	if (file->fd < 0) {
		size_t file_size = 0;
		const char *bytes = elf_rawfile(file->elf, &file_size);
		struct cursor all = cursor__over(bytes, file_size);

		cursor__bytes(&all, offset);
		return cursor__split(&all, size);
	}

	u8 **copy = map__at(&file->chunks->copies, { .offset = offset, .size = size });

	if (!*copy && size <= LARGEST_CHUNK) {
		AUTO_FREE u8 *bytes = xmalloc(size);

		if (pread(file->fd, bytes, size, (off_t)offset) == (ssize_t)size)
			*copy = TAKE(bytes);
	}
	return cursor__over(*copy, *copy ? size : 0);
}

static void look_for_build_id(struct elf_file *file, struct cursor notes)
{
	if (!file->build_id.size)
		file->build_id = build_id__from_notes(notes.at, cursor__left(&notes));
}

static bool read_headers(struct elf_file *file)
{
	GElf_Phdr segment;

	if (!file->elf || elf_kind(file->elf) != ELF_K_ELF ||
	    !gelf_getehdr(file->elf, &file->header))
		return false;
	file->arch = arch__by_elf_machine(file->header.e_machine);
	look_for_build_id(file, elf_file__section_bytes(file, ".note.gnu.build-id"));
	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type == PT_NOTE && !file->build_id.size)
			look_for_build_id(file, chunk(file, segment.p_offset, segment.p_filesz));
		if (segment.p_type != PT_LOAD)
			continue;
		vector__push(&file->segments, { .start = segment.p_offset,
						.end = segment.p_offset + segment.p_filesz,
						.address = segment.p_vaddr,
						.executable = segment.p_flags & PF_X,
						.writable = segment.p_flags & PF_W });
		file->image_end = MAX(file->image_end, segment.p_vaddr + segment.p_memsz);
	}
	return true;
}

static struct elf_file *open_in_zip(const char *path)
{
	const char *separator = strstr(path, ZIP_SEPARATOR);
	AUTO_FREE char *zip = separator ? xstrndup(path, (size_t)(separator - path)) : NULL;
	AUTO_FD fd = zip ? file__open_regular(zip) : -1;
	struct zip_member member;
	struct stat status;

	if (fd < 0 || fstat(fd, &status) != 0 ||
	    !zip__find_member(fd, separator + strlen(ZIP_SEPARATOR), &member) ||
	    member.offset + member.size > (u64)status.st_size)
		return NULL;

	AUTO_FREE void *image = xmalloc(member.size);

	if (pread(fd, image, member.size, (off_t)member.offset) != (ssize_t)member.size)
		return NULL;

	struct elf_file *file = elf_file__from_memory(TAKE(image), member.size, path);

	if (file) {
		file->modified = status.st_mtim;
		file->inode = status.st_ino;
	}
	return file;
}

struct elf_file *elf_file__open(const char *path, enum elf_access access)
{
	AUTO(elf_file) *file = create(path);
	struct stat status;

	file->fd = file__open_regular(path);
	if (file->fd < 0)
		return open_in_zip(path);
	if (fstat(file->fd, &status) != 0)
		return NULL;
	file->modified = status.st_mtim;
	file->inode = status.st_ino;
	file->elf = elf_begin(file->fd, access == ELF_MAPPED ? ELF_C_READ_MMAP : ELF_C_READ, NULL);

	/*
	 * A recording can name more files than may be open. One that is not mapped is read whole.
	 */
	bool keeps_open = access == ELF_COPIED &&
			  file__may_keep_open(file->fd, (size_t)status.st_size > LARGE_FILE);

	if (!keeps_open && elf_kind(file->elf) == ELF_K_ELF &&
	    elf_cntl(file->elf, ELF_C_FDREAD) == 0)
		fd__close(&file->fd);
	return read_headers(file) ? TAKE(file) : NULL;
}

struct elf_file *elf_file__from_memory(void *image, size_t size, const char *name)
{
	AUTO(elf_file) *file = create(name);

	file->image = image;
	file->elf = elf_memory(image, size);
	return read_headers(file) ? TAKE(file) : NULL;
}

void elf_file__delete(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	fd__close(&file->fd);
	vector__for_each(copy, &file->chunks->copies)
		free(copy->value);
	map__free(&file->chunks->copies);
	free(file->chunks);
	vector__free(&file->segments);
	free(file->image);
	free(file->path);
	free(file);
}

bool elf_file__has_changed(const struct elf_file *file)
{
	struct stat status;

	if (file->fd < 0 || fstat(file->fd, &status) != 0 ||
	    timespec__ns(status.st_mtim) == timespec__ns(file->modified))
		return false;

	AUTO_FREE char *path = format_new("/proc/self/fd/%d", file->fd);
	AUTO(elf_file) *now = elf_file__open(path, ELF_COPIED);

	return !now || !now->build_id.size || !build_id__equal(&now->build_id, &file->build_id);
}

bool elf_file__next_section(const struct elf_file *file, struct elf_section *section)
{
	size_t names;

	section->handle = elf_nextscn(file->elf, section->handle);
	if (!section->handle || !gelf_getshdr(section->handle, &section->header) ||
	    elf_getshdrstrndx(file->elf, &names) != 0)
		return false;
	section->name = elf_strptr(file->elf, names, section->header.sh_name) ?: "";
	return true;
}

bool elf_file__find_section(const struct elf_file *file, const char *name,
			    struct elf_section *section)
{
	for (*section = (struct elf_section){ 0 }; elf_file__next_section(file, section);)
		if (section->header.sh_type != SHT_NOBITS && text__equal(section->name, name))
			return true;
	return false;
}

bool elf_file__has_section(const struct elf_file *file, const char *name)
{
	struct elf_section section;

	return file && elf_file__find_section(file, name, &section);
}

struct cursor elf_section__bytes(const struct elf_section *section)
{
	const Elf_Data *data = elf_rawdata(section->handle, NULL);

	return data && data->d_buf ? cursor__over(data->d_buf, data->d_size)
				   : cursor__over(NULL, 0);
}

struct cursor elf_file__section_bytes(const struct elf_file *file, const char *name)
{
	struct elf_section section;

	return elf_file__find_section(file, name, &section) ? elf_section__bytes(&section)
							    : cursor__over(NULL, 0);
}

/* Each address is translated by itself: lld and mold shift every segment differently. */
bool elf_file__address_of(const struct elf_file *file, u64 file_offset, u64 *address)
{
	vector__for_each(segment, &file->segments) {
		if (file_offset >= segment->start && file_offset < segment->end) {
			*address = file_offset - segment->start + segment->address;
			return true;
		}
	}
	return false;
}

bool elf_file__offset_of(const struct elf_file *file, u64 address, u64 *file_offset)
{
	vector__for_each(segment, &file->segments) {
		if (address - segment->address < segment->end - segment->start) {
			*file_offset = address - segment->address + segment->start;
			return true;
		}
	}
	return false;
}

struct cursor elf_file__bytes_at(const struct elf_file *file, u64 address, u64 size)
{
	vector__for_each(segment, &file->segments) {
		u64 into = address - segment->address, length = segment->end - segment->start;

		if (into < length)
			return chunk(file, segment->start + into, MIN(size, length - into));
	}
	return cursor__over(NULL, 0);
}

/* Reads in aligned blocks, since the file keeps a copy of each distinct read. */
static struct cursor code_at(const struct elf_file *file, u64 address)
{
	vector__for_each(segment, &file->segments) {
		u64 into = address - segment->address;

		if (!segment->executable || into >= segment->end - segment->start)
			continue;

		struct cursor block = elf_file__bytes_at(file, address - into % CODE_BLOCK,
							 CODE_BLOCK + LONGEST_INSTRUCTION);

		cursor__bytes(&block, into % CODE_BLOCK);
		return block;
	}
	return cursor__over(NULL, 0);
}

struct effects elf_file__instruction_at(const struct elf_file *file, u64 address)
{
	struct cursor code = code_at(file, address);
	struct effects effects;

	if (file->arch->decode_effects(code.at, cursor__left(&code), address, &effects))
		return effects;
	return (struct effects){ .control = CONTROL_TRAP,
				 .length = file->arch->instruction_alignment };
}
