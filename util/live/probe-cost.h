/* What probes add to a call on this machine, measured on code of prof's own. */
#pragma once

#include "util/calls/call-plan.h"
#include "util/event/tracefs.h"
#include "util/sampler/bpf/function-program.h"

/* Of one hit: see probe/cheap-sites.h. 0 if it is not known. */
struct probe_cost {
	u64 emulated_ns, stepped_ns;
};

/* It takes one of the program's probes, which enters this function. `program` may be NULL. */
struct probe_cost probe_cost__of_uprobes(struct tracefs *tracefs, struct function_program *program,
					 u16 function);
struct probe_cost probe_cost__of_breakpoints(void);
/* For a call that leaves by the dearest exit. */
u64 probe_cost__for(const struct probe_cost *cost, const struct call_plan *plan, size_t function);
