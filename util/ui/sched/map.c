/* What runs on each CPU, one line per switch. Tasks get two-letter names as they first appear. */
#include "util/ui/sched/views.h"

enum {
	NR_LETTERS = 26,
	COLUMN_WIDTH = 4, /* a mark, a name and a space */
	NO_COLUMN = -1
};

struct short_name {
	char text[2];
};

struct named_task {
	struct short_name name;
	struct strbuf comm; /* as it was last announced */
};

struct cpu_map {
	VECTOR(struct named_task) tasks; /* by index */
	size_t nr_named;
	int_vector column_of_cpu;
	struct strbuf columns;
};

static void cpu_map__exit(struct cpu_map *map)
{
	vector__for_each(task, &map->tasks)
		strbuf__exit(&task->comm);
	vector__free(&map->tasks);
	vector__free(&map->column_of_cpu);
	strbuf__exit(&map->columns);
}

/* Valid until the next column is added. */
static char *column_of(struct cpu_map *map, size_t cpu)
{
	while (map->column_of_cpu.count <= cpu)
		vector__push(&map->column_of_cpu, NO_COLUMN);
	if (map->column_of_cpu.data[cpu] == NO_COLUMN) {
		map->column_of_cpu.data[cpu] = (int)map->columns.count;
		strbuf__fill(&map->columns, ' ', COLUMN_WIDTH);
	}
	return map->columns.data + map->column_of_cpu.data[cpu];
}

static void lay_out(struct cpu_map *map, const struct sched_walk *walk)
{
	const int_vector *chosen = &walk->options->filter.cpus;
	u32 nr_cpus = MIN(walk->sequence.session->header->cpus.available, MOST_SCHED_CPUS);

	for (u32 cpu = 0; cpu < nr_cpus && !walk->options->compact; cpu++)
		if (!chosen->count || number__in_list(chosen, (int)cpu))
			column_of(map, cpu);
}

static struct short_name nth_name(size_t nth)
{
	static const char seconds[] = "0123456789abcdefghijklmnopqrstuvwxyz";

	return (struct short_name){ .text = { (char)('A' + nth % NR_LETTERS),
					      seconds[nth / NR_LETTERS % strlen(seconds)] } };
}

/* `needs_legend` is set if the task has not been seen yet, or not under its present name. */
static struct short_name name_task(struct cpu_map *map, const struct task *task, bool *needs_legend)
{
	if (task->index >= map->tasks.count)
		vector__resize(&map->tasks, task->index + 1);

	struct named_task *named = &map->tasks.data[task->index];

	*needs_legend =
		!*named->name.text || !text__equal(strbuf__str(&named->comm), task->comm.data);
	if (!*named->name.text)
		named->name = nth_name(map->nr_named++);
	if (*needs_legend) {
		named->comm.count = 0;
		strbuf__puts(&named->comm, task->comm.data);
	}
	return named->name;
}

static void print_switch(struct cpu_map *map, struct sched_walk *walk, const struct step *step)
{
	const struct task *task = step->arrived;
	char *column = column_of(map, (size_t)MAX(step->event.cpu, 0));
	struct strbuf *out = &walk->out;
	bool is_wanted = sched_walk__wants(walk, task), needs_legend = false;
	struct short_name name = task && task__is_idle(task)
					 ? (struct short_name){ .text = { '.', ' ' } }
				 : is_wanted ? name_task(map, task, &needs_legend)
					     : (struct short_name){ .text = { '-', ' ' } };

	memcpy(column + 1, name.text, sizeof(name.text));
	if (!is_wanted && !sched_walk__wants(walk, step->ended.task))
		return;
	strbuf__puts(out, "  ");
	strbuf__add(out, map->columns.data, map->columns.count);
	out->data[out->count - map->columns.count + (size_t)(column - map->columns.data)] = '*';
	strbuf__seconds(out, step->event.time_ns, 14);
	strbuf__puts(out, " secs");
	if (needs_legend)
		strbuf__printf(out, " %.2s => %s:%d", name.text, task->comm.data, task->tid);
	if (walk->options->compact)
		strbuf__printf(out, " (CPU %d)", step->event.cpu);
	strbuf__putc(out, '\n');
}

struct error *sched__map(struct sched_walk *walk)
{
	SCOPED(cpu_map) map = { 0 };
	struct step step;

	lay_out(&map, walk);
	while (sched_walk__next(walk, &step))
		if (step.arrived || step.ended.task)
			print_switch(&map, walk, &step);
	return NULL;
}
