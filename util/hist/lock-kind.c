#include "util/hist/lock-kind.h"

#include <fnmatch.h>
#include <linux/futex.h>

/* A function's role is the kind of lock that it takes, or one of these. */
enum {
	ROLE_PLUMBING = NR_LOCK_KINDS,
	ROLE_CALLER
};

/* What a futex holds when it is a mutex with waiters, by a custom that glibc began. */
enum {
	CONTENDED = 2
};

struct known_names {
	u8 role;
	const char *names; /* for fnmatch() */
};

/* The first that fits counts. */
static const struct known_names user_functions[] = {
	{ .role = LOCK_CONDITION,
	  .names = "*(_)pthread_cond_*|*@(Condvar|CondVar|condition_variable)*::[Ww]ait*" },
	{ .role = LOCK_FUTEX,
	  .names = "*(_)pthread_@(*join*|barrier_wait|once*)|std::thread::@(park*|join*)" },
	{ .role = LOCK_RWLOCK,
	  .names =
		  "*(_)pthread_rwlock_*|*@(RwLock|shared_mutex|SharedMutex)*::*@(lock|read|write)*" },
	{ .role = LOCK_SEMAPHORE,
	  .names =
		  "*(_)?(new_)sem_*wait*|sem?(timed)op|PGSemaphoreLock|std::*_semaphore*::*acquire*" },
	{ .role = LOCK_MUTEX,
	  .names = "*(_)pthread_mutex_*lock*|__lll_*lock_wait*|mtx_*lock|*[Mm]utex*::?(_)[Ll]ock*"
		   "|runtime.lock?(2)" },
	{ .role = ROLE_PLUMBING,
	  .names = "?(<)@(std|core|lock_api|parking_lot?(_core))::*|__gthread_*|*futex*|syscall"
		   "|__@(glibcxx_rwlock|timedwait|syscall_cp)*|wait?(_for|_until)<*" },
	{ 0 },
};

static const struct known_names kernel_functions[] = {
	{ .role = LOCK_KERNEL_MUTEX, .names = "*(_)?(rt_|ww_)mutex_?(slow)lock*" },
	{ .role = LOCK_KERNEL_RWSEM,
	  .names = "*(_)?(percpu_)@(rwsem_*|down_read*|down_write*)|mmap_@(read|write)_lock*" },
	{ .role = ROLE_PLUMBING, .names = "*@(schedule|perf_|trace|context_switch|task_switch)*" },
	{ 0 },
};

const char *lock_kind__name(enum lock_kind kind)
{
	static const char *const names[NR_LOCK_KINDS] = {
		[LOCK_MUTEX] = "mutex",
		[LOCK_RWLOCK] = "rwlock",
		[LOCK_SEMAPHORE] = "semaphore",
		[LOCK_KERNEL_MUTEX] = "kernel-mutex",
		[LOCK_KERNEL_RWSEM] = "kernel-rwsem",
		[LOCK_KERNEL_OTHER] = "kernel-lock",
		[LOCK_CONDITION] = "condition",
		[LOCK_FUTEX] = "futex",
	};

	return names[kind];
}

static bool matches(const char *name, const char *alternatives)
{
	AUTO_FREE char *pattern = format_new("@(%s)", alternatives);

	return fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

static u8 find_role(const struct function *function)
{
	const struct known_names *known =
		object__is_kernel(function->object) ? kernel_functions : user_functions;

	for (; known->names; known++)
		if (matches(function->name, known->names))
			return known->role;
	return function->is_mark || matches(function->object->name,
					    "@(libc|libpthread|libstdc++|libc++|ld-musl)[-.]*")
		       ? ROLE_PLUMBING
		       : ROLE_CALLER;
}

static u8 role_of(struct lock_classifier *classifier, u32 function)
{
	vector__resize(&classifier->roles, classifier->names->functions.count);

	u8 *role = &classifier->roles.data[function];

	if (!*role)
		*role = find_role(names__function(classifier->names, function));
	return *role;
}

/* The outermost kind counts: a condition variable, for one, is built from a mutex. */
static void read_function(struct lock_classifier *classifier, u32 function, enum lock_kind *kind,
			  u32 *caller)
{
	u8 role = *caller == NO_ID ? role_of(classifier, function) : ROLE_PLUMBING;

	if (role == ROLE_CALLER)
		*caller = function;
	else if (role != ROLE_PLUMBING)
		*kind = role;
}

struct lock_call lock_classifier__read(struct lock_classifier *classifier, struct id_list stack)
{
	const struct names *names = classifier->names;
	struct lock_call call = { .caller = NO_ID, .kernel_caller = NO_ID };

	for (size_t i = 0; i < stack.count && call.caller == NO_ID; i++) {
		const struct named_frame *frame =
			names__frame(names, classifier->frame_ids->data[stack.data[i]]);
		struct id_list sites = names__sites_of(names, frame);
		bool in_kernel =
			object__is_kernel(names__function_at(names, frame->own_site)->object);

		for (size_t j = 0; j < sites.count; j++)
			read_function(classifier, names__site(names, sites.data[j])->function,
				      in_kernel ? &call.kernel_kind : &call.kind,
				      in_kernel ? &call.kernel_caller : &call.caller);
	}
	return call;
}

void lock_classifier__exit(struct lock_classifier *classifier)
{
	vector__free(&classifier->roles);
}

static enum lock_kind kind_of_futex(const struct lock_call *call, const struct wait_object *futex)
{
	int command = futex->operation & FUTEX_CMD_MASK;
	bool is_like_mutex = futex->owner_tid || command == FUTEX_LOCK_PI ||
			     (command == FUTEX_WAIT && futex->value == CONTENDED);

	/* pthread_cond_wait() ends by taking its mutex again. */
	if (is_like_mutex && (!call->kind || call->kind == LOCK_CONDITION))
		return LOCK_MUTEX;
	return call->kind ?: LOCK_FUTEX;
}

static enum lock_kind kind_of_kernel_lock(u16 flags)
{
	return flags & (KERNEL_LOCK_READ | KERNEL_LOCK_WRITE) ? LOCK_KERNEL_RWSEM
	       : flags & (KERNEL_LOCK_MUTEX | KERNEL_LOCK_RT) ? LOCK_KERNEL_MUTEX
							      : LOCK_KERNEL_OTHER;
}

enum lock_kind lock_call__identify(const struct lock_call *call, struct wait_object *object)
{
	if (object->kind == WAIT_ON_KERNEL_LOCK)
		return kind_of_kernel_lock(object->operation);
	if (object->kind == WAIT_ON_SEMAPHORE)
		return LOCK_SEMAPHORE;
	if (object->kind != WAIT_ON_FUTEX)
		return call->kernel_kind ?: call->kind;

	enum lock_kind kind = kind_of_futex(call, object);

	/* Each of these has two futexes, side by side. */
	if (kind == LOCK_RWLOCK || kind == LOCK_CONDITION) {
		u64 offset = object->address % sizeof(u64);

		object->address -= offset;
		object->shared.offset -= offset;
	}
	return kind;
}
