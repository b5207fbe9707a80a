#include "util/runtime/runtime.h"

#include <fnmatch.h>

const struct runtime *const all_runtimes[] = {
	&runtime_node,	 &runtime_java, &runtime_python,
	&runtime_dotnet, &runtime_ruby, &runtime_php,
	&runtime_perl,	 &runtime_lua,	NULL,
};

const struct runtime *runtimes__of_language(u32 number)
{
	return number < COUNT_OF(all_runtimes) ? all_runtimes[number] : NULL;
}

bool runtime__owns_file(const struct runtime *runtime, const char *name)
{
	return runtime->own_file && fnmatch(runtime->own_file, name, FNM_EXTMATCH) == 0;
}

bool runtimes__is_trampoline(const char *name)
{
	for_each_runtime(runtime)
		if (runtime->trampoline_prefix && text__after(name, runtime->trampoline_prefix))
			return true;
	return false;
}

static void mend_lines(struct jit_load *load, struct arena *arena)
{
	for_each_runtime(runtime)
		if (runtime->mend_lines)
			runtime->mend_lines(load, arena);
}

const struct jit_quirks runtimes_jit_quirks = { .is_trampoline = runtimes__is_trampoline,
						.mend_lines = mend_lines };

static const struct runtime *find_precompiler(const char *path)
{
	for_each_runtime(runtime)
		if (runtime->precompiled_suffix &&
		    text__ends_with(path, runtime->precompiled_suffix))
			return runtime;
	return NULL;
}

bool runtimes__is_precompiled(const char *path)
{
	return find_precompiler(path);
}

const struct runtime *runtimes__find_maker(const struct machine *machine,
					   const struct object *object)
{
	if (object->kind != OBJECT_JIT)
		return find_precompiler(object->path);

	const struct space *space =
		machine__view(machine, object->pid, object->pid, UINT64_MAX).space;
	const struct runtime *found = NULL;

	if (!space)
		return NULL;
	space__for_each_span(span, space) {
		for_each_runtime(runtime) {
			if (!runtime__owns_file(runtime, span->object->name))
				continue;
			if (found && found != runtime) /* either may have made it */
				return NULL;
			found = runtime;
		}
	}
	return found;
}

void runtimes__generalize_name(struct strbuf *name)
{
	for_each_runtime(runtime)
		if (runtime->generalize_name)
			runtime->generalize_name(name);
}
