#include "util/runtime/java/hotspot.h"

#include "util/base/text.h"

#define LARGEST_STRUCTURE (16 * MIB)

enum {
	FIRST_MARKING_EPOCH = 2,
	MOST_FLAGS = 4096,
	MOST_COUNTERS = 4096,
	/* From this version, packed numbers have no zero bytes. */
	FIRST_JAVA_WITHOUT_ZEROES = 20,
	LONGEST_PACKED_NUMBER = 5,
	FIRST_BYTE_THAT_GOES_ON = 192,
	BITS_PER_PACKED_BYTE = 6,
};

struct cursor peek__at(struct peek *in, u64 address, size_t size)
{
	if (in->has_failed)
		return cursor__over(NULL, 0);
	array__for_each(window, in->windows) {
		u64 offset = address - window->start;

		if (offset < window->size && size <= window->size - offset)
			return cursor__over(window->bytes + offset, window->size - offset);
	}

	struct peek_window *window = &in->windows[in->nr_reads++ % NR_PEEK_WINDOWS];

	window->start = address;
	window->size =
		in->jvm->read_memory(in->jvm->pid, address, window->bytes, sizeof(window->bytes));
	in->has_failed = window->size < size;
	return cursor__over(window->bytes, in->has_failed ? 0 : window->size);
}

u64 peek__number(struct peek *in, u64 address, size_t size)
{
	struct cursor bytes = peek__at(in, address, size);
	u64 number = 0;

	cursor__copy(&bytes, &number, size);
	return number;
}

/* Reading from the object's start brings its other fields too. */
u64 peek__field(struct peek *in, u64 object, enum hotspot_fact field)
{
	if (object)
		peek__at(in, object, 1);
	return peek__number(in, object + hotspot__fact(in->jvm, field),
			    in->jvm->facts[field].width);
}

void peek__bytes(struct peek *in, u64 address, u64 size, struct strbuf *out)
{
	in->has_failed |= size > LARGEST_STRUCTURE;
	if (in->has_failed || !size)
		return;
	if (size <= PEEK_WINDOW_SIZE) {
		struct cursor bytes = peek__at(in, address, size);

		strbuf__add(out, bytes.at, MIN(size, cursor__left(&bytes)));
	} else if (in->jvm->read_memory(in->jvm->pid, address, vector__spare(out, size), size) ==
		   size) {
		out->count += size;
	} else {
		in->has_failed = true;
	}
}

struct short_name peek__name(struct peek *in, u64 address)
{
	struct short_name name = { 0 };

	for (size_t i = 0; address && i + 1 < sizeof(name.text); i++) {
		name.text[i] = (char)peek__number(in, address + i, 1);
		if (!name.text[i])
			break;
	}
	return name;
}

bool hotspot__is_flag_set(const struct hotspot *jvm, const char *name)
{
	struct peek in = { .jvm = jvm };
	u64 flag = peek__variable(&in, FLAGS), count = peek__variable(&in, NR_FLAGS);

	for (u64 i = 0; i < MIN(count, MOST_FLAGS); i++, flag += hotspot__fact(jvm, FLAG_SIZE))
		if (text__equal(peek__name(&in, peek__field(&in, flag, FLAG_NAME)).text, name))
			return peek__number(&in, peek__field(&in, flag, FLAG_ADDRESS), 1);
	return false;
}

u64 hotspot__find_counter(const struct hotspot *jvm, const char *name)
{
	struct peek in = { .jvm = jvm };
	u64 all = peek__variable(&in, COUNTERS), count = peek__field(&in, all, NR_COUNTERS);
	u64 counter = all + peek__field(&in, all, FIRST_COUNTER);

	for (u64 i = 0; i < MIN(count, MOST_COUNTERS);
	     i++, counter += peek__field(&in, counter, COUNTER_LENGTH))
		if (text__equal(
			    peek__name(&in, counter + peek__field(&in, counter, COUNTER_NAME)).text,
			    name))
			return counter + peek__field(&in, counter, COUNTER_VALUE);
	return 0;
}

u64 hotspot__count_collections(struct peek *in)
{
	if (hotspot__has(in->jvm, VM_MARKING_EPOCH))
		return peek__variable(in, VM_MARKING_EPOCH) - FIRST_MARKING_EPOCH;

	u64 heap = peek__variable(in, VM_HEAP);

	return heap ? peek__field(in, heap, HEAP_COLLECTIONS) : 0;
}

u32 hotspot__unpack(const struct hotspot *jvm, struct cursor *in)
{
	u32 lowest = jvm->version >= FIRST_JAVA_WITHOUT_ZEROES, sum = 0;

	for (u32 i = 0; i < LONGEST_PACKED_NUMBER; i++) {
		u8 byte = cursor__u8(in);

		sum += (byte - lowest) << (BITS_PER_PACKED_BYTE * i);
		if (byte < FIRST_BYTE_THAT_GOES_ON)
			break;
	}
	return sum;
}
