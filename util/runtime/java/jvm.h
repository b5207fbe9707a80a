/* What prof keeps of one running JVM. Whoever uses it holds its lock. */
#pragma once

#include "arch/arch.h"
#include "arch/effects.h"
#include "util/runtime/java/hotspot.h"
#include "util/runtime/java/sightings.h"
#include "util/symbol/object-script.h"

#include <pthread.h>
#include <time.h>

/* A part of the code cache. */
struct code_heap {
	u64 start, end;
	u64 segment_map;
	u8 segment_shift;
};

struct instruction_key {
	u64 pc;
	u64 blob; /* its identity */
};

struct jvm {
	pthread_mutex_t lock;
	struct hotspot vm;
	const struct arch *arch;
	struct object *functions;
	clockid_t clock; /* of the samples */

	bool is_understood;
	enum script_failure failure; /* why it is not */
	u32 nr_tries;
	u64 next_try_ns;

	/* These are set once it has made its first code. */
	VECTOR(struct code_heap) heaps;
	struct address_range code_cache;
	u64 call_stub_return;	 /* where Java code returns to the JVM's own */
	bool describes_every_pc; /* it knows the inlined methods not only at calls */

	u64 unloaded_classes; /* the address of their count, or 0 */
	struct sightings blobs, methods;
	MAP(struct instruction_key, struct effects) instructions;
	u32 continuation_run; /* the function that enters a virtual thread, or NO_ID */
};

struct jvm *jvm__new(s32 pid, const struct arch *arch);
void jvm__delete(struct jvm *jvm);
DEFINE_AUTO(jvm)

/* By the clock of the samples. */
u64 jvm__now_ns(void *jvm);
/* A count that moves when classes are unloaded. */
u64 jvm__count_unloading(const struct jvm *jvm, struct peek *in);
/* A frame for code that is no Java method. Its function is NO_ID if there are too many. */
struct script_frame jvm__frame_named(struct jvm *jvm, const char *name);
