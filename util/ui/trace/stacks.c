#include "util/ui/trace/stacks.h"

enum {
	INDENT = 26
};

static void append_site(const struct names *names, u32 id, struct strbuf *out)
{
	const struct site *site = names__site(names, id);
	const struct function *function = names__function_at(names, id);

	strbuf__fill(out, ' ', INDENT);
	strbuf__puts(out, function->name);
	if (!function->is_mark) {
		strbuf__puts(out, " (");
		if (site->file != NO_ID)
			names__format_line(names, site, out);
		else
			text__append_printable(out, function->object->name);
		strbuf__puts(out, function->is_inlined ? ", inlined)" : ")");
	}
	strbuf__putc(out, '\n');
}

void stack_texts__update(struct stack_texts *texts, const struct names *names)
{
	while (texts->ends.count < names->frames.count) {
		struct id_list sites =
			names__sites_of(names, names__frame(names, (u32)texts->ends.count));

		vector__for_each(site, &sites)
			append_site(names, *site, &texts->all);
		vector__push(&texts->ends, texts->all.count);
	}
}

void stack_texts__append(const struct stack_texts *texts, struct named_stack stack,
			 struct strbuf *out)
{
	vector__for_each(at, &stack) {
		size_t start = at->frame ? texts->ends.data[at->frame - 1] : 0;

		strbuf__add(out, texts->all.data + start, texts->ends.data[at->frame] - start);
	}
}

void stack_texts__exit(struct stack_texts *texts)
{
	strbuf__exit(&texts->all);
	vector__free(&texts->ends);
}
