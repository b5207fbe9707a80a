/*
 * Names WebAssembly's code as V8's perf map would. That code does not move, and a module never uses
 * an address twice, so V8's tables of it can be read after the sample.
 */
#pragma once

#include "util/runtime/node/versions.h"
#include "util/runtime/runtime.h"

#include <pthread.h>

struct wasm_modules {
	pthread_mutex_t lock;
	VECTOR(struct wasm_module) known; /* by address */
};

/* False if the address is in no module. Several threads may call it at once. */
bool wasm_modules__name(struct wasm_modules *modules, const struct runtime_process *process,
			const struct wasm_layout *layout, u64 address, u64 time_ns,
			struct script_frame *frame);
void wasm_modules__exit(struct wasm_modules *modules);
