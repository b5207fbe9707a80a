#include "util/cli/reading.h"

#include "util/base/choice.h"

enum {
	WIDEST_COLUMN = 10000
};

#define SETTINGS input_settings
const struct option_spec input_options[] = {
	VALUE('i', "input", "FILE", reader.path, "the recording (default perf.data; - for a pipe)"),
	SWITCH('f', "force", reader.force, "read it even if it is another user's"),
	QUIET("print no headings, progress or trust summary"),
	{ 0 },
};
#undef SETTINGS

#define SETTINGS symbol_settings
const struct option_spec symbol_options[] = {
	VALUE(0, "symfs", "DIR", symfs, "look for binaries under this folder"),
	VALUE(0, "kallsyms", "FILE", kallsyms, "take the kernel's symbols from this list"),
	VALUE('k', "vmlinux", "FILE", vmlinux, "take them from this kernel image"),
	SWITCH('v', "verbose", verbose, "list each file that is tried"),
	SWITCH(0, "no-demangle", keeps_mangled, "show names as the linker has them"),
	IMPLIED(0, "demangle-kernel modules"),
	LACKED(0, "ignore-vmlinux", "Give --kallsyms to take the kernel's symbols from a list."),
	LACKED(0, "addr2line addr2line-style", "prof reads debug info by itself."),
	{ 0 },
};
#undef SETTINGS

struct error *option__add_times(void *field, const char *argument)
{
	return time_ranges__parse(field, argument);
}

static struct error *set_percentage(void *field, const char *argument)
{
	size_t choice;

	TRY(choice__find("kind of percentage", "absolute relative", argument, &choice));
	*(bool *)field = choice;
	return NULL;
}

static struct error *set_frames(void *field, const char *argument)
{
	size_t choice;

	TRY(choice__find("kind of frames", "default script native all", argument, &choice));
	*(enum frame_choice *)field = choice;
	return NULL;
}

#define SETTINGS filter_settings
const struct option_spec filter_options[] = {
	VALUE('c', "comms", "NAMES", comms, "only these commands"),
	VALUE('d', "dsos", "NAMES", objects, "only these shared objects"),
	VALUE('S', "symbols", "NAMES", symbols, "only these functions"),
	VALUE(0, "pid", "PIDS", pids, "only these processes"),
	VALUE(0, "tid", "TIDS", tids, "only these threads"),
	VALUE('C', "cpu", "CPUS", cpus, "only these CPUs"),
	CUSTOM(0, "time", "RANGE", times, option__add_times,
	       "only START,END in seconds or times of day, or 10%-30%"),
	VALUE(0, "focus", "REGEX", focus, "only stacks with such a function"),
	VALUE(0, "hide", "REGEX", hide, "drop such functions, billing their callers"),
	CUSTOM(0, "frames", "KIND", frames, set_frames,
	       "script, native or all (default: all but the interpreter's)"),
	CUSTOM(0, "percentage", "KIND", relative, set_percentage,
	       "absolute, or relative to what passes"),
	{ 0 },
};
#undef SETTINGS

struct error *option__set_graph(void *field, const char *argument)
{
	return graph_options__parse(field, argument ?: "graph");
}

static struct error *invert_graph(void *field, const char *argument)
{
	return graph_options__parse(field, "caller");
}

struct error *option__set_colour(void *field, const char *argument)
{
	size_t choice;

	TRY(choice__find("use of colour", "auto always never", argument ?: "always", &choice));
	*(enum tristate *)field = choice;
	return NULL;
}

static struct error *set_slice(void *field, const char *argument)
{
	TRY(number__parse_time(argument, field));
	return option__check_positive(*(u64 *)field);
}

static struct error *set_widths(void *field, const char *argument)
{
	u64_vector *widths = field;
	SCOPED(strlist) words = { 0 };

	strlist__split(&words, argument, ",");
	widths->count = 0;
	vector__for_each(word, &words) {
		TRY(number__parse(*word, vector__push(widths, 0)));
		if (*vector__last(widths) > WIDEST_COLUMN)
			return error__usage("a column may be at most %d wide", WIDEST_COLUMN);
	}
	return NULL;
}

static struct error *show_on_cpu(void *field, const char *argument)
{
	*(enum time_view *)field = ON_CPU;
	return NULL;
}

static struct error *show_off_cpu(void *field, const char *argument)
{
	*(enum time_view *)field = OFF_CPU;
	return NULL;
}

static struct error *show_wakers(void *field, const char *argument)
{
	*(enum time_view *)field = WAKERS;
	return NULL;
}

static struct error *show_wall_clock(void *field, const char *argument)
{
	*(enum time_view *)field = WALL_CLOCK;
	return NULL;
}

static struct error *set_critical_thread(void *settings, const char *argument)
{
	struct view_options *view = settings;

	view->critical_thread = argument;
	view->time_view = view->time_view ?: WALL_CLOCK;
	return NULL;
}

#define SETTINGS view_settings
const struct option_spec view_options[] = {
	VALUE('s', "sort", "KEYS", sort, "what makes a row: comm,dso,sym,pid,tid,cpu,srcline..."),
	VALUE('F', "fields", "KEYS", fields, "the columns: those, and overhead,sample,period"),
	SWITCH('n', "show-nr-samples", show_samples, "add a column of sample counts"),
	SWITCH(0, "show-total-period", show_period, "add a column of event counts"),
	SWITCH(0, "show-cpu-utilization", show_modes,
	       "add columns for the kernel's and the user's part"),
	SWITCH('H', "hierarchy", hierarchy, "nest the rows, key by key"),
	SWITCH('U', "hide-unresolved", only_named, "leave out code that has no name"),
	SWITCH(0, "full-source-path", texts.full_paths, "show source files with their folders"),
	CUSTOM(0, "time-quantum", "TIME", slice_ns, set_slice,
	       "how long a row of -s time lasts (default 100ms)"),
	SWITCH(0, "ns", texts.shows_ns, "show its times to the nanosecond"),
	VALUE(0, "percent-limit", "PERCENT", percent_limit, "leave out smaller rows"),
	SWITCH(0, "group", group, "events side by side (--no-group: apart)"),
	SWITCH('b', "branch-stack", branches, "count branches, not samples"),
	VALUE('t', "field-separator", "TEXT", separator,
	      "put this between columns, with no padding"),
	CUSTOM('w', "column-widths", "WIDTHS", widths, set_widths,
	       "pad or cut the columns to these widths"),
	OPTIONAL(0, "stdio-color", "WHEN", colour, option__set_colour, "always, never or auto"),
	SWITCH(0, "children", children, "bill callers for their callees (the default)"),
	OPTIONAL('g', "call-graph", "STYLE", graph, option__set_graph,
		 "graph, fractal, flat, folded or none,THRESHOLD,ORDER"),
	CUSTOM('G', "inverted", NULL, graph, invert_graph, "the same as -g caller"),
	VALUE('p', "parent", "REGEX", paths.parent, "add a column for the nearest such caller"),
	SWITCH('x', "exclude-other", only_with_parent,
	       "leave out samples that have no such caller"),
	LACKED(0, "group-sort-idx",
	       "Rows are ordered by the first event. Use --no-group for a table each."),
	LACKED(0, "branch-history", "Use -b for branches, or -g for callers."),
	LACKED(0, "stitch-lbr", "Record with -g, which gives whole stacks."),
	LACKED(0, "raw-trace", "-s trace shows payloads as their formats word them."),
	LACKED(0, "switch-on switch-off show-on-off-events",
	       "Find the events' times with `prof script`, and use --time."),
	{ 0 },
};

const struct option_spec frame_options[] = {
	VALUE(0, "max-stack", "N", max_frames, "use at most N frames of each stack"),
	LACKED(0, "unwind-style", "prof has one unwinder, its own."),
	SWITCH(0, "inline", inlines, "show inlined functions as frames (the default)"),
	VALUE(0, "ignore-callees", "REGEX", paths.ignore_callees, "treat such functions as leaves"),
	{ 0 },
};

const struct option_spec waiting_options[] = {
	CUSTOM(0, "wall", NULL, time_view, show_wall_clock, "time on and off the CPU together"),
	CUSTOM(0, "off-cpu", NULL, time_view, show_off_cpu, "only time off the CPU"),
	CUSTOM(0, "on-cpu", NULL, time_view, show_on_cpu, "only time on it"),
	CUSTOM(0, "wakers", NULL, time_view, show_wakers,
	       "wakers' stacks, weighted by the waiting that they ended"),
	SWITCH(0, "idle", counts_idle_as_waiting,
	       "count threads that wait for work with the other waits"),
	{ 0 },
};

const struct option_spec critical_options[] = {
	WHOLE(0, "critical-path", "THREAD", set_critical_thread,
	      "a tid's or command's elapsed time, each wait replaced by its cause"),
	{ 0 },
};
#undef SETTINGS

static struct error *set_heap_view(void *field, const char *argument)
{
	size_t choice;

	if (*argument == '-')
		return error__usage("it needs a view: live, peak, allocated or temporary");
	TRY(choice__find("view of the heap", "live peak allocated temporary", argument, &choice));
	*(enum heap_view *)field = HEAP_LIVE + choice;
	return NULL;
}

static struct error *set_heap_unit(void *field, const char *argument)
{
	size_t choice;

	TRY(choice__find("unit", "bytes count", argument, &choice));
	*(enum heap_unit *)field = choice;
	return NULL;
}

#define SETTINGS heap_view_settings
const struct option_spec heap_view_options[] = {
	CUSTOM(0, "heap", "VIEW", view, set_heap_view, "live, peak, allocated or temporary"),
	CUSTOM(0, "heap-by", "UNIT", unit, set_heap_unit,
	       "weigh allocations by bytes (the default) or count"),
	{ 0 },
};
#undef SETTINGS

static struct error *set_syntax(void *field, const char *argument)
{
	size_t choice;

	TRY(choice__find("syntax", "att intel", argument, &choice));
	*(enum syntax *)field = choice ? SYNTAX_INTEL : SYNTAX_USUAL;
	return NULL;
}

static struct error *set_percent_type(void *field, const char *argument)
{
	struct annotated_options *options = field;
	size_t choice;

	TRY(choice__find("type of percentage", "local-period local-hits global-period global-hits",
			 argument, &choice));
	options->is_global = choice / 2;
	options->counts_hits = choice % 2;
	return NULL;
}

#define SETTINGS code_settings
const struct option_spec code_options[] = {
	SWITCH(0, "no-source", hides_source, "leave the source lines out"),
	SWITCH(0, "asm-raw", shows_bytes, "show each instruction's bytes"),
	CUSTOM('M', "disassembler-style", "SYNTAX", syntax, set_syntax, "att or intel"),
	WHOLE(0, "percent-type", "TYPE", set_percent_type,
	      "local-period, local-hits, global-period or global-hits"),
	VALUE(0, "prefix", "DIR", sources.prefix, "look for source files under this folder"),
	VALUE(0, "prefix-strip", "N", sources.prefix_strip, "first take N folders off their paths"),
	LACKED(0, "objdump", "prof disassembles by itself."),
	{ 0 },
};
#undef SETTINGS
