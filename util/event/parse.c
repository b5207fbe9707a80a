#include "util/event/parse.h"

#include "util/event/catalog.h"
#include "util/event/encode.h"
#include "util/event/group.h"
#include "util/event/vendor.h"

#include <ctype.h>
#include <linux/hw_breakpoint.h>

#define NAME_ENDS ",/{} \t\r\n"

struct parser {
	struct evlist *list;
	const char *text, *at;
};

/* A piece of the text. */
struct token {
	const char *at;
	int length;
};

#define TOKEN_ARGS(token) (token).length, (token).at

PRINTF(3)
static struct error *fail(const struct parser *parser, const char *at, const char *format, ...)
{
	AUTO_FREE char *text = text__printable(parser->text);
	AUTO_FREE char *what = FORMAT_ARGUMENTS(format);

	return error__usage("%s\n  %s\n  %*s", what, text, (int)(at - parser->text) + 1, "^");
}

static bool accept(struct parser *parser, char c)
{
	parser->at += strspn(parser->at, " \t\r\n");
	if (*parser->at != c)
		return false;
	parser->at++;
	return true;
}

static struct token take_until(struct parser *parser, const char *ends)
{
	parser->at += strspn(parser->at, " \t\r\n");

	struct token token = { .at = parser->at, .length = (int)strcspn(parser->at, ends) };

	parser->at += token.length;
	return token;
}

static char *token__copy(struct token token)
{
	return xstrndup(token.at, (size_t)token.length);
}

static struct error *apply_modifiers(struct parser *parser, struct token modifiers, size_t first)
{
	for (int at = 0; at < modifiers.length; at++) {
		const char *c = &modifiers.at[at];

		if (!strchr(EVENT_MODIFIERS, *c))
			return error__remedy(
				fail(parser, c, "there is no modifier '%c'",
				     isprint((u8)*c) ? *c : '?'),
				"The usual ones are u (user), k (kernel) and p (precise).");
		for (size_t i = first; i < parser->list->count; i++)
			evsel__apply_modifier(parser->list->data[i], *c);
	}
	return NULL;
}

static struct error *unknown_term(const struct parser *parser, const struct pmu *pmu,
				  struct token key, const char *name)
{
	SCOPED(strlist) known = { 0 };
	SCOPED(strbuf) listing = { 0 };

	strlist__split(&known, "period freq name call-graph max-stack config config1 config2", " ");
	if (pmu)
		pmu__list(pmu, "format", &known);
	vector__for_each(term, &known)
		strbuf__join(&listing, ", ", *term);
	if (pmu)
		pmu__list(pmu, "events", &known);
	return text__suggest(error__remedy(fail(parser, key.at, "there is no term '%s'", name),
					   "The terms are: %s.", strbuf__str(&listing)),
			     name, &known);
}

struct term {
	struct token key, value; /* the value's `at` is NULL if there is none */
};

/* `pmu` is the one that the event was written under, if any. */
static struct error *apply_term(struct parser *parser, struct evsel *evsel, const struct pmu *pmu,
				const struct term *term)
{
	AUTO_FREE char *key = token__copy(term->key);
	AUTO_FREE char *value = term->value.at ? token__copy(term->value) : NULL;
	u64 number = 1;

	if (value && text__equal(key, "name")) {
		free(evsel->name);
		evsel->name = TAKE(value);
		return NULL;
	}
	if (value && text__equal(key, "call-graph")) {
		evsel->stacks = text__equal(value, "no") ? OWN_NO_STACKS : OWN_FRAME_POINTERS;
		if (text__equal(value, "no") || text__equal(value, "fp"))
			return NULL;
		return error__remedy(
			fail(parser, term->value.at, "one event's call-graph is fp or no"),
			"Give --call-graph %s, and call-graph=no to the events that should have none.",
			value);
	}
	if (!value && pmu && pmu->is_core && attr__set_generic(&evsel->attr, key)) {
		evsel__bind_to_pmu(evsel, pmu);
		return NULL;
	}
	if (!value && pmu && evsel__set_alias(evsel, pmu, key))
		return NULL;

	AUTO(error) *not_a_number = value ? number__parse(value, &number) : NULL;

	if (not_a_number)
		return fail(parser, term->value.at, "%s", not_a_number->message);
	if (value && evsel__set_common_term(evsel, key, number))
		return number || text__after(key, "config")
			       ? NULL
			       : fail(parser, term->value.at, "the %s must be above 0", key);

	enum term_result result =
		evsel->pmu ? pmu__set_term(evsel->pmu, key, number, &evsel->attr) : TERM_UNKNOWN;

	if (result == TERM_TOO_LARGE)
		return fail(parser, term->value.at, "the value is too large for '%s'", key);
	return result == TERM_SET ? NULL : unknown_term(parser, evsel->pmu, term->key, key);
}

/* After the opening slash, up to and including the closing one. */
static struct error *parse_terms(struct parser *parser, bool is_under_pmu, size_t first)
{
	if (accept(parser, '/'))
		return NULL;
	do {
		struct term term = { .key = take_until(parser, "=" NAME_ENDS) };

		if (accept(parser, '=')) {
			bool is_quoted = accept(parser, '\'');

			term.value = take_until(parser, is_quoted ? "'" : NAME_ENDS);
			if (is_quoted && !accept(parser, '\''))
				return fail(parser, parser->at, "a closing quote is missing");
		}
		if (!term.key.length)
			return fail(parser, term.key.at, "a term is missing");
		for (size_t i = first; i < parser->list->count; i++) {
			struct evsel *evsel = parser->list->data[i];

			TRY(apply_term(parser, evsel, is_under_pmu ? evsel->pmu : NULL, &term));
		}
	} while (accept(parser, ','));
	return accept(parser, '/') ? NULL : fail(parser, parser->at, "a closing '/' is missing");
}

/* Paths and Go's names have slashes too, but none that "key=" follows. */
static bool starts_terms(const char *at)
{
	return at[0] == '/' && at[1 + strspn(at + 1, "abcdefghijklmnopqrstuvwxyz-")] == '=' &&
	       at[1] != '=';
}

/* Where a probe's name ends, in a list of events. It may hold commas and spaces, as in C++. */
static size_t probe_name__length(const char *text)
{
	const char *c = text;

	for (int depth = 0; *c && (depth > 0 || !(strchr(",}", *c) || starts_terms(c))); c++) {
		if (text__after(c, "operator"))
			c += strlen("operator") + strspn(c + strlen("operator"), "<>=-/") - 1;
		else
			depth += !!strchr("(<[{", *c) - !!strchr(")>]}", *c);
	}
	return (size_t)(c - text);
}

/* Where "[FILE:]NAME" ends: before "/LENGTH", and before the last ":ACCESS". */
static char *end_of_symbol(const char *name)
{
	const char *limit = name + probe_name__length(name), *end = limit;

	for (const char *c = name + 1; c < limit; c++) {
		const char *rest = c + 1 + strspn(c + 1, "rwx");

		if (*c == ':' && c[-1] != ':' && rest > c + 1 &&
		    (rest >= limit ||
		     (*rest == ':' && rest + 1 + strspn(rest + 1, EVENT_MODIFIERS) >= limit)))
			end = c;
	}
	return (char *)(end - name > 2 && end[-2] == '/' && isdigit((u8)end[-1]) ? end - 2 : end);
}

/* After "mem:": ADDRESS or NAME, and [/LENGTH][:ACCESS], with modifiers left for the caller. */
static struct error *parse_breakpoint(struct parser *parser, struct token *modifiers)
{
	struct evsel *evsel = evlist__add(parser->list, PERF_TYPE_BREAKPOINT, 0, "");
	struct perf_event_attr *attr = &evsel->attr;
	char *end;

	if (isdigit((u8)*parser->at)) {
		attr->bp_addr = strtoull(parser->at, &end, 0);
	} else {
		end = end_of_symbol(parser->at);
		if (end == parser->at || *parser->at == ':')
			return fail(parser, parser->at, "a breakpoint needs an address or a name");
		evsel->probe_point = xstrndup(parser->at, (size_t)(end - parser->at));
	}
	if (end[0] == '/' && isdigit((u8)end[1]))
		attr->bp_len = strtoull(end + 1, &end, 0);
	parser->at = end;
	if (end[0] == ':' && end[1] && strchr("rwx", end[1]))
		for (parser->at++; *parser->at && strchr("rwx", *parser->at); parser->at++)
			attr->bp_type |= *parser->at == 'r'   ? HW_BREAKPOINT_R
					 : *parser->at == 'w' ? HW_BREAKPOINT_W
							      : HW_BREAKPOINT_X;
	if (!evsel->probe_point) {
		attr->bp_type = attr->bp_type ?: HW_BREAKPOINT_RW;
		attr->bp_len = attr->bp_len
				       ?: attr->bp_type == HW_BREAKPOINT_X ? sizeof(long)
									   : HW_BREAKPOINT_LEN_4;
	}
	if (accept(parser, ':'))
		*modifiers = take_until(parser, NAME_ENDS);
	return NULL;
}

static struct error *add_tracepoints(struct parser *parser, struct token token, const char *pattern)
{
	struct tracefs *tracefs = &parser->list->tracefs;
	SCOPED(strlist) names = { 0 };
	size_t nr_before = parser->list->count;
	u64 id;

	TRY(error__prefix(tracefs__open(tracefs), "%s", pattern));
	tracefs__match(tracefs, pattern, &names);
	vector__for_each(name, &names) {
		if (!tracefs__id(tracefs, *name, &id))
			continue;

		struct evsel *evsel = evlist__add(parser->list, PERF_TYPE_TRACEPOINT, id, *name);

		evsel->tracepoint = xstrdup(*name);
		evsel->is_probe = tracefs__is_uprobe(tracefs, *name);
	}
	if (parser->list->count > nr_before)
		return NULL;
	if (names.count)
		return error__remedy(error__new("cannot read the id of the tracepoint %s in %s",
						names.data[0], tracefs->events),
				     "Tracepoints need root: run the command with sudo.");
	tracefs__match(tracefs, "*", &names);
	return text__suggest(
		error__remedy(fail(parser, token.at, "there is no tracepoint '%s'", pattern),
			      "`prof list tracepoint` shows them all."),
		pattern, &names);
}

/* Adds one of the evsels that an event stands for, of which those from `first` on exist. */
static struct evsel *add_for_pmu(struct evlist *list, size_t first, const struct pmu *pmu)
{
	struct evsel *evsel = evlist__add(list, pmu->type, 0, "");

	evsel->origin = list->data[first]->origin;
	evsel->pmu = pmu;
	return evsel;
}

static bool add_matching_pmus(struct evlist *list, const char *pattern)
{
	const struct pmu *exact = pmu_list__find(&list->pmus, pattern);
	size_t first = list->count;

	vector__for_each(pmu, &list->pmus)
		if (exact ? pmu == exact : pmu__matches(pmu, pattern))
			add_for_pmu(list, first, pmu);
	return list->count > first;
}

static bool add_aliases(struct evlist *list, const char *name, bool of_cores)
{
	size_t first = list->count;

	pmu_list__read(&list->pmus);
	vector__for_each(pmu, &list->pmus)
		if (pmu->is_core == of_cores && pmu__has_alias(pmu, name))
			evsel__set_alias(add_for_pmu(list, first, pmu), pmu, name);
	return list->count > first;
}

/* Adds an event for each type of core, unless it is for `only` one PMU. */
static void add_encoded(struct evlist *list, const struct perf_event_attr *attr,
			const struct pmu *only)
{
	size_t first = list->count;

	if (attr->type != PERF_TYPE_SOFTWARE) {
		pmu_list__read(&list->pmus);
		vector__for_each(pmu, &list->pmus) {
			if (only ? pmu != only : !pmu->is_one_of_several)
				continue;

			struct evsel *evsel = add_for_pmu(list, first, pmu);

			evsel->attr = *attr;
			evsel__bind_to_pmu(evsel, pmu);
		}
	}
	if (list->count == first)
		evlist__add(list, 0, 0, "")->attr = *attr;
}

/* A vendor's code has its meaning on one PMU only. */
static bool add_vendor_event(struct evlist *list, const char *name)
{
	struct perf_event_attr attr = { 0 };
	bool is_known = vendor_events__encode(name, &attr);

	if (is_known)
		add_encoded(list, &attr, pmu_list__find_type(&list->pmus, attr.type));
	return is_known;
}

static struct error *unknown_event(struct parser *parser, struct token token, const char *name)
{
	SCOPED(strlist) known = { 0 };

	catalog__names(&parser->list->pmus, &known);
	return text__suggest(error__remedy(fail(parser, token.at, "there is no event%s '%s'",
						*parser->at == '/' ? " or PMU" : "", name),
					   "`prof list` shows the events of this machine."),
			     name, &known);
}

/* A name with a colon: a tracepoint, or a vendor's event with a unit mask. */
static struct error *add_two_part(struct parser *parser, struct token token, const char *name)
{
	int length = (int)strcspn(name, ":");
	AUTO_FREE char *first = xstrndup(name, (size_t)length);
	struct token second = { .at = token.at + length + 1, .length = token.length - length - 1 };
	struct perf_event_attr attr;

	/* "cycles:x" is a mistyped modifier, not a tracepoint. */
	if (attr__set_generic(&attr, first)) {
		TRY(apply_modifiers(parser, second, parser->list->count));
		return fail(parser, token.at + length, "modifiers go after one colon");
	}

	AUTO(error) *no_tracepoint = add_tracepoints(parser, token, name);

	return no_tracepoint && add_vendor_event(parser->list, name) ? NULL : TAKE(no_tracepoint);
}

static struct error *add_named(struct parser *parser, struct token token)
{
	struct evlist *list = parser->list;
	AUTO_FREE char *name = token__copy(token);
	struct perf_event_attr attr = { 0 };

	if (strchr(name, ':'))
		return add_two_part(parser, token, name);
	if (attr__set_generic(&attr, name)) {
		add_encoded(list, &attr, NULL);
		return NULL;
	}
	if (evsel__set_timer(evlist__add(list, 0, 0, ""), name))
		return NULL;
	evlist__remove(list, list->count - 1);
	if (add_aliases(list, name, true) || add_aliases(list, name, false) ||
	    add_vendor_event(list, name))
		return NULL;
	return unknown_event(parser, token, name);
}

/* Splits ":u" and the like off the end of a name. */
static struct token split_modifiers(struct token *name)
{
	const char *end = name->at + name->length,
		   *colon = memrchr(name->at, ':', (size_t)name->length);

	if (!colon || colon + 1 + strspn(colon + 1, EVENT_MODIFIERS) < end)
		return (struct token){ .at = end, .length = 0 };
	name->length = (int)(colon - name->at);
	return (struct token){ .at = colon + 1, .length = (int)(end - colon - 1) };
}

/* Events keep the text that they were typed as, unless a term or a wildcard named them. */
static void name_events(struct parser *parser, size_t first, struct token whole,
			struct token modifiers, bool is_under_pmu)
{
	int head = (int)strcspn(whole.at, ":" NAME_ENDS);

	for (size_t i = first; i < parser->list->count; i++) {
		struct evsel *evsel = parser->list->data[i];

		if (*evsel->name) {
			for (int j = 0; evsel->tracepoint && j < modifiers.length; j++)
				evsel__add_modifier(evsel, modifiers.at[j]);
			continue;
		}
		free(evsel->name);
		evsel->name = token__copy(whole);
		if (parser->list->count == first + 1)
			continue;
		evsel->shared_name = evsel->name;
		evsel->name = is_under_pmu ? format_new("%s%.*s", evsel->pmu->name,
							whole.length - head, whole.at + head)
					   : format_new("%s/%.*s/%.*s", evsel->pmu->name, head,
							whole.at, TOKEN_ARGS(modifiers));
	}
}

/* Whether an event's name starts with "uprobe:", "usdt:" or the like. */
static bool event_name__is_probe(const char *text)
{
	static const char *const kinds[] = { "uprobe:", "uretprobe:", "kprobe:", "kretprobe:",
					     "usdt:" };

	array__for_each(kind, kinds)
		if (text__after(text, *kind))
			return true;
	return false;
}

/* What it is on is looked up later, when the target is known. */
static void parse_probe(struct parser *parser, const char *start)
{
	struct token whole = { .at = start, .length = (int)probe_name__length(start) };
	struct evsel *evsel = evlist__add(parser->list, PERF_TYPE_TRACEPOINT, 0, "");

	while (isspace((u8)whole.at[whole.length - 1]))
		whole.length--;
	evsel->is_probe = true;
	evsel->is_kernel_probe = *start == 'k';
	evsel->probe_point = token__copy(whole);
	evsel->tracepoint = token__copy(whole);
	parser->at = whole.at + whole.length;
}

/* perf's name for a USDT probe. `prof probe` may have made a tracepoint of that name. */
static bool is_undefined_usdt(struct parser *parser, const char *name)
{
	if (!text__after(name, "sdt_") || !strchr(name, ':'))
		return false;

	AUTO(error) *no_tracefs = tracefs__open(&parser->list->tracefs);
	SCOPED(strlist) defined = { 0 };

	if (!no_tracefs)
		tracefs__match(&parser->list->tracefs, name, &defined);
	return !defined.count;
}

static struct error *parse_event(struct parser *parser)
{
	size_t first = parser->list->count;
	struct token name = take_until(parser, NAME_ENDS), whole = name, modifiers = { 0 };
	AUTO_FREE char *text = token__copy(name);

	if (!name.length)
		return fail(parser, name.at, "an event's name is missing");

	bool is_under_pmu = *parser->at == '/' && add_matching_pmus(parser->list, text);

	if (event_name__is_probe(text) || is_undefined_usdt(parser, text)) {
		parse_probe(parser, name.at);
	} else if (!is_under_pmu && text__after(text, "mem:")) {
		parser->at = name.at + strlen("mem:");
		TRY(parse_breakpoint(parser, &modifiers));
	} else if (!is_under_pmu) {
		modifiers = split_modifiers(&name);
		TRY(add_named(parser, name));
	}
	TRY(apply_modifiers(parser, modifiers, first));

	if (*parser->at == '/') {
		parser->at++;
		TRY(parse_terms(parser, is_under_pmu, first));
		parser->at += *parser->at == ':';
		modifiers = (struct token){ .at = parser->at,
					    .length = (int)strcspn(parser->at, NAME_ENDS) };
		parser->at += modifiers.length;
		TRY(apply_modifiers(parser, modifiers, first));
	}
	whole.length = (int)(parser->at - whole.at);
	name_events(parser, first, whole, modifiers, is_under_pmu);
	return NULL;
}

/* After the opening brace. */
static struct error *parse_group(struct parser *parser, struct token name)
{
	struct evlist *list = parser->list;
	size_t first = list->count;

	do
		TRY(parse_event(parser));
	while (accept(parser, ','));
	if (!accept(parser, '}'))
		return fail(parser, parser->at, "a closing '}' is missing");

	AUTO_FREE char *text = name.length ? token__copy(name) : NULL;

	evlist__group(list, first, text);
	return accept(parser, ':') ? apply_modifiers(parser, take_until(parser, NAME_ENDS), first)
				   : NULL;
}

/* An event or a group. */
static struct error *parse_item(struct parser *parser)
{
	const char *start = parser->at;
	struct token group_name = take_until(parser, NAME_ENDS);

	if (!event_name__is_probe(group_name.at) && accept(parser, '{'))
		return parse_group(parser, group_name);
	parser->at = start;
	return parse_event(parser);
}

struct error *evlist__parse(struct evlist *list, const char *text)
{
	struct parser parser = { .list = list, .text = text, .at = text };

	list->last_parsed = list->count;
	do
		TRY(parse_item(&parser));
	while (accept(&parser, ','));
	evlist__lead_with_slots(list);
	return *parser.at ? fail(&parser, parser.at, "a comma is missing") : NULL;
}
