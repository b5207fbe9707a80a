#include "util/probe/lasting.h"

#include "util/probe/name-pattern.h"
#include "util/probe/resolve.h"
#include "util/probe/source.h"

#include <ctype.h>
#include <fnmatch.h>

#define RETURN_SUFFIX "__return"

enum {
	LONGEST_NAME = 63, /* of a group or an event */
	LONGEST_STEM = 48, /* which leaves room for a suffix and a number */
};

static bool is_name_character(char c)
{
	return isalnum((u8)c) || c == '_';
}

/* Other characters become underscores, one for each run of them. */
static void add_as_name(struct strbuf *out, const char *text)
{
	if (!out->count && isdigit((u8)*text))
		strbuf__puts(out, "abs_");
	for (const char *c = text; *c && out->count < LONGEST_STEM; c++)
		if (is_name_character(*c))
			strbuf__putc(out, *c);
		else if (out->count && is_name_character(c[1]))
			strbuf__putc(out, '_');
}

static struct error *check_name(const char *name)
{
	size_t length = 0;

	while (name && is_name_character(name[length]))
		length++;
	if (!name || (length && length <= LONGEST_NAME && !name[length] && !isdigit((u8)*name)))
		return NULL;
	return error__usage(
		"'%s' cannot name an event: use up to %d letters, digits and underscores", name,
		LONGEST_NAME);
}

static char *group_of(const struct probe_point *point, const struct probe_event *event)
{
	SCOPED(strbuf) group = { 0 };

	if (point->group)
		return xstrdup(point->group);
	strbuf__puts(&group, event->provider ? "sdt_" : event->path ? "probe_" : "probe");
	if (event->provider) {
		add_as_name(&group, event->provider);
	} else if (event->path) {
		/* Such as probe_libc, or probe_python3 for a link to python3.11. */
		for (const char *c = lbasename(point->file);
		     is_name_character(*c) && group.count < LONGEST_STEM; c++)
			strbuf__putc(&group, *c);
	}
	return strbuf__take(&group);
}

static char *event_of(const struct probe_point *point, const struct probe_event *event)
{
	SCOPED(strbuf) name = { 0 };

	if (point->event)
		return format_new("%s%s", point->event, point->is_return ? RETURN_SUFFIX : "");
	add_as_name(&name, event->name);
	if (point->kind == POINT_LINE)
		strbuf__printf(&name, "_L%u", point->line);
	if (point->is_return)
		strbuf__puts(&name, RETURN_SUFFIX);
	return strbuf__take(&name);
}

static struct error *choose_name(const struct tracefs *tracefs, const struct probe_point *point,
				 const struct probe_event *event, bool renames, char **name)
{
	AUTO_FREE char *group = group_of(point, event), *stem = event_of(point, event);
	u64 id;

	*name = format_new("%s:%s", group, stem);
	for (unsigned int number = 1; tracefs__id(tracefs, *name, &id); number++) {
		if (!renames)
			return error__remedy(
				error__new("the event %s exists already", *name),
				"Remove it with `prof probe -d %s`, or add another with -f.",
				*name);
		free(*name);
		*name = format_new("%s:%s_%u", group, stem, number);
	}
	return NULL;
}

struct error *lasting_probes__add(struct tracefs *tracefs, const struct probe_point *point,
				  struct probe_scope *scope, const struct lasting_options *options,
				  struct strlist *added)
{
	SCOPED(probe_events) events = { 0 };

	TRY(check_name(point->group));
	TRY(check_name(point->event));
	TRY(probes__check_kernel(tracefs, point->kind == POINT_KERNEL_FUNCTION));
	TRY(probe_events__resolve(&events, point, scope));
	vector__for_each(event, &events) {
		AUTO_FREE char *name = NULL;

		TRY(choose_name(tracefs, point, event, options->renames || event != events.data,
				&name));
		if (!options->is_dry_run)
			TRY(probe_definition__install(&event->definition, tracefs, name));
		strlist__add(added, name);
	}
	return NULL;
}

bool installed_probe__matches(const struct installed_probe *probe, const char *patterns)
{
	SCOPED(strlist) list = { 0 };

	strlist__split(&list, patterns, "|,");
	vector__for_each(pattern, &list)
		if (fnmatch(*pattern,
			    strchr(*pattern, ':') ? probe->name : strchr(probe->name, ':') + 1,
			    0) == 0)
			return true;
	return false;
}

/* `place` is "PATH:OFFSET", and may go on with a semaphore. */
static void describe_in_file(char *place, bool is_return, struct probe_scope *scope,
			     struct strbuf *out)
{
	char *colon = strrchr(place, ':');
	u64 offset = strtoull(colon + 1, NULL, 0), address = 0;
	AUTO_VECTOR probe_files files = { 0 };

	*colon = '\0';

	/* Such a path meant something only to the process that added the probe. */
	if (!text__after(place, "/proc/"))
		error__delete(probe_scope__files(scope, place, &files));

	const struct probe_file *file = files.count ? files.data[0] : NULL;
	const struct symbol *function =
		file && elf_file__address_of(binary__code(file->binary), offset, &address)
			? binary__function_at(file->binary, address)
			: NULL;

	if (function && function->name) {
		AUTO_FREE char *name = symbol__function_name(function->name);
		struct source_line line =
			is_return ? (struct source_line){ 0 } : probe_file__line_at(file, address);

		strbuf__puts(out, name);
		if (address != function->start && !is_return)
			strbuf__printf(out, "+%" PRIu64, address - function->start);
		if (line.file)
			strbuf__printf(out, "@%s:%u", lbasename(line.file), line.number);
	} else {
		strbuf__printf(out, "%#" PRIx64, offset);
	}
	strbuf__printf(out, "%s in %s", is_return ? "%return" : "", place);
}

void installed_probe__describe(const struct installed_probe *probe, struct probe_scope *scope,
			       struct strbuf *out)
{
	SCOPED(strlist) words = { 0 };
	SCOPED(strbuf) text = { 0 };

	strlist__split(&words, probe->place, " ");
	vector__for_each(word, &words) {
		if (word != words.data)
			strbuf__printf(&text, "%s %.*s", word == words.data + 1 ? " with" : "",
				       (int)strcspn(*word, "="), *word);
		else if (probe->is_in_kernel || !strchr(*word, ':'))
			strbuf__printf(&text, "%s%s", *word, probe->is_return ? "%return" : "");
		else
			describe_in_file(*word,
					 probe->is_return || strstr(probe->name, RETURN_SUFFIX),
					 scope, &text);
	}
	text__append_printable(out, strbuf__str(&text));
}
