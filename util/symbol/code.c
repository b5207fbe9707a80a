#include "util/symbol/code.h"

#include "util/base/pool.h"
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
			return (struct code){ .bytes = bytes, .arch = arch };
	}
	return (struct code){ .bytes = cursor__over(NULL, 0) };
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

struct code object__code(struct object *object, u32 load, u64 start, u64 end)
{
	LOCK(&object->lock);
	struct code code = stored_code(object, start);

	return cursor__left(&code.bytes) || !object->operations->read_code
		       ? code
		       : object->operations->read_code(object, load, start, end);
}

bool object__label(struct object *object, u64 address, struct strbuf *out)
{
	LOCK(&object->lock);
	SCOPED(arena) scratch = { 0 };
	struct symbol symbol = { .start = address, .name = stored_label(object, address) };

	if (!symbol.name && !(object->operations->find_label &&
			      object->operations->find_label(object, address, &symbol)))
		return false;
	strbuf__puts(out, object__name_of(object, symbol.name, LANGUAGE_UNKNOWN, &scratch));
	if (address > symbol.start)
		strbuf__printf(out, "+%#" PRIx64, address - symbol.start);
	return true;
}
