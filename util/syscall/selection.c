#include "util/syscall/selection.h"

#include "util/syscall/declarations.h"
#include "util/syscall/signature.h"

#include <fnmatch.h>

/* perf's and strace's names for the calls that take a path. */
static bool is_file_group(const char *pattern)
{
	return text__equal(pattern, "file") || text__equal(pattern, "%file");
}

static bool takes_path(u32 id)
{
	const struct signature *signature = syscall__signature(id);

	for (size_t i = 0; i < signature->nr_parameters; i++)
		if (signature->parameters[i].form == FORM_PATH)
			return true;
	return false;
}

static bool names_calls(const char *pattern)
{
	const char *number = text__after(pattern, "syscall_");

	if (is_file_group(pattern) || (number && *number && !number[strspn(number, "0123456789")]))
		return true;
	for (size_t i = 0; i < nr_syscall_declarations; i++)
		if (fnmatch(pattern, syscall_declarations[i].name, 0) == 0)
			return true;
	return false;
}

struct error *syscalls__suggest(struct error *error, const char *word)
{
	SCOPED(strlist) names = { 0 };

	for (size_t i = 0; i < nr_syscall_declarations; i++)
		strlist__add(&names, syscall_declarations[i].name);
	return text__suggest(error, word, &names);
}

/* An event's terms, group or C++ name may hold commas of its own. */
static size_t length_of_item(const char *list)
{
	size_t length = 0, depth = 0;
	bool is_in_terms = false, has_colon = false;

	for (; list[length] && (list[length] != ',' || depth || is_in_terms); length++) {
		depth += !!strchr("({<", list[length]);
		depth -= depth && strchr(")}>", list[length]);
		has_colon |= list[length] == ':';
		is_in_terms ^= list[length] == '/' && !has_colon;
	}
	return length;
}

struct error *syscall_selection__parse(struct syscall_selection *selection, const char *list,
				       struct strlist *others)
{
	list = text__after(list, "trace=") ?: list;

	bool excludes_all = *list == '!';

	for (size_t length;; list += length + 1) {
		length = length_of_item(list);

		bool is_marked = *list == '!';
		AUTO_FREE char *item = xstrndup(list + is_marked, length - is_marked);

		if (names_calls(item))
			strlist__add(excludes_all || is_marked ? &selection->excluded
							       : &selection->included,
				     item);
		else if (!*item)
			return error__usage("the name of a system call or an event is missing");
		else if (is_marked)
			return syscalls__suggest(
				error__usage("there is no system call '%s' to leave out", item),
				item);
		else
			strlist__add(others, item);
		if (!list[length])
			return NULL;
	}
}

static bool any_matches(const struct strlist *patterns, u32 id)
{
	SCOPED(strbuf) name = { 0 };

	if (patterns->count)
		syscall__append_name(id, &name);
	vector__for_each(pattern, patterns)
		if (is_file_group(*pattern) ? takes_path(id)
					    : fnmatch(*pattern, strbuf__str(&name), 0) == 0)
			return true;
	return false;
}

bool syscall_selection__has(const struct syscall_selection *selection, u32 id)
{
	return (!selection->included.count || any_matches(&selection->included, id)) &&
	       !any_matches(&selection->excluded, id);
}

void syscall_selection__exit(struct syscall_selection *selection)
{
	strlist__exit(&selection->included);
	strlist__exit(&selection->excluded);
}
