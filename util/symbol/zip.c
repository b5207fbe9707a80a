#include "util/symbol/zip.h"

#include "util/base/cursor.h"

#include <sys/stat.h>

#define END_SIGNATURE "PK\5\6"
#define ENTRY_SIGNATURE "PK\1\2"
#define HEADER_SIGNATURE "PK\3\4"
#define LARGEST_DIRECTORY (64 * MIB)

enum {
	SIGNATURE_SIZE = 4,
	METHOD_STORED = 0
};

/* The three kinds of record, without the names and comments that follow them. */
struct end_record {
	char signature[SIGNATURE_SIZE];
	u16 disk, directory_disk, nr_entries_on_disk, nr_entries;
	u32 directory_size, directory_offset;
	u16 comment_length;
} PACKED;

struct directory_entry {
	char signature[SIGNATURE_SIZE];
	u16 made_by, version, flags, method;
	u32 modified, checksum, packed_size, size;
	u16 name_length, extra_length, comment_length, disk, internal_attributes;
	u32 external_attributes, header_offset;
} PACKED;

struct member_header {
	char signature[SIGNATURE_SIZE];
	u16 version, flags, method;
	u32 modified, checksum, packed_size, size;
	u16 name_length, extra_length;
} PACKED;

struct directory {
	int fd;
	struct strbuf bytes;
	struct cursor rest;
	u64 base; /* the size of what comes before the archive, such as a launcher */
};

static void directory__exit(struct directory *directory)
{
	strbuf__exit(&directory->bytes);
}

static bool read_part(struct directory *directory, u64 offset, size_t size)
{
	directory->bytes.count = 0;
	return size && pread(directory->fd, vector__extend(&directory->bytes, size), size,
			     (off_t)offset) == (ssize_t)size;
}

/* The end record is the last thing in the file but for its comment. Returns where it lies, or 0. */
static u64 find_end(struct directory *directory, struct end_record *end)
{
	struct stat status;

	if (fstat(directory->fd, &status) != 0)
		return 0;

	u64 file_size = (u64)status.st_size, tail = MIN(file_size, sizeof(*end) + UINT16_MAX);

	if (!read_part(directory, file_size - tail, tail))
		return 0;
	for (u64 from_end = sizeof(*end); from_end <= tail; from_end++) {
		memcpy(end, directory->bytes.data + tail - from_end, sizeof(*end));
		if (memcmp(end->signature, END_SIGNATURE, SIGNATURE_SIZE) == 0 &&
		    sizeof(*end) + end->comment_length == from_end)
			return file_size - from_end;
	}
	return 0;
}

/* It is left empty if the file is no zip. */
static void directory__read(struct directory *directory)
{
	struct end_record end = { 0 };
	u64 end_offset = find_end(directory, &end);

	directory->rest = cursor__over(NULL, 0);
	if ((u64)end.directory_offset + end.directory_size > end_offset ||
	    end.directory_size > LARGEST_DIRECTORY ||
	    !read_part(directory, end_offset - end.directory_size, end.directory_size))
		return;
	directory->base = end_offset - end.directory_size - end.directory_offset;
	directory->rest = cursor__over(directory->bytes.data, directory->bytes.count);
}

/* Returns the entry's name, which has no NUL, or NULL after the last. */
static const char *directory__next(struct directory *directory, struct directory_entry *entry)
{
	struct cursor *rest = &directory->rest;

	cursor__copy(rest, entry, sizeof(*entry));

	const char *name = cursor__bytes(rest, entry->name_length);

	cursor__bytes(rest, (u64)entry->extra_length + entry->comment_length);
	return !rest->overrun && memcmp(entry->signature, ENTRY_SIGNATURE, SIGNATURE_SIZE) == 0
		       ? name
		       : NULL;
}

/* Only the member's own header has the padding that aligns it to a page. */
static bool locate(const struct directory *directory, const struct directory_entry *entry,
		   struct zip_member *member)
{
	u64 offset = directory->base + entry->header_offset;
	struct member_header header;

	if (entry->method != METHOD_STORED ||
	    pread(directory->fd, &header, sizeof(header), (off_t)offset) != sizeof(header) ||
	    memcmp(header.signature, HEADER_SIGNATURE, SIGNATURE_SIZE) != 0)
		return false;
	*member = (struct zip_member){
		.offset = offset + sizeof(header) + header.name_length + header.extra_length,
		.size = entry->size,
	};
	return true;
}

char *zip__member_at(int fd, u64 offset, struct zip_member *member)
{
	SCOPED(directory) directory = { .fd = fd };
	struct directory_entry entry, nearest = { 0 };
	const char *nearest_name = NULL;

	directory__read(&directory);
	for (const char *name; (name = directory__next(&directory, &entry));) {
		if (directory.base + entry.header_offset < offset &&
		    entry.header_offset >= nearest.header_offset) {
			nearest = entry;
			nearest_name = name;
		}
	}
	if (!nearest_name || !locate(&directory, &nearest, member) ||
	    offset - member->offset >= member->size)
		return NULL;
	return xstrndup(nearest_name, nearest.name_length);
}

bool zip__find_member(int fd, const char *wanted, struct zip_member *member)
{
	SCOPED(directory) directory = { .fd = fd };
	struct directory_entry entry;

	directory__read(&directory);
	for (const char *name; (name = directory__next(&directory, &entry));)
		if (entry.name_length == strlen(wanted) &&
		    memcmp(name, wanted, entry.name_length) == 0)
			return locate(&directory, &entry, member);
	return false;
}
