#include "util/data/input.h"

#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/data/stream.h"

#include <sys/stat.h>
#include <zlib.h>

#define GZIP_MAGIC "\x1f\x8b"
#define MOST_UNZIPPED_BYTES (UINT64_C(64) << 30)

void input__exit(struct input *input)
{
	fd__close(&input->fd);
	error__delete(TAKE(input->damage));
	strlist__exit(&input->parts);
}

static size_t read_fully(int fd, void *buffer, size_t size)
{
	size_t done = 0;

	for (ssize_t got; done < size; done += (size_t)got) {
		got = TEMP_FAILURE_RETRY(read(fd, (u8 *)buffer + done, size - done));
		if (got <= 0)
			break;
	}
	return done;
}

static struct error *not_a_recording(void)
{
	return error__remedy(error__new("this is not a perf.data recording"),
			     "Name a file that `prof record` or `perf record` wrote.");
}

static struct error *truncated(const char *what)
{
	return error__remedy(error__new("the file is truncated: it ends within its %s", what),
			     "Copy it again, or record again.");
}

/*
 * Replaces the input by a temporary file holding `start` and the rest of it, unzipped if need be.
 * The file layout needs seeking, which neither a pipe nor gzip offers.
 */
static struct error *spool(struct input *input, const void *start, size_t size, bool unzip)
{
	const char *folder = choose_tmpdir();
	AUTO_FREE char *path = format_new("%sprof-XXXXXX", folder);
	AUTO_FD copy = mkostemp(path, O_CLOEXEC);
	AUTO_FREE u8 *buffer = xmalloc(MIB);
	gzFile zipped = unzip ? gzdopen(TAKE_FD(input->fd), "rb") : NULL;
	bool written = copy >= 0 && unlink(path) == 0 && file__write_all(copy, start, size);
	ssize_t got;

	input->file_size = size;
	while (written && input->file_size <= MOST_UNZIPPED_BYTES &&
	       (got = zipped ? gzread(zipped, buffer, MIB) : read(input->fd, buffer, MIB)) > 0) {
		written = file__write_all(copy, buffer, (size_t)got);
		input->file_size += (u64)got;
		/* The first bytes are enough to reject a file that is not a recording. */
		if (input->file_size == MIB && unzip && memcmp(buffer, FILE_MAGIC, MAGIC_SIZE) != 0)
			break;
	}

	int write_errno = errno;

	if (zipped && gzclose(zipped) != Z_OK)
		input->damage = error__new("the gzip data is damaged or truncated");
	if (!written)
		return error__remedy(error__system(write_errno, "cannot make a copy in %s", folder),
				     "Set TMPDIR to a folder with more room.");
	if (input->file_size > MOST_UNZIPPED_BYTES)
		return error__remedy(error__new("a piped or gzipped file may hold at most 64 GiB"),
				     "Save it unpacked, and name that file.");
	fd__close(&input->fd);
	input->fd = TAKE_FD(copy);
	lseek(input->fd, 0, SEEK_SET);
	return NULL;
}

static bool read_section(const struct input *input, struct section section, struct strbuf *bytes)
{
	bytes->count = 0;
	return section.offset <= input->file_size &&
	       section.size <= input->file_size - section.offset &&
	       lseek(input->fd, (off_t)section.offset, SEEK_SET) >= 0 &&
	       read_fully(input->fd, vector__extend(bytes, section.size), section.size) ==
		       section.size;
}

static struct error *read_events(const struct input *input, const struct file_header *file,
				 struct event_table *events)
{
	SCOPED(strbuf) table = { 0 }, ids = { 0 };
	u64 id_bytes = 0;

	if (file->attr_entry_size < PERF_ATTR_SIZE_VER0 + sizeof(struct section) ||
	    file->attrs.size < file->attr_entry_size)
		return error__new("the header is damaged: it describes no events");
	if (!read_section(input, file->attrs, &table))
		return truncated("list of events");

	struct cursor entries = cursor__over(table.data, table.count);

	while (cursor__left(&entries) >= file->attr_entry_size) {
		struct section id_section;
		struct perf_event_attr attr =
			attr__decode(&entries, file->attr_entry_size - sizeof(id_section));
		struct event *event;

		cursor__copy(&entries, &id_section, sizeof(id_section));
		TRY(event_table__add(events, &attr, &event));
		if (!read_section(input, id_section, &ids) ||
		    (id_bytes += ids.count) > input->file_size)
			return truncated("list of events");
		for (size_t at = 0; at + sizeof(u64) <= ids.count; at += sizeof(u64))
			event_table__add_id(events, event, load_u64(ids.data + at));
	}
	return NULL;
}

/* Reads the features in `set`, whose table of sections lies at `offset`. */
static struct error *read_features(const struct input *input, const struct feature_set *set,
				   u64 offset, struct header *header)
{
	SCOPED(strbuf) bytes = { 0 };
	struct error *damage = NULL;

	for (unsigned int feature = 0; feature < NR_FEATURE_BITS; feature++) {
		struct section section = { .offset = offset, .size = sizeof(section) };

		if (!feature_set__has(set, feature))
			continue;
		offset += sizeof(section);
		if (!read_section(input, section, &bytes))
			return error__first(damage, truncated("table of features"));
		memcpy(&section, bytes.data, sizeof(section));
		if (!read_section(input, section, &bytes))
			return error__first(damage, truncated("features"));
		if (!header__decode_feature(header, feature,
					    cursor__over(bytes.data, bytes.count)) &&
		    !damage)
			damage = error__new("feature %u at offset %#" PRIx64 " is damaged", feature,
					    section.offset);
	}
	return damage;
}

/* prof puts a first copy of the features before the records, in case it never gets to the end. */
static void read_preamble(const struct input *input, const struct file_header *file,
			  struct header *header)
{
	struct feature_set set;
	struct section section = { .offset = file->attrs.offset + file->attrs.size,
				   .size = MAGIC_SIZE + sizeof(set) };
	SCOPED(strbuf) bytes = { 0 };

	if (!read_section(input, section, &bytes) ||
	    memcmp(bytes.data, PREAMBLE_MAGIC, MAGIC_SIZE) != 0)
		return;
	memcpy(&set, bytes.data + MAGIC_SIZE, sizeof(set));
	error__delete(read_features(input, &set, section.offset + section.size, header));
}

static struct error *read_file_layout(struct input *input, struct header *header)
{
	struct file_header file = { 0 };

	lseek(input->fd, 0, SEEK_SET);
	if (read_fully(input->fd, &file, sizeof(file)) < sizeof(file))
		return truncated("header");
	if (file.size != sizeof(file))
		return error__new("the header is damaged: it claims to have %" PRIu64 " bytes",
				  file.size);
	TRY(read_events(input, &file, &header->events));

	input->data = file.data;
	input->is_unfinished = file.data.size == 0 && !input->parts.count;
	if (file.data.offset < sizeof(file))
		return error__new("the header is damaged: it puts the records within itself");
	if (file.data.offset > input->file_size)
		return truncated("header");
	if (input->is_unfinished || file.data.size > input->file_size - file.data.offset)
		read_preamble(input, &file, header);
	else
		input->damage = error__first(
			input->damage, read_features(input, &file.features,
						     file.data.offset + file.data.size, header));
	if (input->is_unfinished)
		input->data.size = UNTIL_END_OF_FILE;
	lseek(input->fd, (off_t)file.data.offset, SEEK_SET);
	return NULL;
}

static struct error *read_layout(struct input *input, struct header *header)
{
	char start[PIPE_HEADER_SIZE] = { 0 };
	size_t size = read_fully(input->fd, start, sizeof(start));
	bool is_zipped = memcmp(start, GZIP_MAGIC, strlen(GZIP_MAGIC)) == 0;

	if (!size)
		return error__remedy(error__new("the file is empty"), "Record again.");
	if (memcmp(start, FILE_MAGIC_SWAPPED, MAGIC_SIZE) == 0)
		return error__remedy(
			error__new("recordings of the other byte order are not supported"),
			"Read it with perf, or on the machine that made it.");
	if (memcmp(start, FILE_MAGIC_V1, MAGIC_SIZE) == 0)
		return error__remedy(
			error__new("the format of perf before Linux 3.3 is not supported"),
			"Convert it with `perf inject`.");
	if (!is_zipped && memcmp(start, FILE_MAGIC, MIN(size, MAGIC_SIZE)) != 0)
		return not_a_recording();
	if (size < sizeof(start))
		return truncated("header");

	if (!is_zipped && load_u64(start + MAGIC_SIZE) == PIPE_HEADER_SIZE) {
		input->is_pipe_format = true;
		input->data =
			(struct section){ .offset = PIPE_HEADER_SIZE, .size = UNTIL_END_OF_FILE };
		return NULL;
	}
	if (!input->file_size)
		TRY(spool(input, start, size, false));
	return is_zipped ? NULL : read_file_layout(input, header);
}

static struct error *open_folder(struct input *input, const char *path)
{
	SCOPED(strlist) names = { 0 };
	AUTO_FREE char *main_path = format_new("%s/data", path);
	int main_file = file__open_regular(main_path);

	if (main_file < 0)
		return error__remedy(
			error__new("this is a folder, and not one that holds a recording"),
			"Name a perf.data file.");
	close(input->fd);
	input->fd = main_file;
	file__list(&names, "%s", path);
	vector__for_each(name, &names)
		if (text__after(*name, "data."))
			vector__push(&input->parts, format_new("%s/%s", path, *name));
	return NULL;
}

/* A recording names files for prof to open, so a stranger's is not read by accident. */
static struct error *check_owner(uid_t owner)
{
	const char *invoker = getenv("SUDO_UID");

	if (owner == 0 || owner == geteuid() || (invoker && owner == strtoul(invoker, NULL, 10)))
		return NULL;
	return error__remedy(error__new("the file belongs to user %u, not to you or root", owner),
			     "Add -f to read it anyway.");
}

static struct error *open_file(struct input *input, const char *path, bool force)
{
	bool is_stdin = text__equal(path, "-");
	struct stat status;

	input->fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	if (input->fd < 0 || fstat(input->fd, &status) != 0) {
		struct error *error = error__system(errno, "cannot open it");

		return error->errnum == ENOENT
			       ? error__remedy(
					 error,
					 "Run `prof record` first, or name a recording with -i.")
			       : error;
	}
	if (S_ISDIR(status.st_mode)) {
		TRY(open_folder(input, path));
		fstat(input->fd, &status);
	}
	if (!force && !is_stdin && S_ISREG(status.st_mode))
		TRY(check_owner(status.st_uid));
	input->file_size = S_ISREG(status.st_mode) ? (u64)status.st_size : 0;
	input->mode = S_ISREG(status.st_mode) ? status.st_mode & 0666 : 0600;
	input->owner = status.st_uid;
	input->modified_ns = S_ISREG(status.st_mode) ? timespec__ns(status.st_mtim) : 0;
	input->created_ns = S_ISREG(status.st_mode) ? file__created_ns(input->fd) : 0;
	return NULL;
}

struct error *input__open(struct input *input, const char *path, bool force, struct header *header)
{
	*input = (struct input){ .fd = -1 };
	file__guard_mappings();
	TRY(open_file(input, path, force));
	TRY(read_layout(input, header));
	if (input->data.offset)
		return NULL;

	/* No magic number matched, so it must be gzipped. */
	lseek(input->fd, 0, SEEK_SET);
	TRY(spool(input, NULL, 0, true));
	TRY(read_layout(input, header));
	return input->data.offset ? NULL : not_a_recording();
}
