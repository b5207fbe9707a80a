/* Records each process's arguments, if it lives until its exec has been seen. */
#pragma once

#include "util/live/observer.h"

/* The records get the trailer of `event`. */
struct observer *arguments_watch__new(const struct event *event);
