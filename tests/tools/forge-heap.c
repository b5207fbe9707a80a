/*
 * Writes a heap profile whose figures are known: forge-heap FILE INTERVAL [cpu] <SCRIPT
 *
 * A line of the script is a time in milliseconds, a pid, and one of
 *
 *   start NAME
 *   allocate ID SIZE FUNCTION...	the innermost first; likewise `carry`
 *   run FUNCTION...			a sample of the CPU
 *   free ID, free-at-once ID, shrink ID BYTES, resident BYTES, exit, exec
 *
 * The functions are this program's own, so they have names, lines and code.
 */
#include "util/base/choice.h"
#include "util/base/number.h"
#include "util/data/heap.h"
#include "util/data/writer.h"

#include <link.h>
#include <sys/mman.h>

int main(int count, char **arguments);

static volatile int sink;

#define FUNCTION(name)                                   \
	static __attribute__((noinline)) void name(void) \
	{                                                \
		sink = __LINE__;                         \
	}

FUNCTION(leaks)
FUNCTION(spikes)
FUNCTION(churns)
FUNCTION(caches)
FUNCTION(serves)

/* operator new, as if it were linked statically. */
static void new (void) __asm__("_Znwm");
FUNCTION(new)

struct forger {
	struct header header;
	struct event *heap, *clock;
	struct record_builder builder;
	struct strlist words; /* of the line */
	size_t nr_taken;
};

static void check(struct error *error)
{
	if (!error)
		return;
	fprintf(stderr, "forge-heap: %s\n", error->message);
	_exit(EXIT_FAILURE);
}

static const char *take_word(struct forger *forger)
{
	if (forger->nr_taken == forger->words.count)
		check(error__new("a line is too short"));
	return forger->words.data[forger->nr_taken++];
}

static u64 take_number(struct forger *forger)
{
	u64 number;

	check(number__parse_size(take_word(forger), &number));
	return number;
}

static u64 address_of(const char *name)
{
	static const struct {
		const char *name;
		void (*code)(void);
	} functions[] = {
		{ .name = "leaks", .code = leaks },   { .name = "spikes", .code = spikes },
		{ .name = "churns", .code = churns }, { .name = "caches", .code = caches },
		{ .name = "serves", .code = serves }, { .name = "new", .code = new },
	};

	array__for_each(function, functions)
		if (text__equal(function->name, name))
			return (uintptr_t)function->code;
	check(text__equal(name, "main") ? NULL : error__new("there is no function %s", name));
	return (uintptr_t)main;
}

/* The first object is the program. */
static int add_own_code(struct dl_phdr_info *object, size_t size, void *context)
{
	const struct record_builder *builder = context;
	AUTO_FREE char *path = realpath("/proc/self/exe", NULL);

	for (const ElfW(Phdr) *part = object->dlpi_phdr;
	     part < object->dlpi_phdr + object->dlpi_phnum; part++)
		if (part->p_type == PT_LOAD && (part->p_flags & PF_X))
			record_builder__add_map(
				builder,
				&(struct map_record){ .pid = builder->trailer.pid,
						      .tid = builder->trailer.tid,
						      .start = object->dlpi_addr + part->p_vaddr,
						      .length = part->p_memsz,
						      .file_offset = part->p_offset,
						      .protection = PROT_READ | PROT_EXEC,
						      .path = path });
	return 1;
}

static void add_start(struct forger *forger)
{
	s32 pid = forger->builder.trailer.pid;

	record_builder__add_comm(
		&forger->builder,
		&(struct comm_record){ .pid = pid, .tid = pid, .name = take_word(forger) }, 0);
	dl_iterate_phdr(add_own_code, &forger->builder);
}

/* Of the CPU, if there is no allocation. */
static void add_sample(struct forger *forger, const struct heap_allocation *allocation)
{
	const struct trailer *task = &forger->builder.trailer;
	const u16 misc = PERF_RECORD_MISC_USER | STACK_WHOLE << STACK_STATE_SHIFT;
	AUTO_VECTOR u64_vector chain = { 0 };

	vector__push(&chain, PERF_CONTEXT_USER);
	vector__push(&chain, address_of(take_word(forger)));
	while (forger->nr_taken < forger->words.count)
		vector__push(&chain, address_of(take_word(forger)) + 1);

	struct sample sample = { .event = allocation ? forger->heap : forger->clock,
				 .ip = chain.data[1],
				 .time_ns = task->time_ns,
				 .period = NSEC_PER_MSEC,
				 .pid = task->pid,
				 .tid = task->tid,
				 .chain = chain.data,
				 .chain_length = chain.count };

	if (allocation)
		heap_allocation__encode(allocation, sample, misc, forger->builder.out);
	else
		sample__encode(&sample, misc, forger->builder.out);
}

static void add_allocation(struct forger *forger, u32 flags)
{
	struct heap_allocation allocation = { .id = take_number(forger), .flags = flags };

	allocation.size = take_number(forger);
	allocation.bytes = heap__scale(allocation.size, event__heap_interval(forger->heap));
	add_sample(forger, &allocation);
}

static void add_change(struct forger *forger, enum heap_change_kind kind)
{
	struct heap_change change = { .kind = kind };

	if (kind == HEAP_RESIDENT)
		change.anonymous_bytes = take_number(forger);
	if (kind <= HEAP_SHRUNK)
		change.id = take_number(forger);
	if (kind == HEAP_SHRUNK)
		change.bytes = take_number(forger);
	record_builder__add_heap_change(&forger->builder, &change);
}

static void add_line(struct forger *forger)
{
	enum {
		START = NR_HEAP_CHANGE_KINDS,
		ALLOCATE,
		CARRY,
		RUN
	};
	struct trailer *task = &forger->builder.trailer;
	size_t verb;

	task->time_ns = take_number(forger) * NSEC_PER_MSEC;
	task->pid = task->tid = (s32)take_number(forger);
	check(choice__find("verb",
			   "free free-at-once shrink exit exec resident start allocate carry run",
			   take_word(forger), &verb));
	if (verb == START)
		add_start(forger);
	else if (verb == RUN)
		add_sample(forger, NULL);
	else if (verb >= ALLOCATE)
		add_allocation(forger, verb == CARRY ? HEAP_IS_CARRIED : 0);
	else
		add_change(forger, verb);
}

static void describe_events(struct forger *forger, const char *interval, bool with_cpu)
{
	struct perf_event_attr heap = made_up_attr(PERF_COUNT_SW_BPF_OUTPUT, PERF_SAMPLE_CALLCHAIN),
			       clock = made_up_attr(PERF_COUNT_SW_CPU_CLOCK, PERF_SAMPLE_CALLCHAIN);
	struct event_table *events = &forger->header.events;
	u64 bytes;

	check(number__parse_size(interval, &bytes));
	heap.sample_period = bytes;
	if (with_cpu)
		check(event_table__add_made_up(events, &clock, "cpu-clock", &forger->clock));
	check(event_table__add_made_up(events, &heap, HEAP_EVENT, &forger->heap));
	feature_set__add(&forger->header.features, FEATURE_EVENT_DESC);
}

int main(int count, char **arguments)
{
	enum {
		LINES_PER_ROUND = 1000
	};
	struct forger forger = { 0 };
	SCOPED(output) output = { 0 };
	char line[256];

	check(count < 3 ? error__new("it needs a file and an interval") : NULL);
	describe_events(&forger, arguments[2], count > 3);
	check(output__create(&output, &(struct output_options){ .path = arguments[1],
								.kind = OUTPUT_RECORDING,
								.mode = 0644 }));

	AUTO(writer) *writer = writer__new(&output, &forger.header, 0);

	forger.builder =
		(struct record_builder){ .out = writer__records(writer), .event = forger.heap };
	check(writer__begin(writer));
	for (size_t number = 1; fgets(line, sizeof(line), stdin); number++) {
		strlist__split(&forger.words, line, " \t\n");
		if (forger.words.count)
			add_line(&forger);
		strlist__exit(&forger.words);
		forger.nr_taken = 0;
		if (number % LINES_PER_ROUND == 0)
			check(writer__end_round(writer));
	}
	check(writer__finish(writer));
	check(output__put_in_place(&output));
	header__exit(&forger.header);
	return 0;
}
