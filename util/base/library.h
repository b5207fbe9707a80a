/*
 * Libraries that are loaded on first use. Their tables take milliseconds to relocate, which every
 * run of prof would otherwise pay.
 */
#pragma once

#include "util/base/error.h"

#include <dlfcn.h>

static inline MUST_CHECK struct error *library__open(const char *name, const char *package,
						     void **handle)
{
	*handle = dlopen(name, RTLD_LAZY);
	return *handle ? NULL
		       : error__remedy(error__new("%s", dlerror()), "Install the package %s.",
				       package);
}

/* A function of the library, with the type that its header gives it. */
#define LIBRARY_FUNCTION(handle, name) ((typeof(&(name)))dlsym(handle, #name))
