/*
 * A traced process gains no privileges at exec, and stops only once that has been decided. But none
 * of the new program has run by then, so the process can be made to exec it again, untraced.
 */
#pragma once

#include "util/base/types.h"

/* At a STOP_EXEC: whether the new program would have had any. */
bool privileges__are_due(s32 pid);
/*
 * Call it at a STOP_EXEC, and detach the process next. False if the program should have had
 * privileges, and must do without them.
 */
bool privileges__restore(s32 pid);
