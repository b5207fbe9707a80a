/* The decoder library, which is loaded on first use. */
#pragma once

#include "util/base/library.h"

#include <Zydis/Zydis.h>

MUST_CHECK struct error *zydis__open(void **library);
