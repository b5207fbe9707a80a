/*
 * Reads a thread's script frames into readings. It is compiled into a BPF program, into prof
 * itself and into the library for --heap, so it takes small steps, and leaves all input and output
 * to four functions that the including file defines.
 */
#pragma once

#include "util/runtime/reading.h"

enum {
	MOST_SCRIPT_STEPS = 4 * MOST_SCRIPT_FRAMES,
	NR_MET_FUNCTIONS = 64,
};

struct script_walk {
	/* Given. */
	struct script_layout layout;
	struct script_registers registers;
	u32 tid, most_frames;
	u64 thread_state; /* the runtime's own for the thread: 0, or what the last walk found */

	u32 nr_frames;
	u32 phase;
	/* Where the runtime's walk has got to. */
	union {
		u64 at[4];
		struct v8_walk v8;
	};
	/* Functions that this walk has met, by a hash of their addresses, and their ids. */
	u64 met[NR_MET_FUNCTIONS], met_ids[NR_MET_FUNCTIONS];

	struct reading frames_header;
	struct raw_frame frames[FRAMES_PER_READING];
	struct reading other_header;
	u8 other[LARGEST_READING];
};

/* Each returns false on failure. A failed read leaves zeroes. */
static bool script_walk__read(struct script_walk *walk, u64 address, void *buffer, u32 size);
static bool script_walk__emit(void *output, const struct reading *reading, u32 size);
/* Notes from walk to walk, such as the ids that have been described. Any may be forgotten, as 0. */
static u64 script_walk__recall(struct script_walk *walk, u64 key);
static void script_walk__remember(struct script_walk *walk, u64 key, u64 value);

static inline u64 script_walk__word(struct script_walk *walk, u64 address)
{
	u64 word;

	script_walk__read(walk, address, &word, sizeof(word));
	return word;
}

static inline u32 script_walk__u32(struct script_walk *walk, u64 address)
{
	u32 number;

	script_walk__read(walk, address, &number, sizeof(number));
	return number;
}

static inline u64 script_walk__mix(u64 hash, u64 value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 32;
}

/* The id of a function that this walk has met, or 0. */
static inline u64 script_walk__find_met(const struct script_walk *walk, u64 address)
{
	u64 slot = script_walk__mix(0, address) % NR_MET_FUNCTIONS;

	return address && address == walk->met[slot] ? walk->met_ids[slot] : 0;
}

static inline void script_walk__meet(struct script_walk *walk, u64 address, u64 id)
{
	u64 slot = script_walk__mix(0, address) % NR_MET_FUNCTIONS;

	walk->met[slot] = address;
	walk->met_ids[slot] = id;
}

/* These two return whether the walk goes on. A step may add two frames. */
static inline bool script_walk__end(struct script_walk *walk, enum frames_status status)
{
	walk->frames_header.value = status;
	return false;
}

static inline bool script_walk__add(struct script_walk *walk, struct raw_frame frame)
{
	walk->frames[walk->frames_header.size / sizeof(frame) % FRAMES_PER_READING] = frame;
	walk->frames_header.size += sizeof(frame);
	walk->nr_frames += !frame.is_mark;
	return walk->nr_frames < walk->most_frames || script_walk__end(walk, FRAMES_TOO_DEEP);
}

#include "util/runtime/node/walk.h"
#include "util/runtime/python/walk.h"

static inline void script_walk__start(struct script_walk *walk)
{
	walk->frames_header = (struct reading){ .kind = READING_FRAMES, .value = FRAMES_GO_ON };
	walk->other_header = (struct reading){ .kind = READING_FUNCTION };
	walk->nr_frames = walk->phase = 0;
	__builtin_memset(walk->met, 0, sizeof(walk->met));
}

/* Emits a reading and empties it. */
static inline bool script_walk__flush(void *output, struct reading *reading, u32 most)
{
	u64 size = reading->size;
	bool is_emitted =
		size <= most && script_walk__emit(output, reading, (u32)(sizeof(*reading) + size));

	reading->size = 0;
	return is_emitted;
}

/* False once the last reading has been emitted. Give up after MOST_SCRIPT_STEPS. */
static inline bool script_walk__step(struct script_walk *walk, enum script_engine engine,
				     void *output)
{
	bool goes_on = engine == ENGINE_V8 ? v8_walk__step(walk) : python_walk__step(walk);

	if (walk->other_header.size) {
		if (!script_walk__flush(output, &walk->other_header, sizeof(walk->other)))
			return false;
		script_walk__remember(walk, walk->other_header.value, true);
	}
	if (goes_on &&
	    walk->frames_header.size + 2 * sizeof(struct raw_frame) <= sizeof(walk->frames))
		return true;
	return script_walk__flush(output, &walk->frames_header, sizeof(walk->frames)) && goes_on;
}

/* A whole walk, for those who may loop. */
static inline void script_walk__run(struct script_walk *walk, void *output)
{
	script_walk__start(walk);
	for (u32 steps = 0;
	     steps < MOST_SCRIPT_STEPS && script_walk__step(walk, walk->layout.engine, output);
	     steps++)
		;
}
