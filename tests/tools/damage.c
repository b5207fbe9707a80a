/* damage SEED FILE: prints a copy that is cut short or corrupted, the same for the same seed. */
#include "util/base/file.h"

enum {
	EDGE = 4 * KIB /* headers lie at the two ends, so those get most of the blows */
};

static size_t below(size_t limit)
{
	return (size_t)random() % limit;
}

static size_t choose_offset(size_t size)
{
	size_t near = below(MIN(size, EDGE));
	const size_t offsets[] = { near / 8, near, size - 1 - near, below(size), below(size) };

	return offsets[below(COUNT_OF(offsets))];
}

static void corrupt(struct strbuf *bytes)
{
	const u64 values[] = { 0,	  1,	   UINT64_MAX, INT64_MAX,	   BIT(63),
			       INT32_MAX, BIT(31), below(100), (u64)random() << 16 };
	size_t width = BIT(below(4)), offset = choose_offset(bytes->count) / width * width;

	if (below(3) == 0)
		((u8 *)bytes->data)[offset] ^= (u8)BIT(below(8));
	else
		memcpy(bytes->data + offset, &values[below(COUNT_OF(values))],
		       MIN(width, bytes->count - offset));
}

int main(int argc, char **argv)
{
	SCOPED(strbuf) bytes = { 0 };

	if (argc != 3 || !file__read(&bytes, "%s", argv[2]) || !bytes.count)
		return EXIT_FAILURE;
	srandom((unsigned int)strtoul(argv[1], NULL, 10));
	if (below(4) == 0)
		bytes.count = choose_offset(bytes.count);
	else
		for (size_t left = BIT(below(6)); left; left--)
			corrupt(&bytes);
	return file__write_all(STDOUT_FILENO, bytes.data, bytes.count) ? EXIT_SUCCESS
								       : EXIT_FAILURE;
}
