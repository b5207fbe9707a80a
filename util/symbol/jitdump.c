#include "util/symbol/jitdump.h"

#include "util/base/cursor.h"
#include "util/base/text.h"

#include <sys/stat.h>

#define MAGIC 0x4a695444
#define LARGEST_RECORD (256 * MIB)
#define TIMES_ARE_CYCLES BIT(0)

enum {
	CODE_LOAD,
	CODE_MOVE,
	DEBUG_INFO
};

struct file_header {
	u32 magic, version, size, machine, padding, pid;
	u64 time, flags;
};

struct record_header {
	u32 type, size;
	u64 time_ns;
};

static void read_lines(struct jitdump *dump, struct cursor *body, struct jit_code *code)
{
	const char *file = NULL;

	cursor__u64(body); /* the code's address */
	dump->lines.count = 0;
	for (u64 left = cursor__u64(body); left && !body->overrun; left--) {
		u64 start = cursor__u64(body);
		u32 number = (u32)cursor__u64(body); /* a discriminator follows it */
		const char *name = cursor__str(body);

		if (!text__equal(name, "\xff") && !(file && text__equal(name, file)))
			file = arena__strdup(&code->arena, name);
		vector__push(&dump->lines,
			     { .start = start, .line = { .file = file, .number = number } });
	}
	vector__sort_by(&dump->lines, start);
}

static void add_load(struct jitdump *dump, struct jit_load load, struct jit_code *code)
{
	vector__push(&code->loads, load);
	*map__at(&dump->load_at, load.start) = (u32)code->loads.count;
}

static void read_load(struct jitdump *dump, struct cursor *body, u64 time_ns, struct jit_code *code)
{
	struct jit_load load = { .since_ns = time_ns };

	cursor__bytes(body, 2 * sizeof(u32) + sizeof(u64)); /* pid, tid, and the mapped address */
	load.start = cursor__u64(body);

	u64 size = cursor__u64(body);

	cursor__u64(body); /* its number */

	const char *name = cursor__str(body);
	const void *bytes = cursor__bytes(body, size);

	if (!bytes || load.start + size <= load.start)
		return;
	load.end = load.start + size;
	load.name = arena__strdup(&code->arena, name);
	load.code = arena__copy(&code->arena, bytes, size);
	load.lines.data = arena__copy(&code->arena, dump->lines.data,
				      dump->lines.count * sizeof(struct jit_line));
	load.lines.count = dump->lines.count;
	dump->lines.count = 0;
	if (dump->mend_lines)
		dump->mend_lines(&load, &code->arena);
	add_load(dump, load, code);
}

static void read_move(struct jitdump *dump, struct cursor *body, u64 time_ns, struct jit_code *code)
{
	cursor__bytes(body, 2 * sizeof(u32) + sizeof(u64));

	u64 from = cursor__u64(body), to = cursor__u64(body);
	const u32 *known = map__find(&dump->load_at, from);

	if (!known || body->overrun)
		return;

	const struct jit_load *old = jit_code__load(code, *known);
	u64 end = to + (old->end - from);

	if (end > to)
		add_load(dump,
			 (struct jit_load){ .start = to,
					    .end = end,
					    .since_ns = time_ns,
					    .name = old->name,
					    .code = old->code },
			 code);
}

/* Reads all of `size` bytes or, if the file does not have them yet, none. */
static bool read_whole(FILE *file, void *buffer, size_t size)
{
	size_t got = fread(buffer, 1, size, file);

	if (got < size)
		fseek(file, -(long)got, SEEK_CUR);
	return got == size;
}

static bool read_header(struct jitdump *dump, FILE *file)
{
	struct file_header header;

	if (!read_whole(file, &header, sizeof(header)))
		return false;
	dump->has_read_header = true;
	dump->has_times = !(header.flags & TIMES_ARE_CYCLES);
	dump->is_damaged = header.magic != MAGIC || header.size < sizeof(header) ||
			   fseek(file, header.size, SEEK_SET) != 0;
	return true;
}

void jitdump__read(struct jitdump *dump, FILE *file, struct jit_code *code)
{
	SCOPED(strbuf) bytes = { 0 };
	struct record_header header;
	struct stat status;

	clearerr(file);
	if (fstat(fileno(file), &status) != 0 ||
	    (!dump->has_read_header && !read_header(dump, file)))
		return;
	while (!dump->is_damaged && read_whole(file, &header, sizeof(header))) {
		size_t size = header.size - sizeof(header);

		dump->is_damaged = size > LARGEST_RECORD;
		if (dump->is_damaged || size > (size_t)status.st_size ||
		    !read_whole(file, vector__spare(&bytes, size), size)) {
			fseek(file, -(long)sizeof(header), SEEK_CUR);
			return;
		}

		struct cursor body = cursor__over(bytes.data, size);
		u64 time_ns = dump->has_times ? header.time_ns : 0;

		if (header.type == CODE_LOAD)
			read_load(dump, &body, time_ns, code);
		else if (header.type == CODE_MOVE)
			read_move(dump, &body, time_ns, code);
		else if (header.type == DEBUG_INFO)
			read_lines(dump, &body, code);
	}
}

void jitdump__exit(struct jitdump *dump)
{
	vector__free(&dump->lines);
	map__free(&dump->load_at);
}
