#include "util/ui/script-frames.h"

#include "util/ui/json.h"

struct spot {
	const struct named_frame *named;
	const struct site *site;
	const struct function *function;
};

static void add_path(const struct spot *spot, struct strbuf *out)
{
	const struct object *object = spot->function->object;
	/* perf gives a module's path only where the recording identifies that file. */
	bool has_path = object->kind == OBJECT_MODULE ? object->build_id.size
						      : object->kind != OBJECT_KERNEL;

	if (object->kind == OBJECT_JIT)
		strbuf__printf(out, "/tmp/perf-%d.map", object->pid);
	else
		text__append_printable(out, has_path ? object->path : object->name);
}

static void format_text(const struct frame_texts *texts, const struct names *names,
			const struct spot *spot, struct strbuf *out)
{
	const struct function *function = spot->function;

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
		add_path(spot, out);
		strbuf__putc(out, ')');
	}
	if ((texts->fields & SCRIPT_SRCLINE) && spot->site->file != NO_ID) {
		strbuf__puts(out, "\n  ");
		names__format_line(names, spot->site, out);
	} else if (texts->fields & SCRIPT_SRCLINE) {
		strbuf__printf(out, "\n  %s[%" PRIx64 "]", function->object->name,
			       spot->named->address);
	}
}

/* The members of an object, whose braces and address the sample supplies. */
static void format_json(const struct names *names, const struct spot *spot, struct strbuf *out)
{
	const struct function *function = spot->function;
	SCOPED(strbuf) path = { 0 };

	strbuf__puts(out, "\"sym\": ");
	json__append(out, function->is_named || function->is_mark ? json__text(function->name)
								  : json_null());
	strbuf__puts(out, ", \"dso\": ");
	add_path(spot, &path);
	json__append(out, json__text(strbuf__str(&path)));
	if (function->is_inlined)
		strbuf__puts(out, ", \"inlined\": true");
	if (spot->site->file != NO_ID) {
		strbuf__puts(out, ", \"file\": ");
		json__append(out, json__text(interner__str(&names->files, spot->site->file)));
		strbuf__printf(out, ", \"line\": %" PRIu64, spot->site->line);
	}
}

static struct frame_line make_line(struct frame_texts *texts, const struct names *names, u32 frame,
				   u32 site, struct strbuf *text)
{
	const struct filter *filter = &texts->options->filter;
	struct spot spot = { names__frame(names, frame), names__site(names, site),
			     names__function_at(names, site) };

	text->count = 0;
	if (texts->options->json)
		format_json(names, &spot, text);
	else
		format_text(texts, names, &spot, text);
	return (struct frame_line){ arena__strndup(&texts->arena, text->data, text->count),
				    (u32)text->count, (u32)strlen(strbuf__str(text)),
				    pattern__matches(&filter->hide, spot.function->name),
				    pattern__matches(&filter->focus, spot.function->name) };
}

void frame_texts__update(struct frame_texts *texts, const struct names *names)
{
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

void frame_texts__exit(struct frame_texts *texts)
{
	vector__free(&texts->lines);
	vector__free(&texts->own);
	arena__exit(&texts->arena);
}
