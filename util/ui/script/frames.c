#include "util/ui/script/frames.h"

struct location {
	const struct named_frame *named;
	const struct site *site;
	const struct function *function;
};

static void add_path(const struct location *location, struct strbuf *out)
{
	const struct object *object = location->function->object;
	const char *source = location->function->definition.file;
	/* perf gives a module's path only where the recording identifies that file. */
	bool has_path = object->kind == OBJECT_MODULE ? object->build_id.size
						      : object->kind != OBJECT_KERNEL;

	if (object->kind == OBJECT_JIT)
		strbuf__printf(out, "/tmp/perf-%d.map", object->pid);
	else if (source && !strchr(source, ' ')) /* readers of this format stop at a space */
		text__append_printable(out, source);
	else
		text__append_printable(out, has_path ? object->path : object->name);
}

static void format_text(const struct frame_texts *texts, const struct names *names,
			const struct location *location, struct strbuf *out)
{
	const struct function *function = location->function;

	if (texts->fields & SCRIPT_SYM) {
		strbuf__putc(out, ' ');
		strbuf__puts(out, function->is_named || function->is_mark ? function->name
									  : UNKNOWN_NAME);
	}
	if ((texts->fields & SCRIPT_SYM) && (texts->fields & SCRIPT_SYMOFF) && function->is_named)
		strbuf__putc(out, '\0');
	if (function->is_inlined) {
		strbuf__puts(out, " (inlined)");
	} else if (texts->fields & SCRIPT_DSO) {
		strbuf__puts(out, " (");
		add_path(location, out);
		strbuf__putc(out, ')');
	}
	if ((texts->fields & SCRIPT_SRCLINE) && location->site->file != NO_ID) {
		const char *path = interner__str(&names->files, location->site->file);

		strbuf__puts(out, "\n  ");
		text__append_printable(out,
				       texts->options->full_source_paths ? path : lbasename(path));
		strbuf__printf(out, ":%" PRIu64, location->site->line);
	} else if (texts->fields & SCRIPT_SRCLINE) {
		strbuf__printf(out, "\n  %s[%" PRIx64 "]", function->object->name,
			       location->named->address);
	}
}

/* The members of an object, whose braces and address the sample supplies. */
static void format_json(const struct names *names, const struct location *location,
			struct strbuf *out)
{
	const struct function *function = location->function;
	struct json json = { .out = out, .is_spaced = true };
	SCOPED(strbuf) path = { 0 };

	json__text(&json, "sym", function->is_named || function->is_mark ? function->name : NULL);
	add_path(location, &path);
	json__text(&json, "dso", strbuf__str(&path));
	if (function->is_inlined)
		json__bool(&json, "inlined", true);
	if (location->site->file != NO_ID) {
		json__text(&json, "file", interner__str(&names->files, location->site->file));
		json__int(&json, "line", (s64)location->site->line);
	}
}

static struct frame_line make_line(struct frame_texts *texts, const struct names *names, u32 frame,
				   u32 site, struct strbuf *text)
{
	const struct filter *filter = &texts->options->filter;
	struct location location = { .named = names__frame(names, frame),
				     .site = names__site(names, site),
				     .function = names__function_at(names, site) };

	text->count = 0;
	if (texts->options->json)
		format_json(names, &location, text);
	else
		format_text(texts, names, &location, text);
	return (struct frame_line){
		.text = arena__strndup(&texts->arena, text->data, text->count),
		.length = (u32)text->count,
		.offset_at = (u32)strlen(strbuf__str(text)),
		.is_hidden = pattern__matches_function(&filter->hide, location.function),
		.is_in_focus = pattern__matches_function(&filter->focus, location.function)
	};
}

static void make_lines(struct frame_texts *texts)
{
	const struct names *names = &texts->sequence->names;
	SCOPED(strbuf) text = { 0 };

	vector__resize(&texts->lines, names->frame_sites.count);
	for (u32 id = (u32)texts->own.count; id < names->frames.count; id++) {
		const struct named_frame *frame = names__frame(names, id);

		for (u32 i = frame->first_site; i < frame->first_site + frame->nr_sites; i++)
			texts->lines.data[i] =
				make_line(texts, names, id, names->frame_sites.data[i], &text);
		vector__push(&texts->own,
			     frame->nr_sites == 1
				     ? texts->lines.data[frame->first_site]
				     : make_line(texts, names, id, frame->own_site, &text));
	}
}

static void print_line(const struct frame_texts *texts, const struct named_address *at,
		       const struct frame_line *line, struct strbuf *out)
{
	strbuf__hex(out, at->address, 16);
	strbuf__add(out, line->text, line->offset_at);
	if (line->offset_at == line->length)
		return;

	/*
	 * Maps are page-aligned, so the lowest bit tells whether the frame was looked up at its
	 * address minus one.
	 */
	const struct names *names = &texts->sequence->names;
	u64 in_frame = names->frames.data[at->frame].key.offset;

	strbuf__puts(out, "+0x");
	strbuf__hex(out,
		    names__frame(names, at->frame)->offset_in_function +
			    ((at->address - in_frame) & 1),
		    0);
	strbuf__add(out, line->text + line->offset_at + 1, line->length - line->offset_at - 1);
}

struct frame_lines {
	const struct frame_line *data;
	size_t count;
};

static struct frame_lines lines_of(const struct frame_texts *texts, u32 frame)
{
	const struct named_frame *named = names__frame(&texts->sequence->names, frame);

	return (struct frame_lines){ .data = texts->lines.data + named->first_site,
				     .count = named->nr_sites };
}

typedef void frame_printer(const struct frame_texts *texts, const struct named_address *at,
			   struct strbuf *out);

static void print_own_line(const struct frame_texts *texts, const struct named_address *at,
			   struct strbuf *out)
{
	print_line(texts, at, &texts->own.data[at->frame], out);
}

static void print_all_lines(const struct frame_texts *texts, const struct named_address *at,
			    struct strbuf *out)
{
	const struct frame *frame = &texts->sequence->names.frames.data[at->frame].key;
	struct frame_lines lines = lines_of(texts, at->frame);

	/* Tools that read perf's format would take a mark for a caller. */
	if (frame__is_mark(frame) && (frame->load == MARK_CUT || frame->load == MARK_BROKEN))
		return;
	vector__for_each(line, &lines) {
		if (line->is_hidden)
			continue;
		strbuf__putc(out, '\t');
		print_line(texts, at, line, out);
		strbuf__putc(out, '\n');
	}
}

static void add_json_objects(const struct frame_texts *texts, const struct named_address *at,
			     struct json *json)
{
	struct frame_lines lines = lines_of(texts, at->frame);

	vector__for_each(line, &lines) {
		if (line->is_hidden)
			continue;
		json__begin_object(json, NULL);
		json__address(json, "ip", at->address);
		json__splice(json, line->text, line->length);
		json__end_object(json);
	}
}

static void print_json_objects(const struct frame_texts *texts, const struct named_address *at,
			       struct strbuf *out)
{
	add_json_objects(texts, at, &(struct json){ .out = out, .is_spaced = true });
}

static void make_cached_texts(struct frame_texts *texts, cached_texts *cached, frame_printer *print)
{
	const u64_vector *addresses = &texts->sequence->first_addresses;
	SCOPED(strbuf) text = { 0 };

	for (u32 frame = (u32)cached->count; frame < addresses->count; frame++) {
		text.count = 0;
		print(texts,
		      &(struct named_address){ .address = addresses->data[frame], .frame = frame },
		      &text);
		vector__push(cached, { .address = addresses->data[frame],
				       .text = arena__copy(&texts->arena, text.data, text.count),
				       .length = text.count });
	}
}

void frame_texts__update(struct frame_texts *texts)
{
	make_lines(texts);
	if (texts->are_in_stacks)
		make_cached_texts(texts, &texts->in_stack,
				  texts->options->json ? print_json_objects : print_all_lines);
	if (texts->are_alone)
		make_cached_texts(texts, &texts->alone, print_own_line);
}

void frame_texts__exit(struct frame_texts *texts)
{
	vector__free(&texts->lines);
	vector__free(&texts->own);
	vector__free(&texts->in_stack);
	vector__free(&texts->alone);
	arena__exit(&texts->arena);
}

bool frame_texts__is_in_focus(const struct frame_texts *texts, u32 frame)
{
	struct frame_lines lines = lines_of(texts, frame);

	vector__for_each(line, &lines)
		if (line->is_in_focus)
			return true;
	return false;
}

static inline void print_frame(const struct frame_texts *texts, const struct named_address *at,
			       const cached_texts *cached, frame_printer *print, struct strbuf *out)
{
	const struct cached_text *first = &cached->data[at->frame];

	if (at->address == first->address)
		strbuf__add(out, first->text, first->length);
	else
		print(texts, at, out);
}

void frame_texts__print_alone(const struct frame_texts *texts, const struct named_address *at,
			      struct strbuf *out)
{
	print_frame(texts, at, &texts->alone, print_own_line, out);
}

void frame_texts__print_stack(const struct frame_texts *texts, struct named_stack stack,
			      struct printed_stack *previous, struct strbuf *out)
{
	bool is_next =
		previous->stack.count && previous->stack.data + previous->stack.count == stack.data;
	size_t nr_shared = is_next ? stack.nr_shared : 0;
	size_t nr_new = stack.count - nr_shared, start = out->count;

	if (previous->outer_lengths.count <= stack.count)
		vector__resize(&previous->outer_lengths, stack.count + 1);

	u32 *lengths = previous->outer_lengths.data;
	size_t shared_length = lengths[nr_shared];

	for (size_t i = 0; i < nr_new; i++)
		prefetch(texts->in_stack.data[stack.data[i].frame].text);
	/*
	 * The new frames' entries hold start offsets at first, and become lengths once the end is
	 * known.
	 */
	for (size_t i = 0; i < nr_new; i++) {
		lengths[stack.count - i] = (u32)(out->count - start);
		print_frame(texts, &stack.data[i], &texts->in_stack, print_all_lines, out);
	}

	char *rest = vector__extend(out, shared_length);

	if (shared_length)
		memcpy(rest, out->data + previous->end - shared_length, shared_length);
	for (size_t i = 0; i < nr_new; i++)
		lengths[stack.count - i] = (u32)(out->count - start) - lengths[stack.count - i];
	previous->stack = stack;
	previous->end = out->count;
}

void frame_texts__add_json_stack(const struct frame_texts *texts, struct named_stack stack,
				 struct json *json)
{
	vector__for_each(at, &stack)
		prefetch(texts->in_stack.data[at->frame].text);
	vector__for_each(at, &stack) {
		const struct cached_text *cached = &texts->in_stack.data[at->frame];

		if (at->address == cached->address)
			json__splice(json, cached->text, cached->length);
		else
			add_json_objects(texts, at, json);
	}
}
