#include "util/probe/usdt.h"

#include <ctype.h>

enum {
	NT_STAPSDT = 3,
	NOTE_ALIGNMENT = 4,
};

static struct cursor take_padded(struct cursor *cursor, u32 size)
{
	struct cursor part = cursor__split(cursor, size);

	cursor__bytes(cursor, MIN(-size % NOTE_ALIGNMENT, cursor__left(cursor)));
	return part;
}

void usdt_notes__read(usdt_notes *notes, const struct elf_file *file)
{
	struct cursor all = elf_file__section_bytes(file, ".note.stapsdt");
	size_t word_size = file->header.e_ident[EI_CLASS] == ELFCLASS32 ? sizeof(u32) : sizeof(u64);
	struct elf_section base;
	bool has_base = elf_file__find_section(file, ".stapsdt.base", &base);

	while (cursor__left(&all)) {
		u32 owner_size = cursor__u32(&all), size = cursor__u32(&all),
		    type = cursor__u32(&all);
		struct cursor owner = take_padded(&all, owner_size), body = take_padded(&all, size);
		struct usdt_note note = { .address = cursor__word(&body, word_size) };
		u64 linked_base = cursor__word(&body, word_size);
		/* Prelinking moves the code, but leaves the notes as they are. */
		u64 shift = has_base && linked_base ? base.header.sh_addr - linked_base : 0;

		note.semaphore = cursor__word(&body, word_size);
		note.provider = cursor__str(&body);
		note.name = cursor__str(&body);
		note.arguments = cursor__str(&body);
		note.address += shift;
		note.semaphore += note.semaphore ? shift : 0;
		if (type == NT_STAPSDT && text__equal(cursor__str(&owner), "stapsdt") &&
		    !body.overrun)
			vector__push(notes, note);
	}
}

bool usdt_note__has_shadowed_semaphore(const struct usdt_note *note, const struct elf_file *file)
{
	u64 offset;

	if (!note->semaphore || !elf_file__offset_of(file, note->semaphore, &offset))
		return false;
	vector__for_each(segment, &file->segments)
		if (segment->writable && segment->end <= offset &&
		    offset < roundup(segment->end, (u64)getpagesize()))
			return true;
	return false;
}

/* Appends the kernel's name for the register that this is a part of. False if it has none. */
static bool add_register(struct strbuf *out, const char *name, size_t length)
{
	static const char *const x86[] = { "ax", "bx", "cx", "dx", "si", "di", "bp", "sp" };
	char *end;
	unsigned long number = strtoul(name + !!length, &end, 10);
	size_t wide = length == 3 && strchr("re", *name);

	if (length > 1 && isdigit((u8)name[1]) && strchr("rxw", *name) && number <= 30 &&
	    end + 1 >= name + length) {
		strbuf__printf(out, "%%%c%lu", *name == 'r' ? 'r' : 'x', number);
		return true;
	}
	array__for_each(whole, x86) {
		bool is_low_byte =
			length == 2 && name[0] == **whole && name[1] == 'l' && (*whole)[1] == 'x';

		if (is_low_byte || (length >= 2 && strncmp(name + wide, *whole, 2) == 0)) {
			strbuf__printf(out, "%%%s", *whole);
			return true;
		}
	}
	return false;
}

static bool add_memory(struct strbuf *out, long long offset, const char *base, size_t length)
{
	strbuf__printf(out, "%+lld(", offset);

	bool is_known = add_register(out, base, length);

	strbuf__putc(out, ')');
	return is_known;
}

/* x86 has "$5", "%eax" and "-8(%rbp)". Arm has "5", "x0" and "[sp, 12]". */
static bool add_operand(struct strbuf *out, const char *operand)
{
	const char *digits = operand + (*operand == '$');
	char *rest;
	long long number = strtoll(digits, &rest, 0);

	if (rest > digits && !*rest) {
		strbuf__printf(out, "\\%lld", number);
		return true;
	}
	if (text__after(rest, "(%") && text__ends_with(rest, ")") && !strchr(rest, ','))
		return add_memory(out, number, rest + strlen("(%"), strlen(rest) - strlen("(%)"));
	if (*operand == '[') {
		size_t length = strcspn(operand + 1, ",]");
		const char *offset = operand + 1 + length;

		number = strtoll(offset + strspn(offset, ", #"), &rest, 0);
		return text__equal(rest, "]") && add_memory(out, number, operand + 1, length);
	}
	operand += *operand == '%';
	return !strpbrk(operand, "(:+") && add_register(out, operand, strlen(operand));
}

/*
 * "SIZE@OPERAND", where the size is negative for a signed number, and "f" follows it for a float.
 */
static struct usdt_argument translate(const char *text)
{
	struct usdt_argument argument = { 0 };
	SCOPED(strbuf) source = { 0 };
	const char *at = strchr(text, '@');
	long size = at ? strtol(text, NULL, 10) : 8;
	unsigned int bits = size == 1 || size == -1   ? 8
			    : size == 2 || size == -2 ? 16
			    : size == 4 || size == -4 ? 32
						      : 64;

	snprintf(argument.type, sizeof(argument.type), "%c%u", size < 0 ? 's' : 'u', bits);
	if (add_operand(&source, at ? at + 1 : text) && source.count < sizeof(argument.source))
		memcpy(argument.source, source.data, source.count);
	return argument;
}

size_t usdt_note__translate(const struct usdt_note *note,
			    struct usdt_argument arguments[MOST_USDT_ARGUMENTS])
{
	size_t count = 0;

	for (const char *rest = note->arguments;
	     *(rest += strspn(rest, " ")) && count < MOST_USDT_ARGUMENTS;) {
		size_t length = strcspn(rest, " [");

		length += rest[length] == '[' ? strcspn(rest + length, "]") : 0;
		length += rest[length] == ']';

		AUTO_FREE char *text = xstrndup(rest, length);

		arguments[count++] = translate(text);
		rest += length;
	}
	return count;
}
