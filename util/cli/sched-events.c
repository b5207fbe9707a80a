#include "util/cli/sched-events.h"

#include "util/event/parse.h"
#include "util/event/rings.h"
#include "util/event/trial.h"

#define SCHEDULER_EVENTS \
	"sched:sched_switch,sched:sched_waking,sched:sched_wakeup_new,sched:sched_migrate_task"
#define SCHEDULER_RING_SIZE (16 * MIB)

/* Wakers, and whoever holds a CPU, can be any task: so all CPUs are recorded. */
static void use_tracepoints(struct live_options *live)
{
	if (!live->target.system_wide && target__is_given(&live->target))
		hint("all tasks are recorded, since any may wake yours or hold its CPU; narrow the views with --comms or --pid");
	live->target.sees_all_cpus = true;
	live->sampling.ring_size =
		live->sampling.ring_size ?: MIN(SCHEDULER_RING_SIZE, rings__largest_default_size());
	vector__for_each(evsel, &live->events)
		if (text__equal((*evsel)->name, "sched:sched_migrate_task"))
			(*evsel)->stacks = OWN_NO_STACKS;
}

static struct error *use_switch_records(struct live_options *live)
{
	hint("the scheduler's tracepoints take root, so only your tasks' own switches are recorded: wakers and wakeup delays will be unknown%s",
	     live->sampling.stacks.method ? "; `prof report --off-cpu` shows the stacks" : "");
	while (live->events.count)
		evlist__remove(&live->events, 0);
	live->sampling.context_switches = true;
	live->sampling.off_cpu = live->sampling.stacks.method;
	return live->sampling.off_cpu ? NULL : evlist__parse(&live->events, "dummy:u");
}

struct error *sched_events__choose(struct live_options *live)
{
	AUTO(error) *no_tracepoints = evlist__parse(&live->events, SCHEDULER_EVENTS);

	if (no_tracepoints || !trial__may_watch_cpus())
		return use_switch_records(live);
	use_tracepoints(live);
	return NULL;
}
