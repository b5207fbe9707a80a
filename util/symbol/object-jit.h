/* The object for all the code that one process generates, which a perf map or a jitdump names. */
#pragma once

#include "util/symbol/jit-files.h"
#include "util/symbol/object.h"

/* Each of these returns NULL for another kind of object. */
struct jit_files *jit_object__files(const struct object *object);
const struct jit_code *jit_object__code(const struct object *object);
/* NULL too for load 0. */
const struct jit_load *jit_object__load(const struct object *object, u32 load);

/* Notes that the process mapped some of the code, at time 0 if that was before the recording. */
void jit_object__note_map(struct object *object, u64 time_ns);
/* Reads what the runtime has announced since the last call. No other thread may use the set. */
void jit_object__read(struct object *object);
/* For a process that has ended. Its pid's next process starts with files of its own. */
void jit_object__close_files(struct object *object);
/* Whether it is JIT code that consists of stubs with no frame pointer. Takes the object's lock. */
bool object__has_trampolines(struct object *object);

/* Calls jit_object__read() for all the JIT code that is in use. */
void object_set__read_jit_code(struct object_set *set);
/* The same, but cheap enough for every batch: it rests after a long reading. */
void object_set__keep_up_with_jit_code(struct object_set *set);
