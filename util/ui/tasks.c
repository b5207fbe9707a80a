#include "util/ui/tasks.h"

#include "util/ui/dump.h"

enum {
	DEEPEST_INDENT = 64
};

struct family {
	u32 first_child, next_sibling; /* an index + 1, or 0 */
	bool has_parent, is_listed;
};

void tasks__arrange(const task_links *links, task_order *order)
{
	AUTO_FREE struct family *family = NEW_ARRAY(struct family, links->count);
	AUTO_MAP MAP(s32, u32) index_of = { 0 };
	AUTO_VECTOR task_order pending = { 0 };

	for (u32 i = 0; i < links->count; i++)
		*map__at(&index_of, links->data[i].id) = i;
	for (u32 i = 0; i < links->count; i++) {
		const u32 *parent = map__find(&index_of, links->data[i].parent);

		if (parent && *parent != i) {
			family[i].has_parent = true;
			family[i].next_sibling = family[*parent].first_child;
			family[*parent].first_child = i + 1;
		}
	}
	/* The second pass picks up tasks that, by reused ids, seem to be their own ancestors. */
	for (size_t step = 0; step < 2 * links->count; step++) {
		if (step >= links->count || !family[step].has_parent)
			vector__push(&pending, { .index = step % links->count, .depth = 0 });
		while (pending.count) {
			struct task_in_tree task = pending.data[--pending.count];

			if (family[task.index].is_listed)
				continue;
			family[task.index].is_listed = true;
			vector__push(order, task);
			for (u32 child = family[task.index].first_child; child;
			     child = family[child - 1].next_sibling)
				vector__push(&pending,
					     { .index = child - 1,
					       .depth = MIN(task.depth + 1, DEEPEST_INDENT) });
		}
	}
}

static void add_maps(const struct space *space, size_t indent, struct strbuf *out)
{
	space__for_each_span(span, space) {
		const struct object *object = span->object;

		strbuf__fill(out, ' ', indent);
		strbuf__printf(out, "%" PRIx64 "-%" PRIx64 " ", span->start, span->end);
		dump__protection(span->protection, out);
		strbuf__printf(out, " %08" PRIx64 " %s ",
			       object__has_offsets(object) ? span->start - span->bias : 0,
			       object->build_id.size ? build_id__text(&object->build_id).hex : "-");
		text__append_printable(out, object->path);
		strbuf__putc(out, '\n');
	}
}

struct listed_thread {
	u64 key; /* a process's threads come before its children */
	const struct thread *thread;
};

void tasks__print_tree(const struct machine *machine, bool with_maps, FILE *out)
{
	AUTO_VECTOR VECTOR(struct listed_thread) threads = { 0 };
	AUTO_VECTOR task_links links = { 0 };
	AUTO_VECTOR task_order order = { 0 };
	SCOPED(strbuf) text = { 0 };
	struct comm_buffer buffer;

	/* Leave out threads that the recording mentions only as a parent. */
	vector__for_each(entry, &machine->threads) {
		const struct thread *thread = &entry->value;

		if (thread->comm != NO_ID || thread->parent != NO_TASK ||
		    !space__is_empty(thread->space))
			vector__push(&threads, { .key = (u64)(thread->pid == thread->tid) << 32 |
							(u32)thread->tid,
						 .thread = thread });
	}
	vector__sort_by(&threads, key);
	vector__for_each(listed, &threads)
		vector__push(&links,
			     { .id = listed->thread->tid, .parent = listed->thread->parent });
	tasks__arrange(&links, &order);

	strbuf__printf(&text, "# %8s %8s %8s  %s\n", "pid", "tid", "ppid", "comm");
	vector__for_each(task, &order) {
		const struct thread *thread = threads.data[task->index].thread;
		struct task_view view = { .thread = thread };

		strbuf__printf(
			&text, "  %8d %8d %8d |%*s%s\n", thread->pid, thread->tid, thread->parent,
			(int)task->depth, "",
			machine__comm(machine, task_view__comm(&view, thread->tid), &buffer));
		if (with_maps && thread->pid == thread->tid)
			add_maps(thread->space, 32 + task->depth, &text);
		strbuf__flush(&text, out);
	}
	strbuf__flush(&text, out);
}
