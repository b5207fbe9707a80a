#include "util/export/page-code.h"

#include <math.h>

enum {
	MOST_ANNOTATED = 30,
	CONTEXT_LINES = 4
};

static void add_annotation(const struct export *export, struct json *json, const char *key,
			   const struct annotation *annotation, struct sources *sources)
{
	SCOPED(annotated_lines) lines = { 0 };

	annotated_lines__build(&lines, annotation, export->source, sources);
	json__begin_array(json, key);
	vector__for_each(line, &lines) {
		size_t nr_shares = line->weights == NO_ID ? 0 : annotation->columns->count;

		json__begin_object(json, NULL);
		json__text(json, "text", line->text);
		json__bool(json, "isSource", line->kind == LINE_SOURCE);
		json__begin_array(json, "shares");
		for (size_t column = 0; column < nr_shares; column++) {
			double share =
				annotated__share(annotation, export->source, line->weights, column);

			json__real(json, NULL, round(100 * share) / 100);
		}
		json__end_array(json);
		json__end_object(json);
	}
	json__end_array(json);
}

/* For the hottest functions, as `annotate` shows them. */
static void add_instructions(struct export *export, struct json *json, struct sources *sources)
{
	SCOPED(routines) routines = { 0 };
	AUTO_VECTOR hists_group columns = { 0 };
	SCOPED(annotator) annotator = { 0 };
	AUTO_MAP MAP(u32, bool) added = { 0 };
	struct annotation annotations[MOST_ANNOTATED] = { 0 };

	annotator__init(&annotator, export->analysis->session->pool, export->source->syntax, false);
	vector__for_each(hists, &export->set->tables)
		vector__push(&columns, hists);
	routines__find(export->set, &columns, &routines);

	size_t count = MIN(routines.count, MOST_ANNOTATED);

	export->failure = annotator__run(&annotator, &columns, routines.data, count, annotations);
	json__begin_object(json, "instructions");
	for (size_t i = 0; i < count; i++) {
		AUTO_FREE char *key = format_new("%u", routines.data[i].function);
		bool *is_added = map__at(&added, routines.data[i].function);

		/* A function may have several routines, of which the first is the hottest. */
		if (!export->failure && annotations[i].instructions.count && !*is_added) {
			add_annotation(export, json, key, &annotations[i], sources);
			*is_added = true;
		}
		annotation__exit(&annotations[i]);
	}
	json__end_object(json);
}

/* When a function's source must have been written by, or 0 if that is unknown. */
static u64 built_ns(const struct function *function)
{
	if (function->definition.file)
		return function->object->set->recorded_until_ns;
	return object__code(function->object, function->load, function->start, function->end)
		.built_ns;
}

struct listed_file {
	u32_vector lines; /* those of its sites */
	bool is_newer;	  /* than the code that ran */
};

static void add_file(const struct export *export, struct json *json, const char *path,
		     struct listed_file *file, struct sources *sources)
{
	SCOPED(strbuf) text = { 0 };
	AUTO_MAP MAP(u32, bool) numbers = { 0 };

	vector__for_each(line, &file->lines)
		for (u64 near = *line - MIN(*line, CONTEXT_LINES);
		     near <= (u64)*line + CONTEXT_LINES; near++)
			map__intern(&numbers, (u32)near);
	json__begin_object(json, NULL);
	json__text(json, "name", lbasename(path));
	json__bool(json, "isNewer", file->is_newer);
	json__begin_object(json, "lines");
	vector__for_each(number, &numbers) {
		AUTO_FREE char *key = format_new("%u", number->key);

		text.count = 0;
		if (!export->source->hides_source &&
		    sources__line(sources,
				  (struct source_line){ .file = path, .number = number->key }, 0,
				  &text))
			json__printable(json, key, strbuf__str(&text));
	}
	json__end_object(json);
	json__end_object(json);
}

/* Only the lines around those that a stack of the page passes through. */
static void add_source(const struct export *export, const struct stack_tree *tree,
		       struct json *json, struct sources *sources)
{
	const struct names *names = export->names;
	AUTO_MAP MAP(u32, bool) sites = { 0 };
	AUTO_MAP MAP(u32, struct listed_file) files = { 0 };

	vector__for_each(node, &tree->nodes)
		if (names__site(names, node->key.function)->file != NO_ID)
			map__intern(&sites, node->key.function);
	vector__for_each(id, &sites) {
		const struct site *site = names__site(names, id->key);
		struct listed_file *file = map__at(&files, site->file);
		size_t nr_newer = sources->newer.count;

		if (!file->lines.count && !export->source->hides_source)
			sources__read(sources, export__file_of(export, id->key),
				      built_ns(names__function(names, site->function)));
		file->is_newer |= sources->newer.count > nr_newer;
		vector__push(&file->lines, (u32)site->line);
	}
	json__int_array(json, "siteFile", site, &names->sites,
			(s32)map__id(&files, site->key.file));
	json__int_array(json, "siteLine", site, &names->sites, site->key.line);
	json__begin_array(json, "files");
	vector__for_each(file, &files) {
		add_file(export, json, interner__str(&names->files, file->key), &file->value,
			 sources);
		vector__free(&file->value.lines);
	}
	json__end_array(json);
}

void page_code__add(struct export *export, const struct stack_tree *tree, struct json *json)
{
	SCOPED(sources) sources = { 0 };

	sources__init(&sources, &export->source->sources);
	json__begin_object(json, "code");
	add_source(export, tree, json, &sources);
	add_instructions(export, json, &sources);
	json__end_object(json);
}
