/* From a function's name to the places where its calls begin and end. */
#pragma once

#include "util/probe/scope.h"

/* An instruction. A process has it at `offset` - a map's file offset + that map's start. */
struct probe_site {
	u64 address; /* as the file's symbols count */
	u64 offset;  /* in the file */
};

/* At each of these, the stack pointer is what it was at the entry. */
enum exit_kind {
	EXIT_RETURN,
	EXIT_TAIL_JUMP, /* another function finishes the call, and returns to the caller */
	EXIT_LOOP,	/* back to the entry, which is then passed again in the same call */
};

/* Those below are x86's condition codes: see arch/x86/condition.h. */
enum {
	CONDITION_ALWAYS = 16,
	CONDITION_UNKNOWN,
};

struct function_exit {
	struct probe_site site;
	enum exit_kind kind;
	u8 condition; /* under which a jump is taken */
	u64 target;   /* the address that a direct jump leads to, which may be a PLT stub; else 0 */
};

struct probed_function {
	const struct probe_file *file;
	char *name;	    /* demangled and printable */
	const char *symbol; /* the linker's */
	u64 start, end;	    /* addresses, without its .cold parts */
	/*
	 * Passed once in each call, with the stack and the arguments as they came. It lies after
	 * Go's check of the stack, which runs again if that grows, and may be an exit too.
	 */
	struct probe_site entry;
	VECTOR(struct function_exit) exits; /* those in its .cold parts too */
	bool is_go;
	bool has_unknown_exits; /* some of its code could not be decoded */
};

/* All zeroes is empty. It must not outlive the scope. */
struct probed_functions {
	struct probed_function *data;
	size_t count;
	size_t capacity;
};

/*
 * Appends what "[FILE:]FUNCTION" stands for; none is an error. One name can be several functions:
 * overloads, instances of a template, the compiler's clones, static functions of several units,
 * and the versions that an indirect function such as strlen chooses from.
 */
MUST_CHECK struct error *probed_functions__find(struct probed_functions *functions,
						struct probe_scope *scope, const char *name);
/* The same within files that are known already. `names_file` says whether the user chose them. */
MUST_CHECK struct error *probed_functions__find_in(struct probed_functions *functions,
						   const probe_files *files, const char *name,
						   bool names_file);
/* Appends the function that starts at an address, as a tail jump's target. False if none does. */
bool probed_functions__add_at(struct probed_functions *functions, const struct probe_file *file,
			      u64 address);
void probed_functions__exit(struct probed_functions *functions);

/* UNDECIDED without debug info. It reads all of that, so ask once for a name. */
enum tristate probed_function__has_inlined_copies(const struct probed_function *function);

/* Adds the names of a file's functions, unsorted and with repeats. */
void probe_file__list_functions(const struct probe_file *file, struct strlist *names);
