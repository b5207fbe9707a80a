/*
 * Reads a running 64-bit HotSpot JVM from outside. libjvm exports tables of where its structures'
 * fields lie, for debuggers, so nothing here depends on its version.
 */
#pragma once

#include "util/base/strbuf.h"
#include "util/symbol/elf.h"

enum hotspot_fact {
	INTERPRETER_QUEUE,
	QUEUE_START,
	QUEUE_SIZE,
	METHOD_BODY,
	BODY_SIZE,
	BODY_POOL,
	BODY_NAME,
	BODY_SIGNATURE,
	BODY_CODE_SIZE,
	POOL_SIZE,
	POOL_CLASS,
	CLASS_NAME,
	SYMBOL_LENGTH,
	SYMBOL_TEXT,
	NR_HOTSPOT_FACTS
};

struct hotspot {
	s32 pid;
	size_t (*read_memory)(s32 pid, u64 address, void *buffer, size_t size);
	u64 facts[NR_HOTSPOT_FACTS]; /* offsets, sizes and addresses */
};

/* Fills in the facts. `bias` is what to add to an address in libjvm. False if any is missing. */
bool hotspot__learn(struct hotspot *jvm, const struct elf_file *libjvm, u64 bias);

/* Each of these changes nothing and returns false if memory does not hold what it should. */
bool hotspot__find_interpreter(const struct hotspot *jvm, struct address_range *code);
/* Appends the name of a Method as the JVM's map gives it, and tells where its bytecodes lie. */
bool hotspot__describe(const struct hotspot *jvm, u64 method, struct strbuf *name,
		       struct address_range *bytecodes);
