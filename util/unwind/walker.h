/* Turns a sample into frames, whatever form its stack was recorded in. */
#pragma once

#include "util/data/coverage.h"
#include "util/unwind/unwinder.h"

/* A place in code, in terms that hold across processes. */
struct frame {
	/*
	 * In the object's file, or the address itself if it has none. For a caller it is that of
	 * the return address less one, which lies in the call.
	 */
	u64 offset;
	u32 object;
	u32 load; /* for JIT code: see object__load_at(). For an unknown object: a frame_mark */
};

/* Frames that stand for the missing outer part of a stack, or for missing samples. */
enum frame_mark {
	MARK_NONE,
	MARK_CUT,
	MARK_BROKEN,
	MARK_MISSED,
	MARK_NO_SCRIPT, /* all of a stack, in a view of script frames alone */
	MARK_LABEL,	/* see names__label() */
	MARK_SYSCALL,	/* the call that a sample is of; its offset is the syscall_record__id() */
	MARK_UNSAMPLED, /* plus an enum time_kind */
};

struct walked_frame {
	struct frame frame;
	u64 address; /* as recorded */
};

typedef VECTOR(struct walked_frame) walked_frames;

/* How many of a result's outer frames are return addresses that still mean the same, and where. */
struct lasting_frames {
	size_t count;
	const struct space *space;
	u64 batch, since;
};

/* One for each thread. */
struct walker {
	const struct arch *arch;
	struct unwinder unwinder;
	struct unwinding unwinding;
	u64_vector chain;     /* the last sample's, as a plain callchain */
	walked_frames frames; /* the last result: innermost first, and never empty */
	size_t nr_new; /* of those. The outer ones are those of the result before, as most are */
	walked_frames previous;
	struct lasting_frames lasting;
	struct cached_frame *cache; /* of callers, by address; made on first use */
};

struct frame frame__at(const struct task_view *task, u64 address, bool in_kernel);
/* The frame of the sample's own instruction. */
struct frame frame__of_sample(const struct task_view *task, const struct sample *sample);
/* One end of a branch, which does not say whether it is the kernel's. */
struct frame frame__of_branch(const struct task_view *task, u64 address);

static inline bool frame__is_mark(const struct frame *frame)
{
	return frame->object <= UNKNOWN_KERNEL_OBJECT && frame->load != MARK_NONE;
}

static inline struct frame frame__of_unsampled_time(enum time_kind kind)
{
	bool in_kernel = kind == TIME_IN_KERNEL || kind == TIME_EXITING;

	return (struct frame){ .object = in_kernel ? UNKNOWN_KERNEL_OBJECT : UNKNOWN_USER_OBJECT,
			       .load = MARK_UNSAMPLED + kind };
}

/* Whether samples with these fields have stacks. */
static inline bool sample_types__have_stacks(u64 sample_types)
{
	return sample_types & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
}

void walker__init(struct walker *walker, const struct arch *arch, struct cfi_store *store);
/* Sets only `walker->chain` and `walker->unwinding`, and says how the user stack came out. */
enum stack_state walker__make_chain(struct walker *walker, const struct task_view *task,
				    const struct sample *sample);
/* Sets `walker->frames` to at most `max_frames` frames, and says how the user stack came out. */
enum stack_state walker__walk(struct walker *walker, const struct task_view *task,
			      const struct sample *sample, size_t max_frames);
/* Says that the caller has changed `walker->frames`. They are then the last result. */
void walker__note_change(struct walker *walker);
void walker__exit(struct walker *walker);

/*
 * For a vector that has an item for each frame of the result before, or is empty: keeps the items
 * of the outer frames that the last result shares, and puts room for its other frames in front.
 * Returns how many those are, for the caller to fill in.
 */
#define walker__keep_shared(walker, items) \
	walker__keep_shared_(walker, (untyped_vector *)(items), sizeof(*(items)->data))

static inline size_t walker__keep_shared_(const struct walker *walker, untyped_vector *items,
					  size_t item_size)
{
	size_t count = walker->frames.count, nr_new = items->count ? walker->nr_new : count;

	if (items->count != count)
		vector__splice_(items, 0, items->count - (count - nr_new), nr_new, item_size);
	return nr_new;
}
