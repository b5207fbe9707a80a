/*
 * A tracer runs in a process of its own, so that the traced threads never wait for prof, and are
 * left in good order even if prof is stopped or killed. A socket carries requests to it, and
 * records back.
 */
#pragma once

#include "util/data/sample.h"
#include "util/runtime/reading.h"
#include "util/sampler/ptrace/stop.h"

#include <poll.h>

/* The tracer holds records back for this long, so as not to wake prof for each. */
#define TRACER_DELAY_NS (10 * NSEC_PER_MSEC)

struct tracer_request {
	enum {
		REQUEST_PAUSE,
		REQUEST_RESUME,
		REQUEST_FRAMES, /* of `pid`, by `layout` */
		REQUEST_NO_FRAMES,
		REQUEST_THREAD,	 /* seize `tid` */
		REQUEST_PROCESS, /* and the other threads of `pid`, also those to come */
	} kind;
	s32 pid, tid;
	struct script_layout layout;
};

static inline const struct script_layout *
tracer_request__layout(const struct tracer_request *request)
{
	return request->kind == REQUEST_FRAMES ? &request->layout : NULL;
}

/* The tracer's side. */
struct tracer_link {
	int socket;
	struct pollfd stops;
	struct strbuf out; /* records to send */
	size_t nr_sent;	   /* of its bytes */
};

struct tracer_operations {
	void (*obey)(void *tracer, const struct tracer_request *request);
	/* Called at once, and then at each period. */
	void (*tick)(void *tracer);
	void (*handle_stop)(void *tracer, struct stop *stop);
	/* Stops sampling. It is called, and stops are handled, until it returns true. */
	bool (*wind_down)(void *tracer);
};

/* Runs a tracer until prof has no more use for it, or has died. */
void tracer_link__serve(struct tracer_link *link, const struct tracer_operations *operations,
			void *tracer, u64 tick_ns);
/* Sends what the socket takes without waiting. */
void tracer_link__flush(struct tracer_link *link);
/* Whether prof is so far behind that samples should be counted as lost. */
bool tracer_link__is_full(const struct tracer_link *link);

/* prof's side. */
struct tracer_process {
	int socket, far_end;
	pid_t pid; /* 0 until it is started */
	const struct event *readings;
	struct strbuf received; /* what is not whole yet */
};

/* These two return false, with errno set, on failure. */
bool tracer_process__init(struct tracer_process *process, const struct event *readings);
/* `run` gets a copy of prof's memory, none of its descriptors, and gives the exit status. */
bool tracer_process__start(struct tracer_process *process,
			   int (*run)(struct tracer_link *link, void *context), void *context);
/* Any thread may call it. */
void tracer_process__request(const struct tracer_process *process,
			     const struct tracer_request *request);
void tracer_process__set_enabled(const struct tracer_process *process, bool enabled);
void tracer_process__read_frames(const struct tracer_process *process, s32 pid,
				 const struct script_layout *layout);
/* Appends what has come, never parting readings from their sample. False once it has ended. */
bool tracer_process__receive(struct tracer_process *process, struct strbuf *round);
/* Ends it, and appends the rest. */
void tracer_process__finish(struct tracer_process *process, struct strbuf *round);
/* Returns its exit status. */
int tracer_process__exit(struct tracer_process *process);
