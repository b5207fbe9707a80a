#include "util/runtime/script-reader.h"

#include "util/runtime/readings.h"
#include "util/runtime/script-walk.h"
#include "util/task/thread-memory.h"

#include <sys/uio.h>

/*
 * Each read is a system call, so memory is fetched in lines, which one walk shares. The lines that
 * the last walk used are likely to be needed again, and are fetched in one call.
 */
enum {
	LINE_SIZE = 1024,
	NR_LINES = 512,
	NR_WAYS = 4,
	MOST_REMEMBERED = 1 << 18,
};

struct script_reader {
	struct script_walk walk;
	const struct event *event;
	const struct sample *sample;
	struct strbuf *out;
	MAP(u64, u64) notes;
	MAP(s32, u64) thread_states; /* by tid */
	u64 line_numbers[NR_LINES];
	bool is_used[NR_LINES];
	size_t nr_lines_used;
	u8 lines[NR_LINES][LINE_SIZE];
};

struct script_reader *script_reader__new(const struct event *event)
{
	struct script_reader *reader = NEW(struct script_reader);

	reader->event = event;
	return reader;
}

void script_reader__forget(struct script_reader *reader)
{
	map__free(&reader->notes);
	map__free(&reader->thread_states);
}

void script_reader__delete(struct script_reader *reader)
{
	if (reader)
		script_reader__forget(reader);
	free(reader);
}

/* The slot that holds the line, or else a free one, or else the one to take over. */
static size_t find_slot(const struct script_reader *reader, u64 number)
{
	size_t chosen = number % NR_LINES;

	for (size_t way = NR_WAYS; way--;) {
		size_t slot = (number + way * NR_LINES / NR_WAYS) % NR_LINES;

		if (reader->line_numbers[slot] == number)
			return slot;
		chosen = reader->line_numbers[slot] ? chosen : slot;
	}
	return chosen;
}

/* NULL if it cannot be read. */
static const u8 *get_line(struct script_reader *reader, u64 number)
{
	size_t slot = find_slot(reader, number);

	if (!number)
		return NULL;
	if (reader->line_numbers[slot] != number) {
		reader->line_numbers[slot] = 0;
		reader->is_used[slot] = false;
		if (thread_memory__read(reader->sample->tid, number * LINE_SIZE,
					reader->lines[slot], LINE_SIZE) != LINE_SIZE)
			return NULL;
		reader->line_numbers[slot] = number;
	}
	reader->nr_lines_used += !reader->is_used[slot];
	reader->is_used[slot] = true;
	return reader->lines[slot];
}

static bool read_memory(struct script_reader *reader, u64 address, u8 *buffer, u32 size)
{
	if (size > LINE_SIZE)
		return thread_memory__read(reader->sample->tid, address, buffer, size) == size;
	for (u64 at = address, part; at - address < size; at += part) {
		const u8 *line = get_line(reader, at / LINE_SIZE);

		if (!line)
			return false;
		part = MIN(size - (at - address), LINE_SIZE - at % LINE_SIZE);
		memcpy(buffer + (at - address), line + at % LINE_SIZE, part);
	}
	return true;
}

static void fetch_likely_lines(struct script_reader *reader)
{
	struct iovec here[NR_LINES], there[NR_LINES];
	u64 *numbers[NR_LINES];
	size_t count = 0, nr_runs = 0;

	for (size_t slot = 0; slot < NR_LINES; slot++) {
		u64 *number = &reader->line_numbers[slot];

		if (!reader->is_used[slot] || !*number) {
			*number = 0;
			continue;
		}
		/* The kernel looks up the pages of each run anew. */
		if (!count || numbers[count - 1] + 1 != number || number[-1] + 1 != *number) {
			here[nr_runs] = (struct iovec){ .iov_base = reader->lines[slot] };
			there[nr_runs++] =
				(struct iovec){ .iov_base = (void *)(*number * LINE_SIZE) };
		}
		there[nr_runs - 1].iov_len = here[nr_runs - 1].iov_len += LINE_SIZE;
		numbers[count++] = number;
	}
	memset(reader->is_used, 0, sizeof(reader->is_used));
	reader->nr_lines_used = 0;

	ssize_t got = process_vm_readv(reader->sample->tid, here, nr_runs, there, nr_runs, 0);

	for (size_t i = got > 0 ? (size_t)got / LINE_SIZE : 0; i < count; i++)
		*numbers[i] = 0;
}

static bool script_walk__read(struct script_walk *walk, u64 address, void *buffer, u32 size)
{
	if (read_memory((struct script_reader *)walk, address, buffer, size))
		return true;
	memset(buffer, 0, size);
	return false;
}

static bool script_walk__emit(void *output, const struct reading *reading, u32 size)
{
	struct script_reader *reader = output;

	reading__encode(reading, reader->event, reader->sample, reader->out);
	return true;
}

static u64 script_walk__recall(struct script_walk *walk, u64 key)
{
	const u64 *value = map__find(&((struct script_reader *)walk)->notes, key);

	return value ? *value : 0;
}

static void script_walk__remember(struct script_walk *walk, u64 key, u64 value)
{
	*map__at(&((struct script_reader *)walk)->notes, key) = value;
}

bool script_reader__read(struct script_reader *reader, const struct script_layout *layout,
			 const struct sample *sample, const struct script_registers *registers,
			 u32 most_frames, struct strbuf *out)
{
	struct script_walk *walk = &reader->walk;

	if (reader->notes.count + reader->thread_states.count > MOST_REMEMBERED)
		script_reader__forget(reader);

	u64 *thread_state = map__at(&reader->thread_states, sample->tid);

	reader->sample = sample;
	reader->out = out;
	fetch_likely_lines(reader);
	walk->layout = *layout;
	walk->registers = *registers;
	walk->tid = (u32)sample->tid;
	walk->most_frames = most_frames;
	walk->thread_state = *thread_state;
	script_walk__start(walk);
	for (u32 steps = 0;
	     steps < MOST_SCRIPT_STEPS && script_walk__step(walk, layout->engine, reader); steps++)
		;
	*thread_state = walk->thread_state;
	return walk->nr_frames || walk->frames_header.value == FRAMES_NEED_REGISTERS;
}

size_t script_reader__size_read(const struct script_reader *reader)
{
	return reader->nr_lines_used * LINE_SIZE;
}
