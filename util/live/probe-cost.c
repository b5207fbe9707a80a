#include "util/live/probe-cost.h"

#include "util/base/clock.h"
#include "util/event/evlist.h"
#include "util/live/hit-samples.h"

#include <link.h>

enum {
	NR_ROUNDS = 10,
	CALLS_PER_ROUND = 10
};

#ifdef __x86_64__
void stepped_stand_in(void), emulated_stand_in(void);

__asm__(".pushsection .text; .globl stepped_stand_in, emulated_stand_in;"
	"stepped_stand_in: ret;"
	"emulated_stand_in: push %rax; pop %rax; ret;"
	".popsection");
#else
static __attribute__((noinline)) void stepped_stand_in(void)
{
	static volatile int calls;

	calls++;
}

#define emulated_stand_in stepped_stand_in
#endif

/* Noise only adds time, so the fastest round counts. */
static u64 time_call(void (*function)(void))
{
	u64 fastest_ns = UINT64_MAX;

	for (int round = 0; round < NR_ROUNDS; round++) {
		u64 start_ns = clock__now_ns();

		for (int i = 0; i < CALLS_PER_ROUND; i++)
			function();

		u64 took_ns = clock__now_ns() - start_ns;

		fastest_ns = MIN(fastest_ns, took_ns);
	}
	return fastest_ns / CALLS_PER_ROUND;
}

static int open_on_self(struct perf_event_attr attr)
{
	attr__ask_for_hits(&attr, &(struct site_roles){ 0 });
	return perf_event_open(&attr, 0, NO_CPU, -1, 0);
}

struct probe_cost probe_cost__of_breakpoints(void)
{
	struct perf_event_attr attr = attr__of_code_breakpoint();

	attr.bp_addr = (uintptr_t)stepped_stand_in;

	AUTO_FD breakpoint = open_on_self(attr);
	u64 ns = breakpoint >= 0 ? time_call(stepped_stand_in) : 0;

	return (struct probe_cost){ .emulated_ns = ns, .stepped_ns = ns };
}

/* Turns an address in the first object, which is prof, into an offset in its file. */
static int find_offset(struct dl_phdr_info *object, size_t size, void *context)
{
	u64 *place = context;

	for (const ElfW(Phdr) *segment = object->dlpi_phdr;
	     segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
		u64 into = *place - object->dlpi_addr - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && into < segment->p_filesz) {
			*place = segment->p_offset + into;
			break;
		}
	}
	return 1;
}

static struct planned_site plan_stand_in(void (*code)(void), u16 function)
{
	static const struct probe_file own_file = { .path = "", .open_path = "/proc/self/exe" };
	struct planned_site site = {
		.file = &own_file,
		.offset = (uintptr_t)code,
		.roles = { .count = 1, .items[0] = { .function = function, .kind = ROLE_ENTRY } }
	};

	dl_iterate_phdr(find_offset, &site.offset);
	return site;
}

static int open_stand_ins(struct tracefs *tracefs, const site_group *sites)
{
	struct perf_event_attr attr;
	AUTO(error) *error = site_group__install(sites, tracefs, &attr);

	return error ? -1 : open_on_self(attr);
}

static void let_program_run(const struct function_program *program, bool runs)
{
	if (!program)
		return;
	function_program__watch_self(program, runs);
	function_program__set_enabled(program, runs);
}

struct probe_cost probe_cost__of_uprobes(struct tracefs *tracefs, struct function_program *program,
					 u16 function)
{
	const struct planned_site stand_ins[] = { plan_stand_in(stepped_stand_in, function),
						  plan_stand_in(emulated_stand_in, function) };
	AUTO_MAP site_group sites = { 0 };
	struct probe_cost cost = { 0 };

	array__for_each(site, stand_ins)
		*map__at(&sites, place_in_page(site->offset)) = site;

	AUTO_FD uprobe = open_stand_ins(tracefs, &sites);

	if (uprobe < 0 || (program && !function_program__attach(program, uprobe, &sites)))
		return cost;
	let_program_run(program, true);
	cost.emulated_ns = time_call(emulated_stand_in);
	cost.stepped_ns = time_call(stepped_stand_in);
	let_program_run(program, false);
	return cost;
}

u64 probe_cost__for(const struct probe_cost *cost, const struct call_plan *plan, size_t function)
{
	u64 entry_ns = 0, exit_ns = 0;

	vector__for_each(site, &plan->sites) {
		const struct site_role *role = site_roles__find(&site->roles, function);
		u64 ns = site->is_emulated ? cost->emulated_ns : cost->stepped_ns;

		if (role && role->kind == ROLE_ENTRY)
			entry_ns = MAX(entry_ns, ns);
		else if (role)
			exit_ns = MAX(exit_ns, ns);
	}
	return entry_ns + exit_ns;
}
