#include "util/syscall/signature.h"

#include "util/base/text.h"
#include "util/syscall/declarations.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>

/* The first rule that fits a parameter decides. Lists have spaces between words; NULL fits all. */
static const struct rule {
	const char *calls, *parameters;
	enum value_form form;
	const struct constant *constants;
} rules[] = {
#define NAMED(list) FORM_NAMED, (list)
	{ "open openat open_by_handle_at mq_open", "flags oflag", NAMED(open_flags) },
	{ "pipe2 dup3 eventfd2 epoll_create1 inotify_init1 signalfd4 timerfd_create userfaultfd",
	  "flags", NAMED(descriptor_flags) },
	{ "openat2", "how", FORM_FLAGS_FIRST, open_flags },
	{ "access faccessat faccessat2", "mode", NAMED(access_modes) },
	{ "faccessat2", "flags", NAMED(access_flags) },
	{ "newfstatat fstatat64 statx unlinkat linkat fchownat fchmodat2 utimensat execveat name_to_handle_at",
	  "flag flags", NAMED(at_flags) },
	{ "renameat2", "flags", NAMED(rename_flags) },
	{ NULL, "whence", NAMED(seek_origins) },
	{ "fcntl fcntl64", "cmd", NAMED(fcntl_commands) },
	{ "flock", "cmd", NAMED(flock_operations) },
	{ "ioctl", "cmd", NAMED(ioctl_requests) },
	{ "fadvise64 fadvise64_64", "advice", NAMED(file_advice) },
	{ "mount", "flags", NAMED(mount_flags) },
	{ NULL, "prot", NAMED(protections) },
	{ "mmap mmap2", "flags", NAMED(map_flags) },
	{ "mremap", "flags", NAMED(remap_flags) },
	{ "msync", "flags", NAMED(sync_flags) },
	{ NULL, "behavior", NAMED(memory_advice) },
	{ "clone unshare setns", "clone_flags unshare_flags flags", NAMED(clone_flags) },
	{ "clone3", "uargs", FORM_FLAGS_FIRST, clone_flags },
	{ "wait4 waitid waitpid", "options", NAMED(wait_options) },
	{ "futex futex_time64", "op", NAMED(futex_operations) },
	{ "prctl", "option", NAMED(prctl_options) },
	{ "arch_prctl", "option", NAMED(arch_prctl_options) },
	{ NULL, "resource", NAMED(resources) },
	{ "rt_sigprocmask", "how", NAMED(mask_changes) },
	{ NULL, "which_clock clockid", NAMED(clocks) },
	{ "clock_nanosleep clock_nanosleep_time64 timer_settime timerfd_settime", "flags",
	  NAMED(timer_flags) },
	{ "getrandom", "flags", NAMED(random_flags) },
	{ "epoll_ctl", "op", NAMED(epoll_operations) },
	{ "socket socketpair", "family", NAMED(address_families) },
	{ "socket socketpair", "type", NAMED(socket_types) },
	{ "accept4", "flags", NAMED(descriptor_flags) },
	{ "getsockopt setsockopt", "level", NAMED(socket_levels) },
	{ "shutdown", "how", NAMED(shutdown_directions) },
	{ "send sendto sendmsg sendmmsg recv recvfrom recvmsg recvmmsg recvmmsg_time64", "flags",
	  NAMED(message_flags) },
#undef NAMED
	{ "bind connect sendto", "umyaddr uservaddr addr", FORM_SOCKET_ADDRESS, NULL },
	{ "pipe pipe2 socketpair", "fildes usockvec", FORM_FILLED_PAIR, NULL },
	{ "readlink readlinkat getcwd", "buf", FORM_FILLED_TEXT, NULL },
	{ "execve execveat", "argv", FORM_STRINGS, NULL },
	{ NULL, "rqtp utime tsp uts u_abs_timeout", FORM_TIME, NULL },
	{ "epoll_pwait2 semtimedop io_getevents futex_wait futex_waitv", "timeout", FORM_TIME,
	  NULL },
	{ "acct umount umount2 name_to_handle_at", "name", FORM_PATH, NULL },
	{ "sethostname setdomainname", "name", FORM_POINTER, NULL },
	{ NULL,
	  "filename pathname path oldname newname from_pathname to_pathname dir_name new_root put_old specialfile special",
	  FORM_PATH, NULL },
	{ NULL, "name uname u_name dev_name type _type _description _key _fs_name name_user",
	  FORM_STRING, NULL },
	{ "close_range", "fd", FORM_UNSIGNED, NULL },
	{ "pidfd_getfd", "fd", FORM_SIGNED, NULL },
	{ "execveat", "fd", FORM_DIRECTORY, NULL },
	{ NULL, "dfd olddfd newdfd from_dfd to_dfd mountdirfd", FORM_DIRECTORY, NULL },
	{ NULL,
	  "fd fildes oldfd newfd epfd ufd pidfd fd_in fd_out in_fd out_fd fdin fdout fs_fd group_fd ruleset_fd fanotify_fd mqdes",
	  FORM_DESCRIPTOR, NULL },
	{ "rseq", "sig", FORM_HEX, NULL },
	{ NULL, "sig", FORM_SIGNAL, NULL },
	{ "umask", "mask", FORM_MODE, NULL },
	{ "arch_prctl", "arg2", FORM_HEX, NULL },
	{ NULL, "addr start brk new_addr newsp tls", FORM_POINTER, NULL },
	{ NULL, "flags flag mask arg arg2 arg3 arg4 arg5 val3 off", FORM_HEX, NULL },
};

static const char returning_descriptors[] =
	"open openat openat2 creat open_by_handle_at open_tree open_tree_attr dup dup2 dup3 socket accept accept4 epoll_create epoll_create1 eventfd eventfd2 signalfd signalfd4 timerfd_create inotify_init inotify_init1 fanotify_init memfd_create memfd_secret userfaultfd perf_event_open pidfd_open pidfd_getfd io_uring_setup fsopen fsmount fspick mq_open";
static const char returning_addresses[] = "mmap mmap2 mremap brk shmat map_shadow_stack";

/* In the order of their numbers, from 1. */
static const char *const socketcalls[LAST_SOCKETCALL - FIRST_SOCKETCALL] = {
	"socket",     "bind",	 "connect", "listen",  "accept",   "getsockname", "getpeername",
	"socketpair", "send",	 "recv",    "sendto",  "recvfrom", "shutdown",	  "setsockopt",
	"getsockopt", "sendmsg", "recvmsg", "accept4", "recvmmsg", "sendmmsg",
};

#define TLS_FIRST \
	"unsigned long clone_flags, void *newsp, int *parent_tidptr, void *tls, int *child_tidptr"

/* Where an ABI departs from the declaration, which is x86-64's. */
static const struct {
	enum syscall_abi abi;
	const char *name, *parameters;
} departures[] = {
	{ ABI_I386, "clone", TLS_FIRST },
	{ ABI_ARM64, "clone", TLS_FIRST },
	{ ABI_I386, "mmap", "void *arguments" },
	{ ABI_I386, "select", "void *arguments" },
};

static const struct syscall_declaration *by_number[NR_SYSCALL_ABIS][NR_SYSCALL_NUMBERS];

static int compare_with_name(const void *name, const void *declaration)
{
	return strcmp(name, ((const struct syscall_declaration *)declaration)->name);
}

static void index_declarations(void)
{
	for (size_t i = 0; i < nr_syscall_declarations; i++)
		for (enum syscall_abi abi = 0; abi < NR_SYSCALL_ABIS; abi++)
			if (syscall_declarations[i].numbers[abi] != NO_SYSCALL_NUMBER)
				by_number[abi][syscall_declarations[i].numbers[abi]] =
					&syscall_declarations[i];
	for (size_t i = 0; i < COUNT_OF(socketcalls); i++)
		by_number[ABI_I386][FIRST_SOCKETCALL + 1 + i] =
			bsearch(socketcalls[i], syscall_declarations, nr_syscall_declarations,
				sizeof(*syscall_declarations), compare_with_name);
}

static u32 abi_of(u32 id)
{
	return id >> 16;
}

static u32 number_of(u32 id)
{
	return (u16)id;
}

static const struct syscall_declaration *find_declaration(u32 id)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, index_declarations);
	return abi_of(id) < NR_SYSCALL_ABIS && number_of(id) < NR_SYSCALL_NUMBERS
		       ? by_number[abi_of(id)][number_of(id)]
		       : NULL;
}

/* The name of the call with this syscall_record__id(), or NULL. */
static const char *syscall__name(u32 id)
{
	const struct syscall_declaration *declaration = find_declaration(id);

	return declaration ? declaration->name : NULL;
}

void syscall__append_name(u32 id, struct strbuf *out)
{
	const char *name = syscall__name(id);

	if (name)
		strbuf__puts(out, name);
	else
		strbuf__printf(out, "syscall_%u", number_of(id));
}

static bool has_word(const char *list, const char *word)
{
	size_t length = strlen(word);

	for (const char *at = list; length && (at = strstr(at, word)); at += length)
		if ((at == list || at[-1] == ' ') && (!at[length] || at[length] == ' '))
			return true;
	return false;
}

/* A name such as `type` or `name` is a string in one call, and a number or a struct in another. */
static bool suits_type(enum value_form form, const char *type)
{
	bool is_pointer = strchr(type, '*');

	if (form == FORM_PATH || form == FORM_STRING)
		return strstr(type, "char *");
	if (form == FORM_TIME)
		return strstr(type, "timespec");
	return form == FORM_POINTER || is_pointer == (form >= FORM_PATH);
}

static const struct rule *find_rule(const char *call, const char *parameter, const char *type)
{
	array__for_each(rule, rules)
		if (has_word(rule->parameters, parameter) &&
		    (!rule->calls || has_word(rule->calls, call)) && suits_type(rule->form, type))
			return rule;
	return NULL;
}

static bool is_pointer(const char *type)
{
	return strchr(type, '*') || strstr(type, "cap_user_") || strstr(type, "aio_context_t");
}

static enum value_form form_of_type(const char *type)
{
	if (is_pointer(type))
		return FORM_POINTER;
	if (strstr(type, "umode_t"))
		return FORM_MODE;
	return strstr(type, "unsigned") || strstr(type, "size_t") || strstr(type, "u32") ||
			       strstr(type, "u64")
		       ? FORM_UNSIGNED
		       : FORM_SIGNED;
}

static u8 size_of_type(const char *type, u8 word_size)
{
	if (is_pointer(type))
		return word_size;
	if (strstr(type, "loff_t") || strstr(type, "u64"))
		return sizeof(u64);
	return strstr(type, "long") || strstr(type, "size_t") || strstr(type, "off_t")
		       ? word_size
		       : sizeof(u32);
}

/* Returns the slot after it. */
static size_t add_parameter(struct signature *signature, const char *declared, size_t slot)
{
	struct parameter *parameter = &signature->parameters[signature->nr_parameters++];
	u8 word_size = signature->abi == ABI_I386 ? sizeof(u32) : sizeof(u64);
	const char *name = declared + strlen(declared);

	while (name > declared && !strchr(" *", name[-1]))
		name--;

	AUTO_FREE char *type = xstrndup(declared, (size_t)(name - declared));
	const struct rule *rule = find_rule(signature->name, name, type);

	*parameter = (struct parameter){ .form = rule ? rule->form : form_of_type(type),
					 .slot = (u8)slot,
					 .size = size_of_type(type, word_size),
					 .constants = rule ? rule->constants : NULL };
	snprintf(parameter->name, sizeof(parameter->name), "%s", name);
	parameter->takes_two_slots = parameter->size > word_size && slot + 1 < NR_SYSCALL_ARGUMENTS;
	if (parameter->form == FORM_TIME)
		parameter->size = 2 * (text__ends_with(signature->name, "64") ? 8 : word_size);
	return slot + 1 + parameter->takes_two_slots;
}

static void add_unknown_parameters(struct signature *signature)
{
	for (int slot = 0; slot < NR_SYSCALL_ARGUMENTS; slot++) {
		struct parameter *parameter = &signature->parameters[signature->nr_parameters++];

		*parameter = (struct parameter){ .form = FORM_HEX, .slot = (u8)slot, .size = 8 };
		snprintf(parameter->name, sizeof(parameter->name), "arg%d", slot);
	}
}

static void add_parameters(struct signature *signature, const char *declared)
{
	SCOPED(strlist) items = { 0 };
	size_t slot = 0;

	array__for_each(departure, departures)
		if (departure->abi == signature->abi &&
		    text__equal(departure->name, signature->name))
			declared = departure->parameters;
	if (text__equal(declared, "...")) {
		add_unknown_parameters(signature);
		return;
	}
	strlist__split(&items, declared, ",");
	for (size_t i = 0; i < items.count && slot < NR_SYSCALL_ARGUMENTS; i++)
		slot = add_parameter(signature, items.data[i], slot);
}

/* The mode is the last, and follows the flags. */
static size_t count_used_by_open(const struct signature *signature, const u64 *arguments)
{
	u64 flags = arguments[signature->nr_parameters - 2];

	return signature->nr_parameters - !(flags & (O_CREAT | (O_TMPFILE & ~O_DIRECTORY)));
}

static size_t count_used_by_futex(const struct signature *signature, const u64 *arguments)
{
	switch ((int)arguments[1] & FUTEX_CMD_MASK) {
	case FUTEX_UNLOCK_PI:
	case FUTEX_TRYLOCK_PI:
		return 2;
	case FUTEX_WAKE:
	case FUTEX_WAKE_BITSET:
		return 3;
	case FUTEX_WAIT:
	case FUTEX_WAIT_BITSET:
	case FUTEX_LOCK_PI:
	case FUTEX_LOCK_PI2:
		return 4;
	default:
		return signature->nr_parameters;
	}
}

static size_t count_used_by_fcntl(const struct signature *signature, const u64 *arguments)
{
	int command = (int)arguments[1];

	return signature->nr_parameters - (command == F_GETFD || command == F_GETFL);
}

static enum syscall_role role_of(const char *name)
{
	return has_word("clone clone3 fork vfork", name) ? ROLE_FORKS
	       : has_word("execve execveat", name)	 ? ROLE_EXECS
	       : has_word("exit exit_group", name)	 ? ROLE_EXITS
							 : ROLE_PLAIN;
}

enum syscall_role syscall__role(u32 id)
{
	return role_of(syscall__name(id) ?: "");
}

static struct signature *make_signature(const struct syscall_declaration *declaration,
					enum syscall_abi abi)
{
	struct signature *signature = NEW(struct signature);
	const char *name = declaration->name;

	*signature = (struct signature){
		.name = name,
		.abi = abi,
		.role = role_of(name),
		.result = has_word(returning_descriptors, name) ? FORM_DESCRIPTOR
			  : has_word(returning_addresses, name) ? FORM_POINTER
			  : text__equal(name, "umask")		? FORM_MODE
								: FORM_SIGNED,
		.count_used = has_word("open openat", name)	     ? count_used_by_open
			      : has_word("futex futex_time64", name) ? count_used_by_futex
			      : has_word("fcntl fcntl64", name)	     ? count_used_by_fcntl
								     : NULL,
	};
	add_parameters(signature, declaration->parameters);
	return signature;
}

static struct signature unknown_signature;

static void make_unknown_signature(void)
{
	unknown_signature.abi = ABI_OTHER;
	add_unknown_parameters(&unknown_signature);
}

/* Most runs meet few calls, so each is worked out when it is first asked for. */
const struct signature *syscall__signature(u32 id)
{
	static struct signature *_Atomic made[NR_SYSCALL_ABIS][NR_SYSCALL_NUMBERS];
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	const struct syscall_declaration *declaration = find_declaration(id);

	if (!declaration) {
		pthread_once(&once, make_unknown_signature);
		return &unknown_signature;
	}

	struct signature *_Atomic *kept = &made[abi_of(id)][number_of(id)];
	struct signature *known = *kept;

	if (known)
		return known;

	AUTO_FREE struct signature *own = make_signature(declaration, abi_of(id));

	return atomic_compare_exchange_strong(kept, &known, own) ? TAKE(own) : known;
}
