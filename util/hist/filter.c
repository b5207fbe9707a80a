#include "util/hist/filter.h"

struct error *pattern__set(struct pattern *pattern, const char *text)
{
	char reason[128];

	pattern__exit(pattern);

	int failure = regcomp(&pattern->compiled, text, REG_EXTENDED | REG_NOSUB);

	pattern->is_set = !failure;
	if (!failure) {
		pattern->text = xstrdup(text);
		return NULL;
	}
	regerror(failure, &pattern->compiled, reason, sizeof(reason));
	return error__usage("'%s' is not a regular expression: %s", text, reason);
}

bool pattern__matches(const struct pattern *pattern, const char *name)
{
	return pattern->is_set && regexec(&pattern->compiled, name, 0, NULL, 0) == 0;
}

bool pattern__lists(const struct pattern *pattern, const char *name)
{
	for (const char *at = pattern->text; at && *name && (at = strstr(at, name)); at++)
		if ((at == pattern->text || strchr("^|(", at[-1])) &&
		    strchr("$|)", at[strlen(name)]))
			return true;
	return false;
}

void pattern__exit(struct pattern *pattern)
{
	if (pattern->is_set)
		regfree(&pattern->compiled);
	free(TAKE(pattern->text));
	pattern->is_set = false;
}

void filter__exit(struct filter *filter)
{
	vector__free(&filter->times);
	vector__free(&filter->cpus);
	vector__free(&filter->pids);
	vector__free(&filter->tids);
	strlist__exit(&filter->comms);
	strlist__exit(&filter->objects);
	strlist__exit(&filter->symbols);
	pattern__exit(&filter->focus);
	pattern__exit(&filter->hide);
}
