#include "util/live/code-watch.h"

#include "util/task/bpf-programs.h"
#include "util/task/modules.h"
#include "util/task/synth.h"

struct kernel_code_watch {
	struct observer base;
	const struct event *event;
	struct module_watch modules;
};

static void on_start(struct observer *observer, struct strbuf *out)
{
	struct kernel_code_watch *watch = (struct kernel_code_watch *)observer;
	struct record_builder builder = { .out = out, .event = watch->event };

	synth__kernel(&builder);
	module_watch__keep_up(&watch->modules, watch->event, out);
	bpf_programs__describe(&builder);
}

static void on_arrival(struct observer *observer, const struct strbuf *round, struct strbuf *out)
{
	struct kernel_code_watch *watch = (struct kernel_code_watch *)observer;

	module_watch__keep_up(&watch->modules, watch->event, out);
}

static void release(struct observer *observer)
{
	module_watch__exit(&((struct kernel_code_watch *)observer)->modules);
	free(observer);
}

struct observer *kernel_code_watch__new(const struct event *event)
{
	static const struct observer_operations operations = { .on_start = on_start,
							       .on_arrival = on_arrival,
							       .release = release };
	struct kernel_code_watch *watch = NEW(struct kernel_code_watch);

	*watch = (struct kernel_code_watch){ .base.operations = &operations, .event = event };
	return &watch->base;
}
