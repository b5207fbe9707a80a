#include "util/sampler/ptrace/privileges.h"

#include "util/base/file.h"
#include "util/sampler/ptrace/injection.h"
#include "util/task/proc.h"
#include "util/task/thread-memory.h"

#include <elf.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

static bool is_privileged(s32 pid, struct stat *program)
{
	AUTO_FREE char *path = format_new(PROC_PATH "/%d/exe", pid);

	/* One that may be run but not read hides its process, and is mostly such a program. */
	if (stat(path, program) != 0)
		return errno == EACCES;
	return (program->st_mode & (S_ISUID | S_ISGID)) ||
	       getxattr(path, "security.capability", NULL, 0) > 0;
}

/* The address of the path that was given to exec, or 0. */
static u64 find_path(s32 pid)
{
	SCOPED(strbuf) contents = { 0 };

	file__read(&contents, PROC_PATH "/%d/auxv", pid);
	for (size_t at = 0; at + sizeof(Elf64_auxv_t) <= contents.count; at += sizeof(Elf64_auxv_t))
		if (load_u64(contents.data + at) == AT_EXECFN)
			return load_u64(contents.data + at + sizeof(u64));
	return 0;
}

/* It does not if it names a script, whose interpreter has been given other arguments. */
static bool leads_to(s32 pid, u64 address, const struct stat *program)
{
	char given[PATH_MAX] = "";
	struct stat found;

	thread_memory__read(pid, address, given, sizeof(given) - 1);

	AUTO_FREE char *path =
		format_new(PROC_PATH "/%d/%s/%s", pid, *given == '/' ? "root" : "cwd", given);

	return stat(path, &found) == 0 && found.st_dev == program->st_dev &&
	       found.st_ino == program->st_ino;
}

/* The stack starts with the number of arguments. Two lists follow, each ended by NULL. */
static bool exec_again(s32 pid, u64 path)
{
	struct thread_status status;
	struct injection injection;
	struct tracee tracee;
	u64 count;

	if (!tracee__read(&tracee, pid) || tracee__stub(&tracee) != stub__of_host() ||
	    !thread_status__read(&status, pid) ||
	    !thread_memory__read(pid, tracee__sp(&tracee), &count, sizeof(count)) ||
	    !injection__prepare(&injection, &tracee, &status, injection__find_vdso_end(pid)))
		return false;

	u64 arguments = tracee__sp(&tracee) + sizeof(u64);
	u64 environment = arguments + (count + 1) * sizeof(u64);

	injection__add_call(&injection,
			    &(struct call){ .number = SYS_execve,
					    .arguments = { path, arguments, environment } });
	return injection__start(&injection);
}

bool privileges__are_due(s32 pid)
{
	struct stat program;

	return geteuid() && is_privileged(pid, &program);
}

bool privileges__restore(s32 pid)
{
	struct stat program = { 0 };

	if (!geteuid() || !is_privileged(pid, &program))
		return true;

	u64 path = find_path(pid);

	return path && leads_to(pid, path, &program) && exec_again(pid, path);
}
