/* Says so if addresses were asked for, and an event's samples have none. Most events never do. */
#pragma once

#include "util/live/observer.h"

struct observer *address_check__new(void);
