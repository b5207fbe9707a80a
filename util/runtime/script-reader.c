#include "util/runtime/script-reader.h"

#include "util/runtime/readings.h"
#include "util/runtime/script-walk.h"
#include "util/task/memory-cache.h"

enum {
	MOST_REMEMBERED = 1 << 18
};

struct script_reader {
	struct script_walk walk;
	const struct event *event;
	const struct sample *sample;
	struct strbuf *out;
	MAP(u64, u64) notes;
	MAP(s32, u64) thread_states; /* by tid */
	struct memory_cache memory;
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

static bool script_walk__read(struct script_walk *walk, u64 address, void *buffer, u32 size)
{
	return memory_cache__read(&((struct script_reader *)walk)->memory, address, buffer, size);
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
	memory_cache__refresh(&reader->memory, sample->tid);
	walk->layout = *layout;
	walk->registers = *registers;
	walk->tid = (u32)sample->tid;
	walk->most_frames = most_frames;
	walk->thread_state = *thread_state;
	script_walk__run(walk, reader);
	*thread_state = walk->thread_state;
	return walk->nr_frames || walk->frames_header.value == FRAMES_NEED_REGISTERS;
}

size_t script_reader__size_read(const struct script_reader *reader)
{
	return reader->memory.nr_lines_used * MEMORY_LINE_SIZE;
}
