/*
 * Steps over the frames of HotSpot's own code, in a copy of the stack, and names them.
 *
 * Compiled code keeps no frame pointer, but each method's frame has one size. The interpreter's
 * frames are linked by frame pointer, and each holds its method. Every caller is checked before
 * it is taken.
 */
#pragma once

#include "util/runtime/java/jvm.h"
#include "util/unwind/unwinder.h"

enum java_walk_end {
	JAVA_WALK_LEFT,	     /* the last frame is now native code's, and the unwinder can go on */
	JAVA_WALK_STUCK,     /* no caller could be shown */
	JAVA_WALK_CODE_GONE, /* what ran there at the time is not known */
};

/* Adds script frames after the walk's last frame, which is in the code cache. */
enum java_walk_end java_frames__walk(struct jvm *jvm, const struct task_view *task,
				     struct unwinding *walk);
/* For a chain that the kernel made. False if some of its code is not known. */
bool java_frames__name_chain(struct jvm *jvm, u64 when, struct unwinding *walk);
/* The innermost frame at an address. False if it is not known. */
bool java_frames__name_address(struct jvm *jvm, u64 when, u64 pc, struct script_frame *frame);
