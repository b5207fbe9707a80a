#include "util/symbol/allocators.h"

#include "util/base/text.h"

bool name__is_of_allocator(const char *name)
{
	static const char *const prefixes[] = {
		"operator new",	     "_Znw",	       "_Zna",
		"__rust_alloc",	     "__rust_realloc", "__rdl_",
		"__rustc::__r",	     "alloc::alloc::", "alloc::raw_vec::",
		"std::sys::alloc::",
	};

	/* Rust's methods may have their type in angle brackets. */
	array__for_each(prefix, prefixes)
		if (text__after(name + (*name == '<'), *prefix))
			return true;
	return false;
}
