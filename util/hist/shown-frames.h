/*
 * Which of a sample's frames a view shows, where scripts and native code share a stack.
 *
 * A run of script frames lies just outside the native frame that runs them. If the language folds
 * its interpreter, that frame's object is the interpreter of the stack; if it folds host frames,
 * only that frame is hidden. Frames are chosen before they are counted or named, so Self goes to
 * the innermost frame that is shown, in every view.
 */
#pragma once

#include "util/hist/filter.h"
#include "util/symbol/object-script.h"
#include "util/unwind/walker.h"

/* False if the choice leaves every stack as it is, which spares looking at any. */
static inline bool frame_choice__matters(enum frame_choice choice, const struct task_view *task)
{
	return unlikely(task->machine->objects->has_scripts ? choice != SHOW_ALL
							    : choice == SHOW_SCRIPT);
}

static inline struct walked_frame walked_frame__of_sample(const struct task_view *task,
							  const struct sample *sample)
{
	return (struct walked_frame){ .frame = frame__of_sample(task, sample),
				      .address = sample->ip };
}

/* As walker__walk(), but `max_frames` counts the frames that are shown. */
enum stack_state shown_frames__walk(struct walker *walker, const struct task_view *task,
				    const struct sample *sample, enum frame_choice choice,
				    size_t max_frames);

struct walked_frame shown_frames__find_own_(struct walker *walker, const struct task_view *task,
					    const struct sample *sample, enum frame_choice choice);

/* The frame that gets the sample's Self. It uses the walker only if the sample has a stack. */
static inline struct walked_frame shown_frames__own(struct walker *walker,
						    const struct task_view *task,
						    const struct sample *sample,
						    enum frame_choice choice)
{
	return frame_choice__matters(choice, task)
		       ? shown_frames__find_own_(walker, task, sample, choice)
		       : walked_frame__of_sample(task, sample);
}

/* The same, but if the sample has a stack, the walker has just walked all of it. */
struct walked_frame shown_frames__own_of_walked(const struct walker *walker,
						const struct task_view *task,
						const struct sample *sample,
						enum frame_choice choice);
