#include "util/machine/data-place.h"

#include <sys/mman.h>

enum {
	/* Between an object's code and its last variable: constants, relocated data, data, .bss. */
	MOST_MAPS_BETWEEN = 8
};

static bool is_code(const struct span *span)
{
	return span->object->kind == OBJECT_KERNEL ||
	       (span->object->kind == OBJECT_FILE && (span->protection & PROT_EXEC));
}

static const struct span *find_code_below(const struct space *space, u64 address, u64 when)
{
	for (int i = 0; space && i <= MOST_MAPS_BETWEEN; i++) {
		const struct span *now = space__find_below(space, address);
		const struct span *then = now ? space__find(space, now->start, when) : NULL;

		if (then && is_code(then))
			return then;
		if (!now || !now->start)
			break;
		address = now->start - 1;
	}
	return NULL;
}

/* lld puts constants before the code. */
static const struct span *find_code_above(const struct task_view *task, const struct span *own)
{
	const struct span *next = task_view__find(task, own->end, false);

	return next && next->object == own->object && is_code(next) ? next : NULL;
}

struct data_place data_place__at(const struct task_view *task, u64 address)
{
	bool in_kernel = address__is_in_kernel(address);
	const struct span *own = task_view__find(task, address, in_kernel);
	const struct span *code = find_code_below(in_kernel ? task->machine->kernel : task->space,
						  address, task->when);

	if (own && own->object->kind == OBJECT_FILE && (!code || code->object != own->object))
		code = find_code_above(task, own);
	if (!code)
		return (struct data_place){ 0 };
	return (struct data_place){
		.offset = address - code->bias,
		.object = code->object->id,
		.code_page = in_kernel ? 0 : (u32)((code->start - code->bias) / CODE_PAGE_SIZE),
	};
}
