#include "util/live/hit-samples.h"

#include "arch/arch.h"

/* Each is a bit of sample_regs_user, or 0. */
struct hit_registers {
	u64 stack_pointer, frame_pointer, flags, goroutine, return_address;
};

static const struct hit_registers *host_registers(void)
{
	static const struct hit_registers x86 = { .stack_pointer = BIT(7),
						  .frame_pointer = BIT(6),
						  .flags = BIT(9),
						  .goroutine = BIT(22) };
	static const struct hit_registers arm64 = { .stack_pointer = BIT(31),
						    .goroutine = BIT(28),
						    .return_address = BIT(30) };

	return arch__host() == &arch_arm64 ? &arm64 : &x86;
}

void attr__ask_for_hits(struct perf_event_attr *attr, const struct site_roles *roles)
{
	const struct hit_registers *registers = host_registers();

	attr->sample_period = 1;
	attr->sample_type |= PERF_SAMPLE_REGS_USER;
	attr->sample_regs_user |= registers->stack_pointer | registers->return_address;
	for (const struct site_role *role = roles->items; role < roles->items + roles->count;
	     role++) {
		attr->sample_regs_user |=
			(role->is_conditional ? registers->flags : 0) |
			(role->uses_frame_pointer ? registers->frame_pointer : 0) |
			(role->is_go ? arch__host()->sample_regs_mask : 0);
		if (role->checks_caller && !registers->return_address) {
			attr->sample_type |= PERF_SAMPLE_STACK_USER;
			attr->sample_stack_user = sizeof(u64);
		}
	}
}

static bool read_register(const struct sample *sample, u64 bit, u64 *value)
{
	u64 mask = sample->regs ? sample->event->attr.sample_regs_user : 0;

	if (mask & bit)
		*value = sample->regs[__builtin_popcountll(mask & (bit - 1))];
	return mask & bit;
}

bool sample__read_goroutine(const struct sample *sample, u64 *goroutine)
{
	return sample->regs_abi == PERF_SAMPLE_REGS_ABI_64 &&
	       read_register(sample, host_registers()->goroutine, goroutine);
}

u64 sample__hash_registers(const struct sample *sample)
{
	size_t count = sample->regs
			       ? (size_t)__builtin_popcountll(sample->event->attr.sample_regs_user)
			       : 0;

	return XXH3_64bits(sample->regs, count * sizeof(u64));
}

struct site_hit site_hit__decode(const struct sample *sample)
{
	const struct hit_registers *registers = host_registers();
	struct site_hit hit = { .pid = (u32)sample->pid,
				.tid = (u32)sample->tid,
				.time_ns = sample->time_ns };
	u64 return_address = sample->stack_size >= sizeof(u32) ? load_u32(sample->stack) : 0;

	read_register(sample, registers->stack_pointer, &hit.stack_pointer);
	read_register(sample, registers->frame_pointer, &hit.frame_pointer);
	read_register(sample, registers->flags, &hit.flags);
	read_register(sample, registers->return_address, &return_address);
	sample__read_goroutine(sample, &hit.goroutine);
	hit.return_address = (u32)return_address;
	return hit;
}
