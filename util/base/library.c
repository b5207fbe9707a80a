#include "util/base/library.h"

#include <dlfcn.h>

struct error *library__open(const char *name, const char *package, void **handle)
{
	*handle = dlopen(name, RTLD_LAZY);
	return *handle ? NULL
		       : error__remedy(error__new("%s", dlerror()), "Install the package %s.",
				       package);
}

void *library__find(void *handle, const char *function)
{
	return dlsym(handle, function);
}
