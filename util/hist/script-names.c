#include "util/hist/script-names.h"

/* A function of a recording. */
struct defined {
	struct function *function;
	const char *name, *file;
	u32 line;
};

typedef VECTOR(struct defined) defined_list;

/* Neighbours in a sorted list. */
struct group {
	struct defined *data;
	size_t count;
};

static int compare_by_name(const void *first, const void *second, void *context)
{
	const struct defined *a = first, *b = second;

	return strcmp(a->name, b->name) ?: strcmp(a->file, b->file) ?: COMPARE(a->line, b->line);
}

static int compare_by_file(const void *first, const void *second, void *context)
{
	const struct defined *a = first, *b = second;

	return strcmp(a->file, b->file) ?: compare_by_name(a, b, context);
}

static void list_functions(struct names *names, defined_list *list)
{
	vector__for_each(entry, &names->functions)
		if (entry->value.definition.file)
			vector__push(list,
				     { .function = &entry->value,
				       .name = interner__str(&names->strings, entry->key.name),
				       .file = entry->value.definition.file,
				       .line = entry->value.definition.number });
}

/* Takes the first function off `rest`, with those after it that share its name or its file. */
static struct group take_group(struct group *rest, bool by_file)
{
	struct group group = { .data = rest->data };

	for (; rest->count && (by_file ? text__equal(rest->data->file, group.data->file)
				       : text__equal(rest->data->name, group.data->name));
	     rest->data++, rest->count--)
		group.count++;
	return group;
}

/* How many of their last parts two paths share. */
static size_t count_shared_parts(const char *a, const char *b)
{
	size_t count = 0;

	for (const char *in_a = a + strlen(a), *in_b = b + strlen(b);; count += *in_a == '/') {
		if (in_a == a || in_b == b)
			return count + ((in_a == a || in_a[-1] == '/') &&
					(in_b == b || in_b[-1] == '/') && *in_a != '/');
		if (*--in_a != *--in_b)
			return count;
	}
}

static const char *last_parts(const char *path, size_t count)
{
	for (const char *at = path + strlen(path); at > path; at--)
		if (at[-1] == '/' && !--count)
			return at;
	return path;
}

static void format_label(const struct defined *function, size_t nr_parts, bool with_line,
			 struct strbuf *out)
{
	out->count = 0;
	strbuf__printf(out, "%s (", function->name);
	text__append_printable(out, last_parts(function->file, nr_parts));
	if (with_line)
		strbuf__printf(out, ":%u", function->line);
	strbuf__putc(out, ')');
}

/* Read backward, so that the paths that end most like one are its neighbours. */
static int compare_endings(const void *first, const void *second, void *context)
{
	const struct defined *a = first, *b = second;
	size_t in_a = strlen(a->file), in_b = strlen(b->file);

	for (; in_a && in_b && a->file[in_a - 1] == b->file[in_b - 1]; in_b--)
		in_a--;
	return COMPARE(in_a ? (u8)a->file[in_a - 1] : 0, in_b ? (u8)b->file[in_b - 1] : 0);
}

/* Labels each of the functions that share a name. */
static void label_all(struct group namesakes, struct interner *strings)
{
	SCOPED(strbuf) label = { 0 };
	const char *previous = "";

	vector__sort(&namesakes, compare_endings, NULL);
	while (namesakes.count) {
		struct group in_file = take_group(&namesakes, true);
		const char *file = in_file.data->file;
		size_t nr_shared =
			MAX(count_shared_parts(file, previous),
			    count_shared_parts(file, namesakes.count ? namesakes.data->file : ""));

		vector__for_each(defined, &in_file) {
			format_label(defined, nr_shared + 1, in_file.count > 1, &label);
			defined->function->name = interner__str(
				strings, interner__add_str(strings, strbuf__str(&label)));
		}
		previous = file;
	}
}

static void label_namesakes(struct names *names, defined_list *list, size_t fewest)
{
	vector__sort(list, compare_by_name, NULL);
	for (struct group rest = { .data = list->data, .count = list->count }; rest.count;) {
		struct group namesakes = take_group(&rest, false);

		if (namesakes.count >= fewest)
			label_all(namesakes, &names->strings);
	}
}

void script_names__tell_apart(struct names *names)
{
	AUTO_VECTOR defined_list list = { 0 };

	list_functions(names, &list);
	label_namesakes(names, &list, 2);
}

/* A way to pair something of this recording with something known. The lowest cost goes first. */
struct pairing {
	u64 cost;
	u32 own, known;
};

typedef VECTOR(struct pairing) pairings;

/* Sets each of `nr_own` partners to an index of something known, or to NO_ID. */
static void pair_up(pairings *candidates, size_t nr_own, u32_vector *partners)
{
	AUTO_MAP MAP(u32, bool) taken = { 0 };

	partners->count = 0;
	while (partners->count < nr_own)
		vector__push(partners, NO_ID);
	vector__sort_by(candidates, cost);
	vector__for_each(pair, candidates) {
		if (partners->data[pair->own] != NO_ID || map__find(&taken, pair->known))
			continue;
		partners->data[pair->own] = pair->known;
		map__entry(&taken, pair->known);
	}
}

static bool has_name(const struct script_matcher *matcher, const struct known_function *known,
		     const struct defined *defined)
{
	return text__equal(interner__str(&matcher->strings, known->name), defined->name);
}

/* Whether a file is a known one under another name: they share most of their functions. */
static bool is_renamed(const struct script_matcher *matcher, struct group file,
		       const struct known_file *known)
{
	size_t most = MAX(file.count, known->functions.count), nr_shared = 0;

	if (MIN(file.count, known->functions.count) <= MAX(most / 2, 1))
		return false;
	vector__for_each(defined, &file) {
		vector__for_each(function, &known->functions) {
			if (has_name(matcher, function, defined)) {
				nr_shared++;
				break;
			}
		}
	}
	return nr_shared > MAX(most / 2, 1);
}

typedef VECTOR(struct group) file_list;

/* A file is the known one whose path ends most like its own. */
static void match_files(const struct script_matcher *matcher, const file_list *files,
			u32_vector *partners)
{
	AUTO_VECTOR pairings candidates = { 0 };

	for (u32 own = 0; own < files->count; own++) {
		for (u32 known = 0; known < matcher->files.count; known++) {
			const struct known_file *other = &matcher->files.data[known];
			const char *path = files->data[own].data->file;
			size_t nr_shared = count_shared_parts(path, other->path);

			if (nr_shared || is_renamed(matcher, files->data[own], other))
				vector__push(&candidates, { .cost = text__equal(path, other->path)
									    ? 0
									    : PATH_MAX - nr_shared,
							    .own = own,
							    .known = known });
		}
	}
	pair_up(&candidates, files->count, partners);
}

/*
 * Namesakes in one file go by their order if there are as many as before, and else by their lines.
 */
static void match_namesakes(const struct script_matcher *matcher, struct group namesakes,
			    const struct known_file *file, u32_vector *partners)
{
	AUTO_VECTOR VECTOR(struct {
		u64 line;
		u32 index;
	}) known = { 0 };
	AUTO_VECTOR pairings candidates = { 0 };

	for (u32 index = 0; index < file->functions.count; index++)
		if (has_name(matcher, &file->functions.data[index], namesakes.data))
			vector__push(&known,
				     { .line = file->functions.data[index].line, .index = index });
	vector__sort_by(&known, line);
	for (u32 own = 0; own < namesakes.count; own++)
		for (u32 rank = 0; rank < known.count; rank++)
			vector__push(&candidates,
				     { .cost = known.count == namesakes.count
						       ? rank != own
						       : (u64)llabs((s64)known.data[rank].line -
								    namesakes.data[own].line),
				       .own = own,
				       .known = known.data[rank].index });
	pair_up(&candidates, namesakes.count, partners);
}

/* The function's present name, or a longer one if another function has had that. */
static u32 add_label(struct script_matcher *matcher, const struct defined *defined)
{
	size_t nr_labels = matcher->labels.items.count;
	u32 id = interner__add_str(&matcher->labels, defined->function->name);
	SCOPED(strbuf) label = { 0 };

	if (id == nr_labels)
		return id;
	format_label(defined, SIZE_MAX, true, &label);
	while ((id = interner__add_str(&matcher->labels, strbuf__str(&label))) != nr_labels)
		strbuf__putc(&label, '\'');
	return id;
}

static void rename_in_file(struct script_matcher *matcher, struct group rest,
			   struct known_file *file)
{
	struct interner *strings = &matcher->strings;
	AUTO_VECTOR u32_vector partners = { 0 };

	file->path = interner__str(strings, interner__add_str(strings, rest.data->file));
	while (rest.count) {
		struct group namesakes = take_group(&rest, false);

		match_namesakes(matcher, namesakes, file, &partners);
		vector__for_each(defined, &namesakes) {
			u32 partner = partners.data[vector__index(&namesakes, defined)];
			struct known_function *known =
				partner != NO_ID
					? &file->functions.data[partner]
					: vector__push(&file->functions,
						       { .name = interner__add_str(strings,
										   defined->name),
							 .label = add_label(matcher, defined) });

			known->line = defined->line;
			defined->function->name = interner__str(&matcher->labels, known->label);
		}
	}
}

/* Every function gets its file's name, which also keeps it apart from a native one of its name. */
void script_matcher__rename(struct script_matcher *matcher, struct names *names)
{
	AUTO_VECTOR defined_list list = { 0 };
	AUTO_VECTOR file_list files = { 0 };
	AUTO_VECTOR u32_vector partners = { 0 };

	list_functions(names, &list);
	label_namesakes(names, &list, 1);
	vector__sort(&list, compare_by_file, NULL);
	for (struct group rest = { .data = list.data, .count = list.count }; rest.count;)
		vector__push(&files, take_group(&rest, true));
	match_files(matcher, &files, &partners);
	vector__for_each(file, &files) {
		u32 partner = partners.data[vector__index(&files, file)];

		rename_in_file(matcher, *file,
			       partner == NO_ID ? vector__push(&matcher->files, { 0 })
						: &matcher->files.data[partner]);
	}
}

void script_matcher__exit(struct script_matcher *matcher)
{
	vector__for_each(file, &matcher->files)
		vector__free(&file->functions);
	vector__free(&matcher->files);
	interner__exit(&matcher->strings);
	interner__exit(&matcher->labels);
}
