#include "util/hist/name-filter.h"

/* A list from a file may have thousands. */
enum {
	MOST_MISSES_LISTED = 3
};

bool filter__names_functions(const struct filter *filter)
{
	return filter->symbols.count || filter->focus.is_set || filter->hide.is_set;
}

static bool is_listed(const struct strlist *list, const struct function *function)
{
	aliases__for_each(alias, function->aliases)
		if (strlist__contains(list, alias))
			return true;
	return strlist__contains(list, function->name) ||
	       (function->symbol && strlist__contains(list, function->symbol));
}

bool filter__wants_function(const struct filter *filter, const struct function *function)
{
	if (object__is_kernel(function->object) ? filter->hides_kernel : filter->hides_user)
		return false;
	return (filter__list_allows(&filter->objects, function__object_name(function)) ||
		strlist__contains(&filter->objects, function->object->path)) &&
	       (!filter->symbols.count || is_listed(&filter->symbols, function));
}

bool pattern__matches_function(const struct pattern *pattern, const struct function *function)
{
	if (!pattern->is_set)
		return false;
	aliases__for_each(alias, function->aliases)
		if (pattern__lists(pattern, alias))
			return true;
	return pattern__matches(pattern, function->name) ||
	       (function->symbol && pattern__lists(pattern, function->symbol));
}

/* The names that a filter could have matched, and those of them that are worth suggesting. */
struct known_names {
	struct interner all;
	struct strlist shown;
};

static void known_names__exit(struct known_names *known)
{
	interner__exit(&known->all);
	strlist__exit(&known->shown);
}

static void known_names__add(struct known_names *known, const char *name)
{
	size_t nr_known = known->all.items.count;

	if (interner__add_str(&known->all, name) == nr_known)
		strlist__add(&known->shown, name);
}

static void note_miss(const char *option, const char *typed, const char *kind,
		      const struct known_names *known, struct strlist *notes)
{
	AUTO(error) *miss = text__suggest(error__new("%s: '%s' matches no %s", option, typed, kind),
					  typed, &known->shown);

	vector__push(notes, miss->remedy ? format_new("%s. %s", miss->message, miss->remedy)
					 : xstrdup(miss->message));
}

static void note_misses(const char *option, const struct strlist *wanted, const char *kind,
			const struct known_names *known, struct strlist *notes)
{
	size_t nr_misses = 0;

	vector__for_each(name, wanted)
		if (interner__find(&known->all, *name, strlen(*name)) == NO_ID &&
		    nr_misses++ < MOST_MISSES_LISTED)
			note_miss(option, *name, kind, known, notes);
	if (nr_misses > MOST_MISSES_LISTED)
		vector__push(notes, format_new("%s: %zu names in all match no %s", option,
					       nr_misses, kind));
}

static bool misses_all(const struct pattern *pattern, const struct names *names)
{
	vector__for_each(function, &names->functions)
		if (pattern__matches_function(pattern, &function->value))
			return false;
	return pattern->is_set;
}

static void check_functions(const struct filter *filter, const struct names *names,
			    struct strlist *notes)
{
	static const char kind[] = "sampled function";
	bool focus_misses = misses_all(&filter->focus, names),
	     hide_misses = misses_all(&filter->hide, names);
	SCOPED(known_names) known = { 0 };

	if (!filter->symbols.count && !focus_misses && !hide_misses)
		return;
	vector__for_each(function, &names->functions)
		known_names__add(&known, function->value.name);
	vector__for_each(function, &names->functions) {
		if (function->value.symbol)
			interner__add_str(&known.all, function->value.symbol);
		aliases__for_each(alias, function->value.aliases)
			interner__add_str(&known.all, alias);
	}
	note_misses("--symbols", &filter->symbols, kind, &known, notes);
	if (focus_misses)
		note_miss("--focus", filter->focus.text, kind, &known, notes);
	if (hide_misses)
		note_miss("--hide", filter->hide.text, kind, &known, notes);
}

static void check_objects(const struct filter *filter, const struct names *names,
			  struct strlist *notes)
{
	SCOPED(known_names) known = { 0 };

	vector__for_each(function, &names->functions) {
		known_names__add(&known, function__object_name(&function->value));
		interner__add_str(&known.all, function->value.object->path);
	}
	note_misses("--dsos", &filter->objects, "sampled object", &known, notes);
}

static void check_comms(const struct filter *filter, const struct machine *machine,
			struct strlist *notes)
{
	SCOPED(known_names) known = { 0 };

	vector__for_each(comm, &machine->comms.items)
		known_names__add(&known, comm->bytes);
	/* A task with no name is shown as ":tid", which the machine does not list. */
	vector__for_each(comm, &filter->comms)
		if (**comm == ':')
			interner__add_str(&known.all, *comm);
	note_misses("--comms", &filter->comms, "command", &known, notes);
}

void filter__list_misses(const struct filter *filter, const struct names *names,
			 const struct machine *machine, struct strlist *notes)
{
	if (filter->comms.count)
		check_comms(filter, machine, notes);
	if (filter->objects.count)
		check_objects(filter, names, notes);
	if (filter__names_functions(filter))
		check_functions(filter, names, notes);
}
