/*
 * generated own|link|foreign|twice|unnamed: runs x86 code from anonymous memory and announces it in
 * a perf map. `twice` then names it "second" and runs it as long again. `unnamed` writes no map,
 * and runs until it is killed. $LINE is the map's format, followed by a full stop.
 *
 * generated precompiled: as .NET does, runs the code from a .dll, and names it in a jitdump if
 * asked.
 */
#include "work.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* dec %rdi; jnz .-3; ret */
static const unsigned char count_down[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
static char path[64];

static int announce(const char *how, const void *code, size_t size)
{
	char *format = getenv("LINE");
	int is_link = strcmp(how, "link") == 0;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());

	FILE *map = format ? fopen(is_link ? "/tmp/elsewhere" : path, "w") : NULL;

	if (!map)
		return -1;
	format[strlen(format) - 1] = '\0';
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
	fprintf(map, format, (unsigned long)code, (unsigned int)size);
	fclose(map);
	if (is_link)
		return symlink("/tmp/elsewhere", path);
	return strcmp(how, "foreign") == 0 ? chown(path, 12345, 12345) : 0;
}

static void *write_and_map(const char *name, const void *bytes, size_t size)
{
	int file = open(name, O_RDWR | O_CREAT | O_APPEND, 0600);

	return write(file, bytes, size) < 0
		       ? MAP_FAILED
		       : mmap(NULL, size, PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0);
}

static int run_precompiled(void)
{
	static const uint32_t header[10] = { 0x4a695444, 1, sizeof(header) };
	struct {
		uint32_t type, size;
		uint64_t time, pid_and_tid, mapped_at, start, length, number;
		char name_and_code[24];
	} load = { 0, sizeof(load), .length = sizeof(count_down), .name_and_code = "made up" };

	snprintf(path, sizeof(path), "/tmp/jit-%d.dump", getpid());
	if (getenv("DOTNET_PerfMapEnabled"))
		write_and_map(path, header, sizeof(header));

	void *code = write_and_map("library.dll", count_down, sizeof(count_down));

	load.start = (uintptr_t)code;
	if (getenv("DOTNET_PerfMapEnabled"))
		write_and_map(path, &load, sizeof(load));
	for_cpu_seconds(0.1)((void (*)(long))code)(1000000);
	return printf("%s\n", path) < 0;
}

int main(int argc, char **argv)
{
	const char *mode =
		mode_argument(argc, argv, 1, "|own|link|foreign|twice|unnamed|precompiled|");

	if (strcmp(mode, "precompiled") == 0)
		return run_precompiled();

	void *code = mmap(NULL, sizeof(count_down), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (code == MAP_FAILED ||
	    (strcmp(mode, "unnamed") != 0 && announce(mode, code, sizeof(count_down)) != 0))
		return 1;
	memcpy(code, count_down, sizeof(count_down));
	for_cpu_seconds(strcmp(mode, "unnamed") == 0 ? 1000 : 0.25)((void (*)(long))code)(1000000);
	if (strcmp(mode, "twice") == 0) {
		dprintf(open(path, O_WRONLY | O_APPEND), "%p %zx second\n", code,
			sizeof(count_down));
		for_cpu_seconds(0.25)((void (*)(long))code)(1000000);
	}
	return 0;
}
