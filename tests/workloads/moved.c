/*
 * moved MODE SECONDS [FILE [OFFSET]]: runs code that does not lie where the loader would put it.
 * It prints its pid when the code is in place.
 *
 * anonymous, memfd: `main` calls `in_library` in the library FILE, whose code it has replaced by a
 *     copy in such memory.
 * unloaded, overwritten: it runs a loop of its own at the address that `in_library` had, with the
 *     library gone or still there.
 * zipped: it maps the library from OFFSET on in FILE, and calls it there. $ENTRY is its address.
 * silent, appends, rewrites: it runs the loop at two fixed addresses. With the last two modes it
 *     names the second of those "announced" in its perf map.
 *
 * With -DLIBRARY this is that library.
 */
#include "work.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdint.h>

#ifdef LIBRARY

void in_library(long rounds);

void in_library(long rounds)
{
	spin(rounds);
}

#else

typedef void function(long rounds);

enum {
	ROUNDS = 100000,
	FIXED_ADDRESS = 0x10000000,
	LOOP_SPACING = 64,
	ANY_ACCESS = PROT_READ | PROT_WRITE | PROT_EXEC,
	LARGEST_LIBRARY = 1 << 20,
};

#ifdef __aarch64__
static const uint32_t loop[] = { 0xf1000400, 0x54ffffe1, 0xd65f03c0 }; /* subs; b.ne; ret */
#else
static const uint8_t loop[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 }; /* dec; jnz; ret */
#endif

struct text {
	char *within, *start;
	size_t size;
};

static int find_text(struct dl_phdr_info *object, size_t size, void *argument)
{
	struct text *text = argument;
	uintptr_t page = (uintptr_t)getpagesize();

	for (int i = 0; i < object->dlpi_phnum; i++) {
		uintptr_t start = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr;
		uintptr_t end = start + object->dlpi_phdr[i].p_memsz;

		if ((uintptr_t)text->within >= start && (uintptr_t)text->within < end) {
			text->start = (char *)(start & -page);
			text->size = ((end + page - 1) & -page) - (start & -page);
			return 1;
		}
	}
	return 0;
}

static void map_at(void *start, size_t size, int fd)
{
	if (mmap(start, size, ANY_ACCESS, MAP_FIXED | MAP_PRIVATE | (fd < 0 ? MAP_ANONYMOUS : 0),
		 fd, 0) != start)
		err(2, "mmap");
}

static function *put_loop(char *at)
{
	memcpy(at, loop, sizeof(loop));
	__builtin___clear_cache(at, at + sizeof(loop));
	return (function *)at;
}

static function *replace_text(const char *mode, const char *path)
{
	void *library = dlopen(path, RTLD_NOW);
	struct text text = { .within = library ? dlsym(library, "in_library") : NULL };
	int fd = strcmp(mode, "memfd") == 0 ? memfd_create("text", 0) : -1;

	if (!dl_iterate_phdr(find_text, &text))
		refuse("cannot load %s", path);

	char *copy = memcpy(malloc(text.size), text.start, text.size);

	if (strcmp(mode, "unloaded") == 0)
		dlclose(library);
	if (fd >= 0 && ftruncate(fd, (off_t)text.size) != 0)
		err(2, "ftruncate");
	map_at(text.start, text.size, fd);
	memcpy(text.start, copy, text.size);
	if (fd < 0 && strcmp(mode, "anonymous") != 0)
		put_loop(text.within);
	free(copy);
	mprotect(text.start, text.size, PROT_READ | PROT_EXEC);
	return (function *)text.within;
}

static function *map_from_zip(const char *path, off_t offset)
{
	char *start = mmap(NULL, LARGEST_LIBRARY, PROT_READ | PROT_EXEC, MAP_PRIVATE,
			   open(path, O_RDONLY), offset);

	if (start == MAP_FAILED || !getenv("ENTRY"))
		refuse("cannot map %s", path);
	return (function *)(start + strtol(getenv("ENTRY"), NULL, 16));
}

/* It waits first, so that prof has seen the map as the process found it. */
static void announce(const char *how, const void *code)
{
	char path[64];

	for_cpu_seconds(0.3) spin(ROUNDS);
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());

	FILE *map = fopen(path, how);

	if (!map)
		err(2, "%s", path);
	fprintf(map, "%p %zx announced\n", code, sizeof(loop));
	fclose(map);
}

int main(int argc, char **argv)
{
	const char *mode = mode_argument(
		argc, argv, 1,
		"|anonymous|memfd|unloaded|overwritten|zipped|silent|appends|rewrites|");
	function *first, *second;

	if (argc > 4) {
		first = second = map_from_zip(argv[3], (off_t)argument(argc, argv, 4, 0));
	} else if (argc > 3) {
		first = second = replace_text(mode, argv[3]);
	} else {
		map_at((void *)FIXED_ADDRESS, (size_t)getpagesize(), -1);
		first = put_loop((char *)FIXED_ADDRESS);
		second = put_loop((char *)FIXED_ADDRESS + LOOP_SPACING);
		if (strcmp(mode, "silent") != 0)
			announce(strcmp(mode, "appends") == 0 ? "a" : "w", second);
	}
	printf("%d\n", getpid());
	fflush(stdout);
	for_cpu_seconds(argument(argc, argv, 2, 1))
	{
		first(ROUNDS);
		second(ROUNDS);
	}
	return 0;
}

#endif
