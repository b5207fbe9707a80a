#include "util/symbol/code.h"

#include "util/base/clock.h"
#include "util/base/pool.h"
#include "util/symbol/kallsyms.h"
#include "util/symbol/kernel.h"
#include "util/symbol/resolve.h"

void stored__add_code(struct strbuf *names, u64 start, const struct code *code)
{
	strbuf__add_u64(names, start);
	strbuf__add_u32(names, code->arch->elf_machine);
	strbuf__add_u32(names, (u32)cursor__left(&code->bytes));
	strbuf__add(names, code->bytes.at, cursor__left(&code->bytes));
}

static struct code stored_code(const struct object *object, u64 start)
{
	for (struct cursor in = stored__chunk(object->stored, STORED_CODE); cursor__left(&in);) {
		bool is_wanted = cursor__u64(&in) == start;
		const struct arch *arch = arch__by_elf_machine(cursor__u32(&in));
		struct cursor bytes = cursor__split(&in, cursor__u32(&in));

		if (is_wanted)
			return (struct code){ bytes, arch };
	}
	return (struct code){ cursor__over(NULL, 0) };
}

void stored__add_label(struct strbuf *names, u64 address, const char *label)
{
	strbuf__add_u64(names, address);
	strbuf__add(names, label, strlen(label) + 1);
}

static const char *stored_label(struct object *object, u64 address)
{
	struct cursor in = stored__chunk(object->stored, STORED_LABELS);

	for (bool is_new = !object->stored_labels.count; is_new && cursor__left(&in);) {
		const char **label = map__at(&object->stored_labels, cursor__u64(&in));

		*label = cursor__str(&in);
	}

	const char *const *label = map__find(&object->stored_labels, address);

	return label ? *label : NULL;
}

static struct code code_in(const struct elf_file *file, u64 start, u64 end)
{
	if (!file || elf_file__has_changed(file))
		return (struct code){ cursor__over(NULL, 0) };
	return (struct code){ elf_file__bytes_at(file, start, end - start), file->arch,
			      timespec__ns(file->modified) };
}

/* The kernel patches its code as it runs, so its memory is truer than its image. */
static struct code kernel_code(struct object *object, u64 start, u64 end)
{
	struct kernel_symbols *kernel = &object->set->kernel;
	LOCK(&kernel->lock);
	bool is_this_boot = !object->set->options->vmlinux && kernel->anchor_address &&
			    kernel_symbols__is_running(object->set) &&
			    kallsyms__find(KALLSYMS_PATH, kernel->anchor) == kernel->anchor_address;

	if (is_this_boot && !kernel->core)
		kernel->core = elf_file__open("/proc/kcore", ELF_COPIED);
	if (kernel->core) {
		return (struct code){ elf_file__bytes_at(kernel->core, start, end - start),
				      kernel->core->arch };
	}

	const struct elf_file *image = binary__code(object__binary(object));
	u64 shift = image ? kernel_symbols__shift_to_vmlinux(object) : 0;

	return code_in(image, start + shift, end + shift);
}

struct code object__code(struct object *object, u32 load, u64 start, u64 end)
{
	LOCK(&object->lock);
	const struct jit_load *generated =
		object->kind == OBJECT_JIT ? jit_code__load(&object->jit, load) : NULL;
	struct code code = stored_code(object, start);

	if (generated)
		return (struct code){
			cursor__over(generated->code,
				     generated->code ? generated->end - generated->start : 0),
			arch__by_name(object->set->header->arch ?: "") ?: arch__host()
		};
	if (cursor__left(&code.bytes))
		return code;
	return object__is_kernel(object)
		       ? kernel_code(object, start, end)
		       : code_in(binary__code(object__binary(object)), start, end);
}

static bool find_label(struct object *object, u64 address, struct symbol *found)
{
	const struct symbol *symbol = NULL;
	struct kernel_symbols *kernel = &object->set->kernel;

	if (object->kind == OBJECT_JIT) {
		const struct jit_load *load = jit_code__load(
			&object->jit, jit_code__find(&object->jit, address, UINT64_MAX));

		*found = load ? (struct symbol){ load->start, load->end, load->name }
			      : (struct symbol){ 0 };
		return load;
	}
	if (object__is_kernel(object)) {
		LOCK(&kernel->lock);

		kernel_symbols__load(object, UINT64_MAX);
		symbol = symtab__find(&kernel->table, address + kernel->shift);
		*found = symbol ? (struct symbol){ symbol->start - kernel->shift, 0, symbol->name }
				: (struct symbol){ 0 };
		return symbol;
	}
	symbol = symtab__find(binary__symbols(object__binary(object)), address)
			 ?: binary__variable_at(object->binary, address);
	*found = symbol ? *symbol : (struct symbol){ 0 };
	return symbol;
}

bool object__label(struct object *object, u64 address, struct strbuf *out)
{
	LOCK(&object->lock);
	SCOPED(arena) scratch = { 0 };
	struct symbol symbol = { .start = address, .name = stored_label(object, address) };

	if (!symbol.name && !find_label(object, address, &symbol))
		return false;
	strbuf__puts(out, object__name_of(object, symbol.name, LANGUAGE_UNKNOWN, &scratch));
	if (address > symbol.start)
		strbuf__printf(out, "+%#" PRIx64, address - symbol.start);
	return true;
}
