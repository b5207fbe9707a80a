#include "util/sampler/ptrace/stop-event.h"

#include "util/event/evlist.h"
#include "util/sampler/ptrace/stop-sample.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#define FIELDS_OF_A_STOP                                                         \
	(MADE_UP_SAMPLE_FIELDS | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | \
	 PERF_SAMPLE_STACK_USER)

bool replaced_event__init(struct replaced_event *replaced, const struct event *event,
			  bool keeps_rate)
{
	const struct perf_event_attr *sampled = &event->attr;
	struct perf_event_attr attr = { .type = sampled->type,
					.size = sampled->size,
					.config = sampled->config,
					.freq = sampled->freq,
					.sample_period = sampled->sample_period,
					.exclude_kernel = true,
					.exclude_hv = sampled->exclude_hv,
					.exclude_guest = sampled->exclude_guest };

	if (!(attr__is_clock(sampled) || attr__is_cycles(sampled)) || sampled->exclude_user ||
	    (sampled->sample_type & ~FIELDS_OF_A_STOP) ||
	    (!attr.freq && attr.sample_period < NSEC_PER_SEC / HIGHEST_STOP_FREQUENCY))
		return false;
	if (attr.freq)
		attr.sample_freq = MIN(attr.sample_freq, keeps_rate ? HIGHEST_STOP_FREQUENCY
								    : DEFAULT_STOP_FREQUENCY);
	if (attr.freq && attr__is_clock(&attr)) {
		attr.freq = false;
		attr.sample_period = NSEC_PER_SEC / attr.sample_freq;
	}
	*replaced = (struct replaced_event){ .event = event, .attr = attr };
	return true;
}

/* A first period of random length gives a short thread its fair chance of a sample. */
bool stop_event__open(struct stop_event *event, const struct replaced_event *replaced, s32 tid)
{
	struct perf_event_attr attr = replaced->attr;

	if (!attr.freq)
		attr.sample_period = 1 + (u64)(drand48() * (double)attr.sample_period);
	*event = (struct stop_event){ .replaced = replaced,
				      .fd = perf_event_open(&attr, tid, NO_CPU, -1, 0),
				      .is_in_first_period = !attr.freq };
	return event->fd >= 0 &&
	       fcntl(event->fd, F_SETOWN_EX,
		     &(struct f_owner_ex){ .type = F_OWNER_TID, .pid = tid }) == 0;
}

void stop_event__close(struct stop_event *event)
{
	fd__close(&event->fd);
}

/* Returns how far the count has gone since `*count`, and brings that up to date. */
static u64 advance(const struct stop_event *event, u64 *count)
{
	u64 before = *count;

	return read(event->fd, count, sizeof(*count)) == sizeof(*count) ? *count - before : 0;
}

/* Signal 0 would mean SIGIO, which kills, so it is never set. */
void stop_event__set_signal(struct stop_event *event, int signal)
{
	bool sends = signal && fcntl(event->fd, F_SETSIG, signal) == 0;

	advance(event, &event->sampled_count);
	fcntl(event->fd, F_SETFL, sends ? O_ASYNC : 0);
}

static void end_first_period(struct stop_event *event)
{
	if (event->is_in_first_period)
		ioctl(event->fd, PERF_EVENT_IOC_PERIOD, &event->replaced->attr.sample_period);
	event->is_in_first_period = false;
}

/* The short period must end even for a thread that never stops. */
bool stop_event__has_run(struct stop_event *event)
{
	bool has_run = advance(event, &event->seen_count);

	if (event->seen_count > event->replaced->attr.sample_period)
		end_first_period(event);
	return has_run;
}

bool stop_event__raised(const struct stop_event *event, const siginfo_t *signal)
{
	return (signal->si_signo == SIGURG || signal->si_signo == SIGWINCH) &&
	       (signal->si_code == POLL_IN || signal->si_code == POLL_HUP) &&
	       signal->si_fd == event->fd;
}

/* A clock's count takes in the kernel's time, so only that of cycles can serve. */
u64 stop_event__take_period(struct stop_event *event)
{
	const struct perf_event_attr *attr = &event->replaced->attr;

	end_first_period(event);
	return attr->freq ? advance(event, &event->sampled_count) : attr->sample_period;
}
