/* One line of `trace`: a call, or another event between the calls. */
#pragma once

#include "util/pipeline/syscalls.h"
#include "util/ui/script/frames.h"
#include "util/ui/script/payloads.h"
#include "util/ui/trace/stacks.h"

enum line_kind {
	LINE_OF_CALL,
	LINE_OF_EVENT,
	LINE_OF_LOSS
};

struct trace_line {
	enum line_kind kind;
	u32 entry; /* in the sequence's batch; NO_ID for a call that has none */
	u64 time_ns;
	struct task_syscall of; /* its `call` is all zeroes unless it is of a call */
};

struct line_style {
	const struct sequence *sequence;
	const struct stack_texts *stacks;
	const struct frame_texts *json_frames;
	size_t most_frames; /* 0 is no limit */
	bool is_json, shows_cpus;
	u64 origin_ns; /* of the times in text */
};

/* Each thread has its own. All zeroes is ready. */
struct line_scratch {
	struct payload_texts payloads;
	struct strbuf text;
};

void trace_line__append(const struct trace_line *line, const struct line_style *style,
			struct line_scratch *scratch, struct strbuf *out);
void line_scratch__exit(struct line_scratch *scratch);
