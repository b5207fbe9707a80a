#include "util/live/arguments.h"

#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/data/records.h"
#include "util/task/proc.h"

struct arguments_watch {
	struct observer base;
	const struct event *event;
	int_vector in_exec; /* the processes that had no arguments yet in the last round */
};

/*
 * The process may have run another program since its record, so the arguments get the present time
 * and name. False if it shows none.
 */
static bool add_arguments(const struct arguments_watch *watch, s32 pid, struct strbuf *out)
{
	SCOPED(strbuf) name = { 0 }, words = { 0 };

	if (!file__read(&name, PROC_PATH "/%d/comm", pid) || !name.count ||
	    !file__read(&words, PROC_PATH "/%d/cmdline", pid) || !words.count)
		return false;
	name.count--; /* its newline */
	while (words.count && !*vector__last(&words))
		words.count--;
	vector__for_each(byte, &words)
		if (!*byte)
			*byte = ' ';
	record_builder__add_comm(
		&(struct record_builder){
			.out = out,
			.event = watch->event,
			.trailer = { .time_ns = clock__read_ns(watch->event->attr.clockid),
				     .pid = pid,
				     .tid = pid } },
		&(struct comm_record){ .pid = pid,
				       .tid = pid,
				       .name = strbuf__str(&name),
				       .arguments = strbuf__str(&words) },
		0);
	return true;
}

static void on_arrival(struct observer *observer, const struct strbuf *round, struct strbuf *out)
{
	struct arguments_watch *watch = (struct arguments_watch *)observer;

	vector__for_each(pid, &watch->in_exec)
		add_arguments(watch, *pid, out);
	watch->in_exec.count = 0;
	records__for_each(record, round, 0) {
		if (record->type != PERF_RECORD_COMM)
			continue;

		struct comm_record comm = comm_record__decode(record);

		if (comm.pid == comm.tid && !add_arguments(watch, comm.pid, out))
			vector__push(&watch->in_exec, comm.pid);
	}
}

static void release(struct observer *observer)
{
	struct arguments_watch *watch = (struct arguments_watch *)observer;

	vector__free(&watch->in_exec);
	free(watch);
}

struct observer *arguments_watch__new(const struct event *event)
{
	static const struct observer_operations operations = { .on_arrival = on_arrival,
							       .release = release };
	struct arguments_watch *watch = NEW(struct arguments_watch);

	*watch = (struct arguments_watch){ .base.operations = &operations, .event = event };
	return &watch->base;
}
