/* node, and V8 in it. */
#include "util/runtime/runtime.h"

#include "util/base/file.h"

#define NODE_FLAGS "--perf-basic-prof --interpreted-frames-native-stack"
#define V8_LOG(pid) "isolate-0x+([0-9a-f])-" pid "-v8.log"
#define FUNCTION_PREFIX "JS:"
/* perf puts an ELF header before each piece of code, and V8 adds its size to lines' addresses. */
#define LINE_BIAS 0x40

static bool remove_open_log(s32 pid)
{
	SCOPED(strlist) fds = { 0 };
	bool has_found = false;

	file__list(&fds, "/proc/%d/fd", pid);
	vector__for_each(fd, &fds) {
		AUTO_FREE char *link = format_new("/proc/%d/fd/%s", pid, *fd);
		char path[PATH_MAX] = "";

		if (readlink(link, path, sizeof(path) - 1) > 0 &&
		    glob__matches("*/" V8_LOG("+([0-9])"), path)) {
			jit_files__remove_as_process(pid, path);
			has_found = true;
		}
	}
	return has_found;
}

/*
 * NODE_OPTIONS may not say where V8's log goes, but V8 keeps it open. A process that has ended
 * already most likely ran in prof's own folder.
 */
static void remove_log(const struct launch *launch, s32 pid)
{
	if (!launch->reaches_down || remove_open_log(pid))
		return;

	AUTO_FREE char *pattern = format_new(V8_LOG("%d"), pid);
	SCOPED(strlist) names = { 0 };

	file__list(&names, ".");
	vector__for_each(name, &names)
		if (glob__matches(pattern, *name))
			unlink(*name);
}

/* A name is "JS:", a mark for the tier, and the function, its file, line and column. */
static void generalize_name(struct strbuf *name)
{
	const char *rest = text__after(strbuf__str(name), FUNCTION_PREFIX);

	if (!rest)
		return;
	if (*rest && strchr("*~^+", *rest))
		vector__splice(name, strlen(FUNCTION_PREFIX), 1, 0);
	for (int i = 0; i < 2; i++) {
		const char *colon = strrchr(strbuf__str(name), ':');

		if (colon && colon[1] && !colon[1 + strspn(colon + 1, "0123456789")])
			name->count = (size_t)(colon - name->data);
	}
}

/* The script in "JS:*function /path/script.js:LINE:COLUMN", or NULL. */
static const char *script_in(const char *name, struct arena *arena)
{
	const char *start = strstr(name, " /") ?: strrchr(name, ' '), *end = strrchr(name, ':');

	end = start && end > start ? memrchr(start, ':', (size_t)(end - start)) : NULL;
	return end ? arena__strndup(arena, start + 1, (size_t)(end - start - 1)) : NULL;
}

/* The V8 of node 20 writes a few stray bytes in place of each line's file. */
static void mend_lines(struct jit_load *load, struct arena *arena)
{
	if (!load->lines.count || !text__after(load->name, FUNCTION_PREFIX))
		return;

	const char *script = script_in(load->name, arena);

	vector__for_each(line, &load->lines) {
		const char *file = line->line.file ?: "";

		line->start -= LINE_BIAS;
		if (!text__after(file, "node:") && !(strchr(file, '/') && strchr(file, '.')))
			line->line.file = script;
	}
}

const struct runtime runtime_node = {
	.name = "javascript",
	.mend_lines = mend_lines,
	.generalize_name = generalize_name,
	.own_file = "@(node|nodejs|libnode.so*)",
	.to_name_code = "start node with --perf-basic-prof",
	.launch = { .program = "node?(js)",
		    /* With a map V8 also writes a log. The name "+" makes that a file never seen.
		     */
		    .flags = NODE_FLAGS " --logfile=+ --no-logfile-per-isolate",
		    .variable = "NODE_OPTIONS",
		    .value = NODE_FLAGS,
		    .own_flags = "?(* )--@(perf[-_]|prof|log)*",
		    .remove_early_files = remove_log },
};
