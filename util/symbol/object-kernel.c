/* Objects in the kernel: its image, modules, and BPF programs and trampolines. */
#include "util/symbol/kallsyms.h"
#include "util/symbol/kernel.h"
#include "util/symbol/object-file.h"

#include "util/base/pool.h"

static struct elf_file *find_vmlinux(const struct object *object, struct search *search)
{
	return search__vmlinux(search, object->set->header->os_release);
}

static void find_functions(struct object *object, place_vector *places)
{
	struct kernel_symbols *kernel = &object->set->kernel;
	LOCK(&kernel->lock);

	kernel_symbols__load(object, vector__last(places)->offset);
	object->trouble = kernel->trouble;
	/* A module lies elsewhere after each boot, and not by the kernel's own shift. */
	if (object->kind == OBJECT_MODULE && kernel->shift) {
		object->trouble = TROUBLE_OTHER_KERNEL;
		return;
	}
	vector__for_each(place, places) {
		const struct symbol *symbol =
			symtab__find(&kernel->table, place->offset + kernel->shift);

		if (object->kind == OBJECT_KERNEL || (symbol && symbol->start >= object->start))
			place__set_function(place, symbol, kernel->shift);
	}
	object__find_aliases(object, places, &kernel->table, kernel->shift);
}

static void name_as_a_whole(struct object *object, place_vector *places)
{
	struct symbol whole = { .start = object->start, .end = object->end, .name = object->path };

	vector__for_each(place, places)
		place__set_function(place, &whole, 0);
}

static u64 shift_to_file(struct object *object)
{
	return binary__code(object__binary(object)) ? kernel_symbols__shift_to_vmlinux(object) : 0;
}

static void find_details(struct object *object, place_vector *places, enum place_detail details,
			 struct pool *pool)
{
	object__find_details_in_file(object, places, details, shift_to_file(object), pool);
}

/* The kernel patches its code as it runs, so its memory is truer than its image. */
static struct code read_code(struct object *object, u32 load, u64 start, u64 end)
{
	struct kernel_symbols *kernel = &object->set->kernel;
	LOCK(&kernel->lock);
	bool is_this_boot = !object->set->options->vmlinux && kernel->anchor_address &&
			    kernel_symbols__is_running(object->set) &&
			    kallsyms__find(KALLSYMS_PATH, kernel->anchor) == kernel->anchor_address;

	if (is_this_boot && !kernel->core)
		kernel->core = elf_file__open("/proc/kcore", ELF_COPIED);
	if (kernel->core)
		return (struct code){ .bytes = elf_file__bytes_at(kernel->core, start, end - start),
				      .arch = kernel->core->arch };

	u64 shift = shift_to_file(object);

	return object__code_in_file(object, start + shift, end + shift);
}

static bool find_label(struct object *object, u64 address, struct symbol *found)
{
	struct kernel_symbols *kernel = &object->set->kernel;
	LOCK(&kernel->lock);

	kernel_symbols__load(object, UINT64_MAX);

	const struct symbol *symbol = symtab__find(&kernel->table, address + kernel->shift);

	if (symbol)
		*found = (struct symbol){ .start = symbol->start - kernel->shift,
					  .name = symbol->name };
	return symbol;
}

#define KERNEL_OPERATIONS                                                               \
	.is_kernel = true,                                                              \
	.why_no_code = "the kernel's code needs root and /proc/kcore, or --vmlinux",    \
	.find_details = find_details, .read_code = read_code, .find_label = find_label, \
	.store_names = object__store_functions

const struct object_operations kernel_operations = {
	KERNEL_OPERATIONS,
	.find_file = find_vmlinux,
	.find_functions = find_functions,
};

const struct object_operations module_operations = {
	KERNEL_OPERATIONS,
	.find_functions = find_functions,
};

const struct object_operations ksymbol_operations = {
	KERNEL_OPERATIONS,
	.find_functions = name_as_a_whole,
};
