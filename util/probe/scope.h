/*
 * The programs and libraries in which a probe's name is looked up: those that a command will start
 * with, or those that running processes have mapped, in whatever container.
 */
#pragma once

#include "util/symbol/binary.h"
#include "util/task/target.h"

struct probe_file {
	char *path;	 /* as its process knows it; untrusted */
	char *open_path; /* by which the kernel finds it for this process, while the scope lives */
	struct binary *binary;
	bool is_program, is_loader;

	int fd;
	char *root;
	struct symbol_options options;
};

typedef VECTOR(struct probe_file *) probe_files;

struct probe_scope;

/* Either may be NULL, and both are copied. No file is opened until it is asked for. */
struct probe_scope *probe_scope__new(const char *command, const int_vector *pids);
/* The target's processes, those of its cgroup, or else its command. */
struct probe_scope *probe_scope__of_target(const struct target *target);
void probe_scope__delete(struct probe_scope *scope);
DEFINE_AUTO(probe_scope)

/*
 * Appends the files that `name` stands for, which the scope owns. It is a path, or a short name
 * such as "libc", also of a file that is not loaded yet. NULL is all of the scope's own.
 */
MUST_CHECK struct error *probe_scope__files(struct probe_scope *scope, const char *name,
					    probe_files *files);
/* The same for "[FILE:]NAME". Sets `*name` to the second part. */
MUST_CHECK struct error *probe_scope__files_of_name(struct probe_scope *scope, const char *text,
						    probe_files *files, const char **name);
