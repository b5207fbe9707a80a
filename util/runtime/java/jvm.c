#include "util/runtime/java/jvm.h"

#include "util/base/clock.h"
#include "util/runtime/java/code-cache.h"
#include "util/runtime/java/methods.h"
#include "util/task/thread-memory.h"

struct jvm *jvm__new(s32 pid, const struct arch *arch)
{
	struct jvm *jvm = NEW(struct jvm);

	*jvm = (struct jvm){ .vm = { .pid = pid, .read_memory = thread_memory__read },
			     .arch = arch,
			     .failure = SCRIPT_NOT_YET_KNOWN,
			     .blobs = { .source = &blob_source, .context = jvm },
			     .methods = { .source = &java_method_source, .context = jvm },
			     .continuation_run = NO_ID };
	pthread_mutex_init(&jvm->lock, NULL);
	return jvm;
}

void jvm__delete(struct jvm *jvm)
{
	if (!jvm)
		return;
	sightings__exit(&jvm->blobs);
	sightings__exit(&jvm->methods);
	map__free(&jvm->instructions);
	vector__free(&jvm->heaps);
	free(jvm);
}

u64 jvm__now_ns(void *jvm)
{
	return clock__read_ns(((struct jvm *)jvm)->clock);
}

u64 jvm__count_unloading(const struct jvm *jvm, struct peek *in)
{
	return jvm->unloaded_classes ? peek__word(in, jvm->unloaded_classes)
				     : hotspot__count_collections(in);
}

struct script_frame jvm__frame_named(struct jvm *jvm, const char *name)
{
	struct script_function function = { .name = name, .file = "" };

	return (struct script_frame){ .function = script_object__intern(jvm->functions, &function),
				      .tier = TIER_STUB };
}
