#include "util/task/topology.h"

#include "util/base/file.h"
#include "util/base/number.h"

#define CPU_FOLDER "%s/devices/system/cpu/cpu%d"

struct placed_cpu {
	int cpu;
	struct cpu_group_name name;
};

const char *sysfs__path(void)
{
	return getenv("SYSFS_PATH") ?: "/sys";
}

void cpus__read_online(int_vector *cpus)
{
	AUTO_FREE char *line = file__read_line("%s/devices/system/cpu/online", sysfs__path());

	if (line)
		error__delete(number__parse_list(line, cpus));
	for (int cpu = 0; !line && cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
		vector__push(cpus, cpu);
}

/* Where a machine has no such level, the file is missing or says -1. */
static int read_id(int cpu, const char *file)
{
	AUTO_FREE char *path = format_new(CPU_FOLDER "/topology/%s", sysfs__path(), cpu, file);
	s64 id = file__read_number(path, 0);

	return (int)MAX(id, 0);
}

static int read_node(int cpu)
{
	SCOPED(strlist) files = { 0 };

	file__list(&files, CPU_FOLDER, sysfs__path(), cpu);
	vector__for_each(file, &files)
		if (text__after(*file, "node"))
			return (int)strtol(text__after(*file, "node"), NULL, 10);
	return 0;
}

static struct cpu_group_name name_of(int cpu, enum cpu_level level)
{
	SCOPED(strbuf) text = { 0 };
	struct cpu_group_name name;

	if (level == LEVEL_CPU)
		strbuf__printf(&text, "CPU%d", cpu);
	else if (level == LEVEL_NODE)
		strbuf__printf(&text, "N%d", read_node(cpu));
	else
		strbuf__printf(&text, "S%d", read_id(cpu, "physical_package_id"));
	if (level == LEVEL_DIE || level == LEVEL_CORE)
		strbuf__printf(&text, "-D%d", read_id(cpu, "die_id"));
	if (level == LEVEL_CORE)
		strbuf__printf(&text, "-C%d", read_id(cpu, "core_id"));
	snprintf(name.text, sizeof(name.text), "%s", strbuf__str(&text));
	return name;
}

static int compare_names(const void *first, const void *second, void *context)
{
	const struct placed_cpu *a = first, *b = second;

	return strverscmp(a->name.text, b->name.text);
}

void cpu_groups__init(struct cpu_groups *groups, enum cpu_level level)
{
	AUTO_VECTOR VECTOR(struct placed_cpu) placed = { 0 };
	AUTO_VECTOR int_vector online = { 0 };

	*groups = (struct cpu_groups){ .level = level };
	cpus__read_online(&online);
	vector__for_each(cpu, &online)
		vector__push(&placed, { .cpu = *cpu, .name = name_of(*cpu, level) });
	vector__sort(&placed, compare_names, NULL);
	vector__for_each(next, &placed) {
		if (next == placed.data || compare_names(next - 1, next, NULL) != 0)
			vector__push(&groups->names, next->name);
		*map__at(&groups->of_cpu, next->cpu) = (u32)groups->names.count - 1;
	}
}

void cpu_groups__exit(struct cpu_groups *groups)
{
	vector__free(&groups->names);
	map__free(&groups->of_cpu);
}

const char *cpu_level__name(enum cpu_level level)
{
	static const char *const names[] = {
		[LEVEL_CPU] = "cpu",	   [LEVEL_CORE] = "core", [LEVEL_DIE] = "die",
		[LEVEL_SOCKET] = "socket", [LEVEL_NODE] = "node",
	};

	return names[level];
}
