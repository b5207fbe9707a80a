#include "util/symbol/kernel.h"

#include "util/symbol/kallsyms.h"

static struct build_id recorded_build_id(const struct object_set *set)
{
	vector__for_each(object, &set->objects)
		if ((*object)->kind == OBJECT_KERNEL)
			return (*object)->build_id;
	return (struct build_id){ 0 };
}

bool kernel_symbols__is_running(const struct object_set *set)
{
	struct build_id recorded = recorded_build_id(set), running = kallsyms__running_build_id();

	if (recorded.size && running.size)
		return build_id__equal(&recorded, &running);
	return set->header->os_release && header__is_from_this_kernel(set->header);
}

/* Modules come and go, so a copy is only as good as the original where there are none. */
static bool is_as_good(const char *copy, const struct object_set *set)
{
	vector__for_each(object, &set->objects)
		if ((*object)->kind == OBJECT_MODULE)
			return false;
	return !set->is_live && set->kernel.anchor_address &&
	       kallsyms__find(copy, set->kernel.anchor);
}

/* perf's copy of the same build's list is read ten times faster than the kernel writes its own. */
static char *choose_list(const struct object_set *set)
{
	if (set->options->kallsyms)
		return xstrdup(set->options->kallsyms);

	bool is_running = kernel_symbols__is_running(set);
	struct build_id build = is_running ? kallsyms__running_build_id() : recorded_build_id(set);
	AUTO_FREE char *cached = search__perf_cache_path(&build, "kallsyms");

	if (!is_running || (build.size && is_as_good(cached, set)))
		return TAKE(cached);
	return xstrdup(KALLSYMS_PATH);
}

static void load_list(struct kernel_symbols *kernel, u64 highest_address)
{
	const char *path = kernel->list;
	u64 anchor = kernel->anchor_address ? kallsyms__find(path, kernel->anchor) : 0;

	kernel->shift = anchor ? anchor - kernel->anchor_address : 0;
	kallsyms__load(path,
		       highest_address == UINT64_MAX ? UINT64_MAX : highest_address + kernel->shift,
		       &kernel->table);
}

u64 kernel_symbols__shift_to_vmlinux(struct object *kernel)
{
	const struct kernel_symbols *symbols = &kernel->set->kernel;
	const struct elf_file *vmlinux = binary__code(object__binary(kernel));
	struct elf_section section;

	/* _text starts the image's first section of code, and _stext its main one. */
	if (!symbols->anchor_address ||
	    (!(text__equal(symbols->anchor, "_text") &&
	       elf_file__find_section(vmlinux, ".head.text", &section)) &&
	     !elf_file__find_section(vmlinux, ".text", &section)))
		return 0;
	return section.header.sh_addr - symbols->anchor_address;
}

static void load_vmlinux(struct object *object)
{
	struct kernel_symbols *kernel = &object->set->kernel;
	struct binary *binary = object__binary(object);

	if (!binary__code(binary))
		return;

	const struct symtab *symbols = binary__symbols(binary);

	vector__append(&kernel->table, symbols->data, symbols->count);
	vector__append(&kernel->table.aliases, symbols->aliases.data, symbols->aliases.count);
	kernel->shift = kernel_symbols__shift_to_vmlinux(object);
}

void kernel_symbols__load(struct object *object, u64 highest_address)
{
	const struct object_set *set = object->set;
	struct kernel_symbols *kernel = &object->set->kernel;

	pool_job__wait(&kernel->loader);
	if (object->kind == OBJECT_KERNEL
		    ? highest_address <= kernel->loaded_up_to
		    : kernel->loaded_up_to == UINT64_MAX && !kernel->may_lack_module)
		return;
	kernel->may_lack_module = false;
	/* Whoever comes back for more will keep coming. Names handed out stay in the arena. */
	if (object->kind == OBJECT_MODULE || kernel->loaded_up_to)
		highest_address = UINT64_MAX;
	kernel->loaded_up_to = highest_address;
	kernel->table.count = kernel->table.aliases.count = 0;

	kernel->list = kernel->list ?: choose_list(set);
	if (!set->options->vmlinux || object->kind == OBJECT_MODULE)
		load_list(kernel, highest_address);
	if (!kernel->table.count && object->kind == OBJECT_KERNEL)
		load_vmlinux(object);
	if (!kernel->table.count)
		kernel->trouble = text__equal(kernel->list, KALLSYMS_PATH) ? TROUBLE_KERNEL_HIDDEN
									   : TROUBLE_OTHER_KERNEL;
}

static void preload(void *context)
{
	struct kernel_symbols *kernel = context;

	load_list(kernel, UINT64_MAX);
	kernel->loaded_up_to = kernel->table.count ? UINT64_MAX : 0;
}

void kernel_symbols__preload(struct object_set *set, struct pool *pool)
{
	struct kernel_symbols *kernel = &set->kernel;

	if (kernel->list || !kernel->anchor || set->header->names.count || set->options->vmlinux)
		return;
	kernel->list = choose_list(set);
	pool_job__start(&kernel->loader, pool, preload, kernel);
}
