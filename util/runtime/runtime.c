#include "util/runtime/runtime.h"

const struct runtime *const all_runtimes[] = {
	&runtime_node, &runtime_java, &runtime_python, &runtime_dotnet, NULL,
};

const struct runtime *runtimes__of_language(u32 number)
{
	return number < COUNT_OF(all_runtimes) ? all_runtimes[number] : NULL;
}

bool runtimes__is_trampoline(const char *name)
{
	for_each_runtime(runtime)
		if (runtime->trampoline_prefix && text__after(name, runtime->trampoline_prefix))
			return true;
	return false;
}

bool runtimes__is_precompiled(const char *path)
{
	for_each_runtime(runtime)
		if (runtime->precompiled_suffix &&
		    text__ends_with(path, runtime->precompiled_suffix))
			return true;
	return false;
}

void runtimes__generalize_name(struct strbuf *name)
{
	for_each_runtime(runtime)
		if (runtime->generalize_name)
			runtime->generalize_name(name);
}
