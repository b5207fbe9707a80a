/* An annotated routine. */
#include "util/ui/browser/view.h"

#include "util/symbol/resolve.h"

enum {
	SIDEWAYS_STEP = 16
};

struct code_view {
	struct view base;
	struct routine routine; /* its names point into the buffers below */
	char *name;
	/* Finds the object again, since a live model may free it and reuse its address. */
	struct strbuf object_key;
	struct annotation annotation;
	struct annotated_lines lines;
	struct error *failure;
	size_t jump_from, jump_to; /* the lines of the selected jump; equal if there is none */
	size_t shift;		   /* columns of text that are scrolled off to the left */
	u64 first_address;	   /* where the cursor starts; 0 for the hottest line */
	u64_vector returns;	   /* addresses that jumps were followed from */
};

static struct code_view *self_of(struct view *view)
{
	return (struct code_view *)view;
}

static const struct instruction *instruction_at(const struct code_view *self, size_t index)
{
	u32 instruction = index < self->lines.count ? self->lines.data[index].instruction : NO_ID;

	return instruction == NO_ID ? NULL : &self->annotation.instructions.data[instruction];
}

static double heat_at(const struct code_view *self, size_t index)
{
	return annotated__heat(&self->annotation, self->base.model->look,
			       self->lines.data[index].weights);
}

static size_t line_of(const struct code_view *self, u64 address)
{
	for (size_t i = 0; i < self->lines.count; i++)
		if (self->lines.data[i].kind == LINE_INSTRUCTION &&
		    instruction_at(self, i)->end > address)
			return i;
	return 0;
}

/* Whether line `a` is hotter than line `b`. */
static bool is_hotter(const struct code_view *self, size_t a, size_t b)
{
	return heat_at(self, a) > heat_at(self, b) ||
	       (heat_at(self, a) >= heat_at(self, b) && a < b);
}

static void go_to_hottest(struct code_view *self)
{
	for (size_t i = 0; i < self->lines.count; i++)
		if (is_hotter(self, i, self->base.cursor))
			self->base.cursor = i;
}

static void go_to_next_hottest(struct code_view *self, bool backward)
{
	size_t from = self->base.cursor, best = SIZE_MAX;

	for (size_t i = 0; i < self->lines.count; i++)
		if (heat_at(self, i) > 0 && i != from && is_hotter(self, i, from) == backward &&
		    (best == SIZE_MAX || is_hotter(self, i, best) != backward))
			best = i;
	if (best == SIZE_MAX)
		go_to_hottest(self);
	else
		self->base.cursor = best;
}

static void lay_out(struct code_view *self)
{
	struct model *model = self->base.model;

	annotated_lines__build(&self->lines, &self->annotation, model->look, &model->sources);
	self->base.count = self->lines.count;
	self->base.cursor = MIN(self->base.cursor, self->lines.count - !!self->lines.count);
}

static void rebuild(struct view *view)
{
	struct code_view *self = self_of(view);
	struct model *model = view->model;
	SCOPED(routines) all = { 0 };
	struct sampled_routine sampled = { .routine = self->routine };
	SCOPED(strbuf) key = { 0 };
	bool is_new = !self->annotation.columns;

	routines__find(model->set, &model->events, &all);
	vector__for_each(candidate, &all)
		if (candidate->routine.object == self->routine.object &&
		    candidate->routine.start == self->routine.start &&
		    candidate->routine.load == self->routine.load)
			sampled.hits = candidate->hits;
	if (self->routine.object->path)
		object__key(self->routine.object, &key);
	annotation__exit(&self->annotation);
	self->annotation = (struct annotation){ .routine = self->routine,
						.columns = &model->events,
						.absence = "its process has gone" };
	if (key.count == self->object_key.count &&
	    memcmp(key.data, self->object_key.data, key.count) == 0)
		self->failure = error__first(self->failure,
					     annotator__run(&model->annotator, &model->events,
							    &sampled, 1, &self->annotation));
	lay_out(self);
	if (is_new && self->first_address && !model->look->by_line)
		view->cursor = line_of(self, self->first_address);
	else if (is_new)
		go_to_hottest(self);
}

static void prepare(struct view *view, size_t height, size_t width)
{
	struct code_view *self = self_of(view);
	const struct instruction *selected = instruction_at(self, view->cursor);

	/* The figures get two fifths of the screen, so that the code has room. */
	view->model->look->widest_title = MAX(width * 2 / 5 / view->model->events.count, 1);
	self->jump_from = self->jump_to = view->cursor;
	if (selected && selected->goes_to != NO_ID &&
	    self->lines.data[view->cursor].kind == LINE_INSTRUCTION)
		self->jump_to = line_of(self, selected->target);
}

static void draw_title(struct view *view, struct line *line)
{
	line__add_name(line, STYLE_BAR, self_of(view)->name, line->width / 2);
}

static void draw_heading(struct view *view, struct line *line)
{
	const struct code_view *self = self_of(view);
	SCOPED(strbuf) titles = { 0 };

	if (self->failure || self->annotation.absence) {
		line__printf(line, STYLE_HOT, " No code to show: %s",
			     self->failure ? self->failure->message : self->annotation.absence);
		return;
	}
	annotated__format_titles(&self->annotation, view->model->look, &titles);
	line__printf(line, STYLE_STRONG, "%s    %s", strbuf__str(&titles),
		     self->routine.object->name);
	if (view->model->sources.missing.count || view->model->sources.newer.count)
		line__add(line, STYLE_FAINT,
			  view->model->sources.missing.count
				  ? "  (some source is missing)"
				  : "  (the source is newer than what ran)");
}

static const char *arrow_at(const struct code_view *self, size_t index)
{
	size_t from = self->jump_from, to = self->jump_to;
	const struct instruction *instruction = self->lines.data[index].kind == LINE_INSTRUCTION
							? instruction_at(self, index)
							: NULL;

	if (from != to && index >= MIN(from, to) && index <= MAX(from, to))
		return index == to     ? (to < from ? "┌→" : "└→")
		       : index == from ? (to < from ? "└─" : "┌─")
				       : "│ ";
	if (instruction && instruction->goes_to != NO_ID)
		return instruction->target <= instruction->start ? " ↑" : " ↓";
	return !instruction || instruction->flow == FLOW_PLAIN ? "  "
	       : instruction->flow == FLOW_RETURN	       ? " ←"
							       : " →";
}

static enum style style_at(const struct code_view *self, size_t index)
{
	const struct model *model = self->base.model;
	const struct annotated_line *shown = &self->lines.data[index];

	if (model__matches(model, shown->text))
		return STYLE_MATCH;
	if (heat_at(self, index) > 0)
		return style__for_share(heat_at(self, index));
	return shown->kind == LINE_SOURCE && !annotated__is_by_line(&self->annotation, model->look)
		       ? STYLE_SOURCE
		       : STYLE_PLAIN;
}

static void draw_line(struct view *view, size_t index, struct line *line)
{
	const struct code_view *self = self_of(view);
	const struct annotated_line *shown = &self->lines.data[index];
	const struct annotated_options *look = view->model->look;
	SCOPED(strbuf) figure = { 0 };
	size_t skipped;

	for (size_t column = 0; column < self->annotation.columns->count; column++) {
		double share = annotated__share(&self->annotation, look, shown->weights, column);

		figure.count = 0;
		annotated__format_figure(&self->annotation, look,
					 share > 0 ? shown->weights : NO_ID, column, &figure);
		line__add(line, style__for_share(share), strbuf__str(&figure));
	}
	line__printf(line, STYLE_STRONG, " %s ", arrow_at(self, index));
	line__add(line, style_at(self, index),
		  shown->text + text__fit(shown->text, self->shift, &skipped));
}

static void follow(struct code_view *self, struct browser *browser)
{
	const struct instruction *instruction = instruction_at(self, self->base.cursor);
	struct routine callee = self->routine;
	AUTO_VECTOR place_vector places = { 0 };

	if (!instruction || !instruction->target) {
		browser__say(browser, "Enter follows a jump or a direct call.");
		return;
	}
	if (instruction->goes_to != NO_ID) {
		vector__push(&self->returns, instruction->start);
		self->base.cursor = line_of(self, instruction->target);
		return;
	}
	callee.load =
		callee.load ? object__load_at(callee.object, instruction->target, UINT64_MAX) : 0;
	vector__push(&places, { .offset = instruction->target + callee.bias, .load = callee.load });
	object__resolve(callee.object, &places, 0);
	callee.name = places.data->name ?: instruction->text;
	callee.start = places.data->start;
	callee.end = places.data->end;
	browser__push(browser, code_view__new(self->base.model, &callee));
}

static void toggle(struct code_view *self, bool *setting)
{
	const struct instruction *selected = instruction_at(self, self->base.cursor);

	*setting = !*setting;
	lay_out(self);
	if (selected && !self->base.model->look->by_line)
		self->base.cursor = line_of(self, selected->start);
	else
		go_to_hottest(self);
}

static void find_next(struct code_view *self)
{
	for (size_t step = 1; step <= self->lines.count; step++) {
		size_t index = (self->base.cursor + step) % self->lines.count;

		if (model__matches(self->base.model, self->lines.data[index].text)) {
			self->base.cursor = index;
			return;
		}
	}
}

static bool handle_key(struct view *view, struct browser *browser, int key)
{
	struct code_view *self = self_of(view);
	struct annotated_options *look = view->model->look;

	if (!self->lines.count)
		return false;
	if (key == KEY_TAB || key == KEY_TAB_BACK)
		go_to_next_hottest(self, key == KEY_TAB_BACK);
	else if (key == 'H')
		go_to_hottest(self);
	else if (key == KEY_RETURN || key == KEY_ARROW_RIGHT)
		follow(self, browser);
	else if ((key == KEY_ARROW_LEFT || key == KEY_ESCAPE || key == KEY_ERASE) &&
		 self->returns.count)
		view->cursor = line_of(self, self->returns.data[--self->returns.count]);
	else if (key == 's' || key == 'S' || key == 'r' || key == 't')
		toggle(self, key == 's'	  ? &look->hides_source
			     : key == 'S' ? &look->by_line
			     : key == 'r' ? &look->shows_bytes
					  : &look->shows_samples);
	else if (key == '>')
		self->shift += SIDEWAYS_STEP;
	else if (key == '<')
		self->shift -= MIN(self->shift, SIDEWAYS_STEP);
	else if (key == 'n' && *view->model->search)
		find_next(self);
	else
		return false;
	return true;
}

static void release(struct view *view)
{
	struct code_view *self = self_of(view);

	annotated_lines__exit(&self->lines);
	annotation__exit(&self->annotation);
	error__delete(self->failure);
	strbuf__exit(&self->object_key);
	vector__free(&self->returns);
	free(self->name);
	free(self);
}

struct view *code_view__new(struct model *model, const struct routine *routine)
{
	static const struct view_operations operations = {
		.keys = "Tab next hottest  Enter follow  Esc back  s source  S by line",
		.rebuild = rebuild,
		.prepare = prepare,
		.draw_title = draw_title,
		.draw_heading = draw_heading,
		.draw_line = draw_line,
		.handle_key = handle_key,
		.release = release,
	};
	struct code_view *self = NEW(struct code_view);

	self->base = (struct view){ .operations = &operations, .model = model };
	self->routine = *routine;
	self->routine.name = self->routine.symbol = self->name = xstrdup(routine->name);
	object__key(routine->object, &self->object_key);
	return &self->base;
}

static bool is_code_of(const struct names *names, u32 id, const struct function *function)
{
	const struct named_frame *frame = names__frame(names, id);
	struct id_list sites = names__sites_of(names, frame);

	for (size_t i = 0; i < sites.count; i++)
		if (names__function_at(names, sites.data[i]) == function)
			return function->is_inlined ||
			       names->frames.data[id].key.load == function->load;
	return false;
}

struct view *code_view__for_function(struct model *model, const struct function *function)
{
	const struct names *names = model->set->names;
	u32 hottest = NO_ID;
	u64 most = 0;

	for (u32 frame = 0; frame < names->frames.count && !function->is_mark; frame++) {
		if (!is_code_of(names, frame, function))
			continue;

		const struct weight *weight = map__find(&model->shown.data[0]->instructions, frame);

		if (hottest == NO_ID || (weight && weight->period > most)) {
			hottest = frame;
			most = weight ? weight->period : 0;
		}
	}
	if (hottest == NO_ID)
		return NULL;

	struct routine routine = routine__of_frame(names, hottest);
	struct view *view = code_view__new(model, &routine);

	self_of(view)->first_address =
		function->is_inlined ? names__frame(names, hottest)->address : 0;
	return view;
}
