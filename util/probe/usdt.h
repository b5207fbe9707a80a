/* The probes that a program declares itself (USDT, or SDT), in the notes that <sys/sdt.h> makes. */
#pragma once

#include "util/base/text.h"
#include "util/symbol/elf.h"

/* One place of a probe. Its strings are untrusted, and lie in the file. */
struct usdt_note {
	const char *provider, *name;
	const char *arguments; /* in the assembler's syntax, such as "-4@%edi 8@16(%rsp)" */
	u64 address;
	u64 semaphore; /* the address of a count that the program tests first, or 0 */
};

typedef VECTOR(struct usdt_note) usdt_notes;

void usdt_notes__read(usdt_notes *notes, const struct elf_file *file);
/*
 * While a file is loaded, the kernel raises a semaphore in the first writable map of its page. lld
 * and mold may put the end of another segment on that page.
 */
bool usdt_note__has_shadowed_semaphore(const struct usdt_note *note, const struct elf_file *file);

/* An argument in the kernel's syntax. */
struct usdt_argument {
	char source[48]; /* empty if the kernel cannot fetch it */
	char type[4];
};

enum {
	MOST_USDT_ARGUMENTS = 12
};

/* Returns how many there are. */
size_t usdt_note__translate(const struct usdt_note *note,
			    struct usdt_argument arguments[MOST_USDT_ARGUMENTS]);
