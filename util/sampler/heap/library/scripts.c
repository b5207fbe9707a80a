/* Reads the calling thread's script frames, by the layout that prof has put into the channel. */
#include "util/sampler/heap/library/library.h"

#include "util/runtime/script-walk.h"
#include "util/task/memory-cache.h"

/* prof knows each process's functions apart, so a forked child describes them again. */
struct scripts {
	struct script_walk walk;
	u32 layout_version;
	struct {
		u64 key, value;
	} notes[1 << 13];
	struct memory_cache memory;
};

static struct scripts *scripts;
/* A forked child goes on with its parent's until it has its own. */
static struct script_layout layout;
static THREAD_LOCAL u64 thread_state;

bool scripts__init(void)
{
	return (scripts = memory__map_for_process(sizeof(*scripts)));
}

static bool script_walk__read(struct script_walk *walk, u64 address, void *buffer, u32 size)
{
	return memory_cache__read(&scripts->memory, address, buffer, size);
}

static bool script_walk__emit(void *output, const struct reading *reading, u32 size)
{
	return turn__send(output, HEAP_MESSAGE_READING,
			  &(struct iovec){ .iov_base = (void *)reading, .iov_len = size }, 1);
}

static typeof(scripts->notes[0]) *note_of(u64 key)
{
	return &scripts->notes[script_walk__mix(0, key) % COUNT_OF(scripts->notes)];
}

static u64 script_walk__recall(struct script_walk *walk, u64 key)
{
	return note_of(key)->key == key ? note_of(key)->value : 0;
}

static void script_walk__remember(struct script_walk *walk, u64 key, u64 value)
{
	note_of(key)->key = key;
	note_of(key)->value = value;
}

static void update_layout(const struct heap_channel *channel)
{
	u32 version = channel->layout_version;

	if (version == scripts->layout_version || version % 2)
		return;

	struct script_layout offered = channel->layout;

	atomic_thread_fence(memory_order_acquire);
	if (channel->layout_version != version)
		return;
	layout = offered;
	scripts->layout_version = version;
}

void scripts__send(struct turn *turn, const u64 registers[NR_HEAP_REGISTERS])
{
	struct script_walk *walk = &scripts->walk;

	update_layout(turn->channel);
	if (!layout.serial)
		return;
	memory_cache__refresh(&scripts->memory, turn->message.tid);
	walk->layout = layout;
	walk->registers = (struct script_registers){ .pc = registers[HEAP_PC],
						     .sp = registers[HEAP_SP],
						     .fp = registers[HEAP_FP],
						     .thread_pointer = (u64)pthread_self() };
	walk->tid = (u32)turn->message.tid;
	walk->most_frames = MOST_SCRIPT_FRAMES;
	walk->thread_state = thread_state;
	script_walk__run(walk, turn);
	thread_state = walk->thread_state;
}
