/* What runs on each CPU, one line per switch. Tasks get two-letter names as they first appear. */
#include "util/ui/sched/views.h"

enum {
	NR_LETTERS = 26
};

struct short_name {
	char text[3];
};

static struct short_name nth_name(size_t nth)
{
	static const char seconds[] = "0123456789abcdefghijklmnopqrstuvwxyz";

	return (struct short_name){ { (char)('A' + nth % NR_LETTERS),
				      seconds[nth / NR_LETTERS % strlen(seconds)] } };
}

struct error *sched__map(struct sched_walk *walk)
{
	AUTO_MAP MAP(const struct task *, struct short_name) names = { 0 };
	AUTO_VECTOR VECTOR(struct short_name) cpus = { 0 };
	struct strbuf *out = &walk->out;
	struct step step;

	while (sched_walk__next(walk, &step)) {
		const struct task *task = step.arrived;
		bool is_named = sched_walk__wants(walk, task) && !task__is_idle(task),
		     is_new = is_named && !map__find(&names, task);
		size_t cpu = (size_t)MAX(step.event.cpu, 0), nr_named = names.count;

		if (!task && !step.ended.task)
			continue;
		if (is_new)
			*map__at(&names, task) = nth_name(nr_named);
		vector__resize(&cpus, MAX(cpus.count, cpu + 1));
		cpus.data[cpu] = is_named ? *map__at(&names, task)
					  : (struct short_name){
						    { task && task__is_idle(task) ? '.' : '-' }
					    };
		if (!sched_walk__wants(walk, task) && !sched_walk__wants(walk, step.ended.task))
			continue;

		strbuf__puts(out, "  ");
		for (size_t i = 0; i < cpus.count; i++) {
			strbuf__putc(out, i == cpu ? '*' : ' ');
			text__append_padded(out, cpus.data[i].text, 3, ALIGN_LEFT);
		}
		strbuf__seconds(out, step.event.time_ns, 14);
		strbuf__puts(out, " secs");
		if (is_new)
			strbuf__printf(out, " %s => %s:%d", cpus.data[cpu].text, task->comm.data,
				       task->tid);
		strbuf__putc(out, '\n');
	}
	return NULL;
}
