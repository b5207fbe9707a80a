#include "util/probe/resolve.h"

#include "util/base/file.h"
#include "util/base/number.h"
#include "util/probe/fields.h"
#include "util/probe/name-pattern.h"
#include "util/probe/sites.h"
#include "util/probe/source.h"
#include "util/probe/usdt.h"

#include <fnmatch.h>

enum {
	/* The kernel takes some 50 ms to close each. */
	MOST_EVENTS = 128,
	/* Of debug info to read only for a warning: about half a second. */
	MOST_BYTES_FOR_INLINES = 32 * MIB,
};

void probe_events__exit(struct probe_events *events)
{
	vector__for_each(event, events) {
		free(event->name);
		free(event->provider);
		free(event->path);
		free(event->filter);
		probe_definition__exit(&event->definition);
	}
	vector__free(events);
}

/* `provider` and `file` may be NULL. */
static struct probe_event *event_for(struct probe_events *events, const char *provider,
				     const char *name, const struct probe_file *file)
{
	AUTO_FREE char *shown = text__printable(name),
		       *owner = provider ? text__printable(provider) : NULL;

	vector__for_each(event, events)
		if (!events->are_by_wildcard || (text__equal(event->name, shown) &&
						 text__equal(event->provider ?: "", owner ?: "")))
			return event;
	return vector__push(events, { .name = TAKE(shown),
				      .provider = TAKE(owner),
				      .path = file ? text__printable(file->path) : NULL });
}

static bool has_wildcards(const char *name)
{
	SCOPED(name_pattern) pattern = { 0 };

	name_pattern__init(&pattern, name);
	return pattern.has_wildcards;
}

static struct error *add_site(struct probe_event *event, const struct probe_point *point,
			      const struct probe_file *file, u64 offset,
			      const struct probed_function *entered)
{
	SCOPED(strbuf) fields = { 0 };

	TRY(fields__add_arguments(&fields, &point->arguments, entered, NULL));
	probe_definition__add(&event->definition, file, offset, strbuf__str(&fields));
	return NULL;
}

static struct error *add_entry(struct probe_event *event, const struct probe_point *point,
			       const struct probed_function *function)
{
	struct probe_site site = function->entry;

	if (point->offset &&
	    (point->offset >= function->end - function->start ||
	     !probe_site__init_checked(&site, function->file, function->start + point->offset)))
		return error__remedy(error__new("no instruction starts at %s+%#" PRIx64,
						function->name, point->offset),
				     "`prof annotate` shows where they do.");
	vector__for_each(exit, &function->exits) {
		if (exit->kind == EXIT_LOOP && !point->offset) {
			notice("%s starts with a loop, so each turn of that counts as a call; its returns count exactly",
			       function->name);
			break;
		}
	}
	return add_site(event, point, function->file, site.offset, point->offset ? NULL : function);
}

/* What the exits of a return event need, since all of its places must have the same fields. */
struct exit_needs {
	u32 conditions; /* a mask */
	bool has_tail_jumps;
};

static bool can_tell_if_taken(const struct probe_events *events, const struct function_exit *exit)
{
	return exit->condition == CONDITION_ALWAYS ||
	       (exit->condition < CONDITION_ALWAYS && events->take_filters);
}

static struct exit_needs needs_of(struct probe_events *events, const struct probe_event *event,
				  const struct probed_functions *functions)
{
	struct exit_needs needs = { 0 };

	vector__for_each(function, functions) {
		if (events->are_by_wildcard && !text__equal(function->name, event->name))
			continue;
		vector__for_each(exit, &function->exits) {
			if (exit->kind != EXIT_TAIL_JUMP || !can_tell_if_taken(events, exit))
				continue;
			needs.has_tail_jumps = true;
			needs.conditions |=
				exit->condition < CONDITION_ALWAYS ? (u32)BIT(exit->condition) : 0;
		}
	}
	return needs;
}

static struct error *explain_unknown_exits(const struct probed_function *function)
{
	const struct arch *arch = binary__code(function->file->binary)->arch;
	struct decoder *decoder;

	if (arch) {
		TRY(arch->open_decoder(SYNTAX_USUAL, &decoder));
		decoder->release(decoder);
	}
	return error__new("prof cannot find where %s returns, as it cannot decode all of it",
			  function->name);
}

static struct error *add_exits(struct probe_events *events, struct probe_event *event,
			       const struct probe_point *point,
			       const struct probed_function *function, struct exit_needs needs)
{
	bool misses_some = false;

	if (function->has_unknown_exits)
		return explain_unknown_exits(function);
	vector__for_each(exit, &function->exits) {
		SCOPED(strbuf) fields = { 0 };

		misses_some |= exit->kind != EXIT_LOOP && !can_tell_if_taken(events, exit);
		if (exit->kind == EXIT_LOOP || !can_tell_if_taken(events, exit))
			continue;
		TRY(fields__add_arguments(&fields, &point->arguments, function, exit));
		if (needs.has_tail_jumps)
			strbuf__printf(&fields, " tail_jump=\\%d:u8", exit->kind == EXIT_TAIL_JUMP);
		if (needs.conditions)
			fields__add_condition(&fields, exit);
		probe_definition__add(&event->definition, function->file, exit->site.offset,
				      strbuf__str(&fields));
	}
	if (needs.conditions && !event->filter)
		event->filter = fields__filter_for(needs.conditions);
	if (misses_some)
		notice("calls that leave %s by a conditional jump to another function are missed%s",
		       function->name,
		       events->take_filters ? "" : "; `-e uprobe:FUNCTION%return` sees them");
	return NULL;
}

static void tell_of_inlined_copies(const struct probed_function *function, const char *typed)
{
	const struct elf_file *debug = binary__dwarf_file(function->file->binary);
	struct elf_section entries;

	if (debug && elf_file__find_section(debug, ".debug_info", &entries) &&
	    entries.header.sh_size <=
		    MOST_BYTES_FOR_INLINES / (entries.header.sh_flags & SHF_COMPRESSED ? 16 : 1) &&
	    probed_function__has_inlined_copies(function) == YES)
		notice("%s also has inlined copies, which this probe does not see; one on a line in it does",
		       typed);
}

static void tell_of_several(const struct probed_functions *functions, const char *typed)
{
	enum {
		MOST_SHOWN = 4
	};
	SCOPED(strlist) names = { 0 };
	SCOPED(strbuf) list = { 0 };

	vector__for_each(function, functions)
		if (names.count <= MOST_SHOWN && !strlist__contains(&names, function->name))
			strlist__add(&names, function->name);
	vector__for_each(name, &names)
		strbuf__join(&list, ", ", name < names.data + MOST_SHOWN ? *name : "...");
	if (names.count > 1)
		hint("%s stands for %zu functions: %s", typed, functions->count,
		     strbuf__str(&list));
}

/* A number is an address in the file. */
static struct error *resolve_address(struct probe_events *events, const struct probe_point *point,
				     const struct probe_file *file)
{
	SCOPED(probed_functions) functions = { 0 };
	struct probe_site site;
	u64 address;

	TRY(number__parse(point->name, &address));
	address += point->offset;

	struct probe_event *event = event_for(events, NULL, point->name, file);

	if (probed_functions__add_at(&functions, file, address))
		return point->is_return ? add_exits(events, event, point, functions.data,
						    needs_of(events, event, &functions))
					: add_site(event, point, file, functions.data->entry.offset,
						   functions.data);
	if (point->is_return || !probe_site__init_checked(&site, file, address))
		return error__new("no %s starts at %#" PRIx64 " in %s",
				  point->is_return ? "function" : "instruction", address,
				  event->path);
	return add_site(event, point, file, site.offset, NULL);
}

static struct error *resolve_function(struct probe_events *events, const struct probe_point *point,
				      const probe_files *files)
{
	SCOPED(probed_functions) functions = { 0 };

	if (text__after(point->name, "0x"))
		return resolve_address(events, point, files->data[0]);
	TRY(probed_functions__find_in(&functions, files, point->name, point->file));
	events->are_by_wildcard = has_wildcards(point->name);
	vector__for_each(function, &functions) {
		struct probe_event *event = event_for(
			events, NULL, events->are_by_wildcard ? function->name : point->name,
			function->file);

		if (events->count > MOST_EVENTS)
			return NULL;
		TRY(point->is_return ? add_exits(events, event, point, function,
						 needs_of(events, event, &functions))
				     : add_entry(event, point, function));
	}
	if (!events->are_by_wildcard) {
		tell_of_several(&functions, point->name);
		tell_of_inlined_copies(functions.data, point->name);
	}
	for (size_t i = events->count; i--;) {
		struct probe_event *event = &events->data[i];

		if (event->definition.places.count)
			continue;
		free(event->name);
		free(event->path);
		vector__splice(events, i, 1, 0);
	}
	return events->count ? NULL : error__new("%s never returns", point->name);
}

static struct error *add_line_site(struct probe_events *events, const struct probe_point *point,
				   const struct probe_file *file, const struct probe_site *site)
{
	const struct symbol *function = binary__function_at(file->binary, site->address);
	AUTO_FREE char *name =
		symbol__function_name(function && function->name ? function->name : "line");

	return add_site(event_for(events, NULL, name, file), point, file, site->offset, NULL);
}

static struct error *resolve_line(struct probe_events *events, const struct probe_point *point,
				  const probe_files *files)
{
	struct line_request request = { .source = point->name, .line = point->line };

	/* Programs first: a library's debug info is read only if none of them has the source. */
	for (int is_program = 1; is_program >= 0 && !request.saw_source; is_program--) {
		vector__for_each(file, files) {
			AUTO_VECTOR probe_sites sites = { 0 };

			if ((*file)->is_program == is_program)
				probe_file__find_line(*file, &request, &sites);
			vector__for_each(site, &sites)
				TRY(add_line_site(events, point, *file, site));
		}
	}
	if (events->count)
		return NULL;
	if (!request.saw_source)
		return error__remedy(error__new("no debug info in %s names the source file %s",
						point->file ?: "the program or its libraries",
						point->name),
				     "Build it with -g, or install its debug package.");

	struct error *error = error__new("no code starts at %s:%u", point->name, point->line);

	return request.next_line ? error__remedy(error, "The next line that has code is %u.",
						 request.next_line)
				 : error;
}

/* A dash is how DTrace writes two underscores. */
static bool is_usdt_name(const char *typed, const char *name)
{
	SCOPED(strbuf) pattern = { 0 };

	for (const char *c = typed; *c; c++)
		strbuf__add(&pattern, *c == '-' ? "__" : c, *c == '-' ? 2 : 1);
	return fnmatch(typed, name, 0) == 0 || fnmatch(strbuf__str(&pattern), name, 0) == 0;
}

static bool is_wanted(const struct probe_point *point, const struct usdt_note *note)
{
	return is_usdt_name(point->name, note->name) &&
	       is_usdt_name(point->provider ?: "*", note->provider);
}

/*
 * The fields of the first place, which the others must have too, less those that some cannot give.
 */
static void find_common_arguments(const usdt_notes *notes, const struct usdt_note *like,
				  struct usdt_argument common[MOST_USDT_ARGUMENTS])
{
	bool is_first = true;

	vector__for_each(note, notes) {
		struct usdt_argument own[MOST_USDT_ARGUMENTS] = { 0 };

		if (!text__equal(note->name, like->name) ||
		    !text__equal(note->provider, like->provider))
			continue;
		usdt_note__translate(note, own);
		for (size_t i = 0; i < MOST_USDT_ARGUMENTS; i++)
			if (is_first || !*own[i].source)
				common[i] = own[i];
		is_first = false;
	}
}

/* The user's "name=+0($arg1):string" with the place of that argument. */
static struct error *add_asked_argument(struct strbuf *fields, const char *asked,
					const struct usdt_argument *own)
{
	const char *variable = strstr(asked, "$arg");
	char *rest = NULL;
	size_t number = variable ? strtoul(variable + strlen("$arg"), &rest, 10) : 0;

	if (variable && (!number || number > MOST_USDT_ARGUMENTS || !*own[number - 1].source))
		return error__usage("the probe has no %.*s that the kernel can fetch",
				    (int)(rest - variable), variable);

	AUTO_FREE char *text = variable ? format_new("%.*s%s%s", (int)(variable - asked), asked,
						     own[number - 1].source, rest)
					: xstrdup(asked);

	return fields__add_arguments(fields, &(struct strlist){ .data = &text, .count = 1 }, NULL,
				     NULL);
}

static struct error *add_note(struct probe_event *event, const struct probe_point *point,
			      const struct probe_file *file, const struct usdt_note *note,
			      const usdt_notes *all)
{
	struct usdt_argument own[MOST_USDT_ARGUMENTS] = { 0 }, common[MOST_USDT_ARGUMENTS] = { 0 };
	SCOPED(strbuf) fields = { 0 };
	struct probe_site site;
	u64 semaphore;

	/* The linker keeps the notes of functions that it discards. */
	if (!probe_site__init(&site, file, note->address))
		return NULL;
	if (note->semaphore &&
	    !elf_file__offset_of(binary__code(file->binary), note->semaphore, &semaphore))
		return error__new(
			"the semaphore of %s:%s is not in the file, so the kernel cannot raise it",
			event->provider, event->name);
	if (note->semaphore)
		strbuf__printf(&fields, "(%#" PRIx64 ")", semaphore);
	usdt_note__translate(note, own);
	find_common_arguments(all, note, common);
	for (size_t i = 0; i < MOST_USDT_ARGUMENTS && !point->arguments.count; i++)
		if (*common[i].source)
			strbuf__printf(&fields, " arg%zu=%s:%s", i + 1, own[i].source,
				       common[i].type);
	vector__for_each(asked, &point->arguments)
		TRY(add_asked_argument(&fields, *asked, own));
	probe_definition__add(&event->definition, file, site.offset, strbuf__str(&fields));
	return NULL;
}

static struct error *resolve_usdt(struct probe_events *events, const struct probe_point *point,
				  const probe_files *files)
{
	AUTO_VECTOR usdt_notes notes = { 0 };
	AUTO_VECTOR probe_files owners = { 0 };
	SCOPED(strlist) known = { 0 };
	bool is_shadowed = false;

	vector__for_each(file, files)
		for (usdt_notes__read(&notes, binary__code((*file)->binary));
		     owners.count < notes.count;)
			vector__push(&owners, *file);
	events->are_by_wildcard = true; /* since several providers may have the name */
	vector__for_each(note, &notes) {
		const struct probe_file *file = owners.data[vector__index(&notes, note)];

		vector__push(&known, text__printable(note->name));
		if (!is_wanted(point, note))
			continue;
		TRY(add_note(event_for(events, note->provider, note->name, file), point, file, note,
			     &notes));
		is_shadowed |= usdt_note__has_shadowed_semaphore(note, binary__code(file->binary));
	}
	if (is_shadowed)
		notice("the kernel can raise the semaphore of %s only in processes that are running already, so others may skip the probe; attach with -p, or link with -Wl,-z,separate-loadable-segments",
		       point->name);
	events->are_by_wildcard = events->count > 1 || strpbrk(point->name, "*?[");
	if (events->count)
		return NULL;
	return text__suggest(
		error__remedy(error__new("there is no such USDT probe in %s",
					 point->file ?: "the program or its libraries"),
			      "`prof list sdt FILE` shows a file's."),
		point->name, &known);
}

/* A line of the list is "ADDRESS TYPE NAME", and then its module's name, if any. */
void kernel__list_functions(struct strlist *names)
{
	SCOPED(strbuf) list = { 0 };

	file__read(&list, "/proc/kallsyms");
	for (char *rest = strbuf__str(&list), *line; (line = strsep(&rest, "\n"));) {
		strsep(&line, " ");

		const char *type = strsep(&line, " "), *name = strsep(&line, "\t");

		if (name && strchr("tTwW", *type) && !text__after(name, "__pfx_") &&
		    !symbol__is_cold_part(name))
			strlist__add(names, name);
	}
}

static struct error *resolve_in_kernel(struct probe_events *events, const struct probe_point *point)
{
	SCOPED(name_pattern) pattern = { 0 };
	SCOPED(strlist) symbols = { 0 };

	name_pattern__init(&pattern, point->name);
	events->are_by_wildcard = pattern.has_wildcards;
	kernel__list_functions(&symbols);
	vector__for_each(symbol, &symbols) {
		if (events->count > MOST_EVENTS ||
		    name_pattern__match(&pattern, *symbol) != MATCH_WHOLE)
			continue;

		AUTO_FREE char *name = symbol__function_name(*symbol);
		struct probe_definition *definition =
			&event_for(events, NULL, name, NULL)->definition;
		SCOPED(strbuf) place = { 0 };

		strbuf__printf(&place, "%s+%" PRIu64, *symbol, point->offset);
		vector__for_each(argument, &point->arguments)
			strbuf__printf(&place, " %s", *argument);
		if (!strlist__contains(&definition->places, strbuf__str(&place)))
			strlist__add(&definition->places, strbuf__str(&place));
		definition->is_in_kernel = true;
		definition->is_kernel_return = point->is_return;
	}
	if (events->count)
		return NULL;
	return text__suggest(
		error__remedy(
			error__new("the kernel has no function '%s'", point->name),
			"`prof probe -F` lists its functions. A program's need its file: -x, or -e uprobe:FUNCTION."),
		point->name, &symbols);
}

struct error *probe_events__resolve(struct probe_events *events, const struct probe_point *point,
				    struct probe_scope *scope)
{
	AUTO_VECTOR probe_files files = { 0 };

	if (point->kind != POINT_KERNEL_FUNCTION)
		TRY(probe_scope__files(scope, point->file, &files));
	switch (point->kind) {
	case POINT_FUNCTION:
		TRY(resolve_function(events, point, &files));
		break;
	case POINT_LINE:
		TRY(resolve_line(events, point, &files));
		break;
	case POINT_USDT:
		TRY(resolve_usdt(events, point, &files));
		break;
	case POINT_KERNEL_FUNCTION:
		TRY(resolve_in_kernel(events, point));
		break;
	}
	if (events->count > MOST_EVENTS)
		return error__remedy(
			error__usage("'%s' matches more than %d names", point->name, MOST_EVENTS),
			"Narrow it; `prof probe -F` lists them.");
	return NULL;
}
