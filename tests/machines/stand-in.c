/*
 * Preloaded, this stands in for another machine's kernel. It refuses what that kernel would, and
 * opens a clock in the place of each hardware event, whose counts it scales to the event's rate.
 * CPUs 0 and 1 are real. The others are idle: their descriptors and rings are made up.
 */
#include "tests/machines/machine.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

/* The C library's own. It is looked up once, as that takes a lock. */
#define REAL(function)                                        \
	({                                                    \
		static typeof(&(function)) real;              \
		real ?: (real = dlsym(RTLD_NEXT, #function)); \
	})
#define TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

enum {
	MOST_DESCRIPTORS = 1 << 16,
	LOCKABLE_PER_CPU = 516 * 1024,
};

struct descriptor {
	struct event event; /* first, so that a leader leads to its descriptor */
	bool is_open, is_idle, was_enabled;
	int real_cpu;
	void *ring;
	size_t ring_size;
};

static struct descriptor descriptors[MOST_DESCRIPTORS], *end_of_used = descriptors;

static struct descriptor *descriptor_of(long fd)
{
	return fd >= 0 && fd < MOST_DESCRIPTORS && descriptors[fd].is_open ? &descriptors[fd]
									   : NULL;
}

static const struct descriptor *leader_of(const struct descriptor *descriptor)
{
	return (const struct descriptor *)descriptor->event.leader ?: descriptor;
}

static int fail(int errnum)
{
	errno = errnum;
	return -1;
}

static bool is_real(int cpu)
{
	return cpu < 2 && cpu < REAL(sysconf)(_SC_NPROCESSORS_ONLN);
}

/* A task's event for one type of core runs only while the task is on such a core. */
static void choose_real_cpu(struct descriptor *descriptor)
{
	const struct event *event = &descriptor->event;
	int cpu = event->cpu;

	if (event->leader)
		cpu = leader_of(descriptor)->is_idle ? cpu : leader_of(descriptor)->real_cpu;
	else if (pmu__has_driver(event->pmu, "uncore"))
		cpu = 0;
	else if (cpu < 0 && event->pmu &&
		 pmu__has_cpu(event->pmu, 0) != pmu__has_cpu(event->pmu, 1))
		cpu = pmu__has_cpu(event->pmu, 1);
	descriptor->is_idle = !is_real(cpu) || leader_of(descriptor)->is_idle;
	descriptor->real_cpu = descriptor->is_idle ? 0 : cpu;
}

/* Page faults stand in for loads and stores, as they have addresses. */
static struct perf_event_attr real_attr(const struct event *event)
{
	struct perf_event_attr attr = event->attr;
	bool has_addresses = (attr.sample_type & PERF_SAMPLE_ADDR) &&
			     (attr.precise_ip || pmu__has_driver(event->pmu, "ibs"));

	if (event->pmu) {
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = has_addresses	 ? PERF_COUNT_SW_PAGE_FAULTS
			      : event->pid == -1 ? PERF_COUNT_SW_CPU_CLOCK
						 : PERF_COUNT_SW_TASK_CLOCK;
		attr.config1 = attr.config2 = attr.precise_ip = 0;
		attr.exclude_idle = attr.sample_period != 0;
	}
	return attr;
}

/* The real kernel decides who may open what, and that check comes before the driver's. */
static int check_permission(const struct event *event)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = sizeof(attr),
					.config = PERF_COUNT_SW_DUMMY,
					.disabled = true,
					.exclude_kernel = event->attr.exclude_kernel };
	long fd = geteuid() ? REAL(syscall)(SYS_perf_event_open, &attr, event->pid, 0, -1, 0) : 0;

	if (fd > 0)
		close((int)fd);
	return fd < 0 && errno == EACCES ? EACCES : 0;
}

static void log_open(const struct event *event, int errnum)
{
	const struct perf_event_attr *attr = &event->attr;
	const char *path = getenv("STAND_IN_LOG");
	int log = path ? open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666) : -1;

	if (log < 0)
		return;
	dprintf(log,
		"%s pmu=%s type=%u config=%#llx for=%s cpu=%d member=%d samples=%d precise=%d stack=%u exclude_kernel=%d exclude_guest=%d\n",
		errnum ? strerrorname_np(errnum) : "ok", event->pmu ? event->pmu->name : "none",
		attr->type, attr->config,
		event->pid < 0 ? "cpu"
		: event->pid   ? "task"
			       : "self",
		event->cpu, event->leader != NULL, attr->sample_period != 0, (int)attr->precise_ip,
		attr->sample_stack_user, (int)attr->exclude_kernel, (int)attr->exclude_guest);
	close(log);
}

static int open_event(const struct perf_event_attr *asked, int pid, int cpu, int group, long flags)
{
	struct descriptor opened = {
		.event = { .pid = flags & PERF_FLAG_PID_CGROUP ? -1 : pid,
			   .cpu = cpu,
			   .leader = (struct event *)descriptor_of(group) },
		.is_open = true,
		.was_enabled = !asked->disabled || asked->enable_on_exec,
	};
	struct event *event = &opened.event;
	int fd = -1;

	memcpy(&event->attr, asked,
	       asked->size < sizeof(event->attr) ? asked->size : sizeof(event->attr));
	event->attr.size = sizeof(event->attr);

	int errnum = check_permission(event) ?: event__init(event);

	if (!errnum) {
		struct perf_event_attr attr = real_attr(event);

		choose_real_cpu(&opened);
		fd = opened.is_idle ? eventfd(0, EFD_CLOEXEC)
				    : (int)REAL(syscall)(SYS_perf_event_open, &attr, pid,
							 opened.real_cpu, group, flags);
		errnum = fd < 0 ? errno : fd >= MOST_DESCRIPTORS ? EMFILE : 0;
	}
	log_open(event, errnum);
	if (errnum)
		return fail(errnum);
	descriptors[fd] = opened;
	event__join_group(&descriptors[fd].event);
	if (end_of_used <= &descriptors[fd])
		end_of_used = &descriptors[fd + 1];
	return fd;
}

long syscall(long number, ...)
{
	long args[6];
	va_list list;

	va_start(list, number);
	for (size_t i = 0; i < sizeof(args) / sizeof(*args); i++)
		args[i] = va_arg(list, long);
	va_end(list);
	if (number == SYS_perf_event_open)
		return open_event((void *)args[0], (int)args[1], (int)args[2], (int)args[3],
				  args[4]);
	if ((number == SYS_openat2 && kernel__is_before(5, 6)) ||
	    (number == SYS_pidfd_open && kernel__is_before(5, 3)))
		return fail(ENOSYS);
	return REAL(syscall)(number, args[0], args[1], args[2], args[3], args[4], args[5]);
}

int close(int fd)
{
	if (descriptor_of(fd))
		descriptors[fd].is_open = false;
	return REAL(close)(fd);
}

static uint64_t idle_id(const struct descriptor *descriptor)
{
	return (1ULL << 48) + (uint64_t)(descriptor - descriptors);
}

int ioctl(int fd, unsigned long request, ...)
{
	struct descriptor *descriptor = descriptor_of(fd);
	va_list list;

	va_start(list, request);

	void *argument = va_arg(list, void *);

	va_end(list);
	if (descriptor && request == PERF_EVENT_IOC_ENABLE)
		descriptor->was_enabled = true;
	if (!descriptor || !descriptor->is_idle)
		return REAL(ioctl)(fd, request, argument);
	if (request == PERF_EVENT_IOC_ID)
		*(uint64_t *)argument = idle_id(descriptor);
	return 0;
}

/* Where there are more events than counters, they take turns. */
static double share_of_time(const struct event *event)
{
	double nr_counters = pmu__rule(event->pmu, "counters") - machine__rule("watchdog");
	double nr_events = 0;

	for (const struct descriptor *other = descriptors; other < end_of_used; other++)
		if (other->is_open && leader_of(other)->was_enabled &&
		    other->event.pmu == event->pmu && other->event.pid == event->pid &&
		    other->event.cpu == event->cpu && !other->event.leader)
			nr_events += other->event.nr_counters;
	if ((event->leader ?: event)->nr_counters > nr_counters)
		return 0;
	return nr_events > nr_counters ? nr_counters / nr_events : 1;
}

static ssize_t read_idle(const struct descriptor *descriptor, uint64_t *words)
{
	uint64_t format = descriptor->event.attr.read_format;
	size_t count = 0;

	words[count++] = format & PERF_FORMAT_GROUP ? 1 : 0;
	for (int i = 0; i < __builtin_popcountll(format & TIMES); i++)
		words[count++] = 1;
	if (format & PERF_FORMAT_GROUP)
		words[count++] = 0;
	if (format & PERF_FORMAT_ID)
		words[count++] = idle_id(descriptor);
	if (format & PERF_FORMAT_LOST)
		words[count++] = 0;
	return (ssize_t)(count * sizeof(*words));
}

/* An event that samples counts once a nanosecond, as its samples' periods do. */
ssize_t read(int fd, void *buffer, size_t size)
{
	const struct descriptor *descriptor = descriptor_of(fd);
	uint64_t *words = buffer;

	if (descriptor && descriptor->is_idle)
		return read_idle(descriptor, words);

	ssize_t result = REAL(read)(fd, buffer, size);
	const struct event *event = descriptor ? &descriptor->event : NULL;

	if (result > 0 && event && event->pmu && !event->attr.sample_period &&
	    (event->attr.read_format & (TIMES | PERF_FORMAT_GROUP)) == TIMES) {
		double share = share_of_time(event);

		words[2] = (uint64_t)((double)words[2] * share);
		words[0] = (uint64_t)((double)words[2] * event->per_ns);
	}
	return result;
}

/* perf_mmap() in kernel/events/core.c */
static bool may_lock(size_t size)
{
	struct rlimit limit;

	for (const struct descriptor *other = descriptors; other < end_of_used; other++)
		size += other->ring ? other->ring_size : 0;
	getrlimit(RLIMIT_MEMLOCK, &limit);
	return geteuid() == 0 ||
	       (double)size <= (double)limit.rlim_cur + LOCKABLE_PER_CPU * machine__rule("cpus");
}

void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	struct descriptor *descriptor = descriptor_of(fd);
	struct perf_event_mmap_page *ring;

	if (!descriptor)
		return REAL(mmap)(address, size, protection, flags, fd, offset);
	if (!may_lock(size)) {
		errno = EPERM;
		return MAP_FAILED;
	}
	ring = descriptor->is_idle
		       ? REAL(mmap)(address, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
		       : REAL(mmap)(address, size, protection, flags, fd, offset);
	if (ring == MAP_FAILED)
		return ring;
	if (descriptor->is_idle) {
		ring->data_offset = (uint64_t)getpagesize();
		ring->data_size = size - ring->data_offset;
	}
	descriptor->ring = ring;
	descriptor->ring_size = size;
	return ring;
}

int munmap(void *address, size_t size)
{
	for (struct descriptor *descriptor = descriptors; descriptor < end_of_used; descriptor++)
		if (descriptor->ring == address)
			descriptor->ring = NULL;
	return REAL(munmap)(address, size);
}

int open(const char *path, int flags, ...)
{
	char described[4096];
	va_list list;

	va_start(list, flags);

	mode_t mode = va_arg(list, mode_t);

	va_end(list);
	if (strcmp(path, "/proc/sys/kernel/nmi_watchdog") != 0)
		return REAL(open)(path, flags, mode);
	snprintf(described, sizeof(described), "%s/nmi_watchdog", getenv("SYSFS_PATH") ?: ".");
	return REAL(open)(described, flags, mode);
}

int get_nprocs(void)
{
	return (int)machine__rule("cpus");
}

int get_nprocs_conf(void)
{
	return get_nprocs();
}

long sysconf(int name)
{
	return name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF ? get_nprocs()
									    : REAL(sysconf)(name);
}
