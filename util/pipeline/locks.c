#include "util/pipeline/locks.h"

#include "util/pipeline/causes.h"
#include "util/sched/holders.h"
#include "util/symbol/resolve.h"

#define NO_ROW UINT64_MAX

struct lock_id {
	struct wait_object_id object; /* if that is unknown, the caller stands for its place */
	u64 kind;
};

struct row_wait {
	const struct caused_wait *caused;
	u64 row; /* NO_ROW if the options leave it out */
};

struct lock {
	u64 row;
	VECTOR(struct row_wait) waits; /* in time order */
};

/* All of a tally's waits are for one lock. */
struct tally_lock {
	u32 lock;      /* NO_ID for none that is shown */
	u32 new_tally; /* among the waiters; NO_ID if the options leave it out */
	u64 row;
	bool is_known;
};

struct row_work {
	blames spans;
	explained_parts sums;
};

struct part_source {
	s32 tid;
	u32 label, kind;
};

struct thread_pair {
	s32 waker, woken;
};

/* Old tallies + 1. The one before is kept until it is known whether the latest is of a sum. */
struct recent_wakeups {
	u32 latest, before;
	u64 latest_ns;
};

struct lock_reader {
	struct locks *result;
	struct analysis *analysis;
	struct causes causes;
	struct lock_classifier classifier;
	const struct event *holder_event;
	MAP(struct lock_id, struct lock) locks;
	VECTOR(struct tally_lock) tallies;
	MAP(u64, struct row_work) work; /* by row */
	MAP(u64, struct data_place) variable_of_name;
	MAP(struct thread_pair, struct recent_wakeups) wakeups;
	struct strbuf text;
};

/*
 * Until the rows are known, this keeps apart waits for different locks, and wakeups by the woken.
 */
static u64 extract_object(const struct sample_view *view)
{
	if (!view->wait)
		return event__has_wakeups(view->sample->event)
			       ? (u32)wakeup__decode(view->sample).woken_tid
			       : 0;

	struct wait_object_id id = wait_object__id(&view->wait->object, view->sample->pid);

	return XXH3_64bits(&id, sizeof(id));
}

static void format_lock(const struct key_source *source, u64 value, struct strbuf *out)
{
	strbuf__puts(out, interner__str(&source->names->strings, (u32)value));
}

const struct sort_key lock_key = {
	.name = "lock", .title = "Lock", .extract = extract_object, .format = format_lock
};

void locks__ask(struct analysis_options *options)
{
	causes__ask(options);
	sort_keys__add(&options->hists.keys, &lock_key);
}

void locks__exit(struct locks *locks)
{
	filter__exit(&locks->options.waiters);
	pattern__exit(&locks->options.names);
	map__free(&locks->rows);
}

static void lock_reader__exit(struct lock_reader *reader)
{
	causes__exit(&reader->causes);
	lock_classifier__exit(&reader->classifier);
	vector__for_each(lock, &reader->locks)
		vector__free(&lock->value.waits);
	map__free(&reader->locks);
	vector__free(&reader->tallies);
	vector__for_each(work, &reader->work) {
		vector__free(&work->value.spans);
		vector__free(&work->value.sums);
	}
	map__free(&reader->work);
	map__free(&reader->variable_of_name);
	map__free(&reader->wakeups);
	strbuf__exit(&reader->text);
}

static const char *function_name(const struct lock_reader *reader, u32 function)
{
	return function == NO_ID ? NULL : names__function(&reader->analysis->names, function)->name;
}

static u32 caller_of(const struct lock_call *call, enum lock_kind kind)
{
	return lock_kind__is_kernels(kind) ? call->kernel_caller : call->caller;
}

/* Its name is the reader's text. Locks of one name, as in forked processes, share a row. */
static u64 add_row(struct lock_reader *reader, struct lock_row row)
{
	struct names *names = &reader->analysis->names;
	u64 value = names__label(names, strbuf__str(&reader->text)).offset;
	struct lock_row *known = map__at(&reader->result->rows, value);

	reader->text.count = 0;
	if (!known->name) {
		*known = row;
		known->name = interner__str(&names->strings, (u32)value);
	}
	known->nr_locks++;
	return value;
}

/* What is known of a tally's waits. */
struct sighting {
	const struct caused_wait *caused;
	struct task_fields task;
	struct lock_call call;
	struct wait_object object;
	enum lock_kind kind;
};

static void format_address(const struct sighting *seen, struct strbuf *out)
{
	const struct wait_object *object = &seen->object;

	if (object->kind == WAIT_ON_UNKNOWN)
		strbuf__printf(out, "[unknown %s]", lock_kind__name(seen->kind));
	else if (object->kind == WAIT_ON_SEMAPHORE)
		strbuf__printf(out, "semid %" PRIu64 "[%u]", object->address, object->value);
	else
		strbuf__printf(out, "%#" PRIx64, object->address);
}

static struct lock_row describe(const struct lock_reader *reader, const struct sighting *seen)
{
	return (struct lock_row){ .caller =
					  function_name(reader, caller_of(&seen->call, seen->kind)),
				  .kind = seen->kind,
				  .address = seen->object.address,
				  .pid = seen->task.pid };
}

/* Static variables of different files may have one name. */
static bool is_name_taken(struct lock_reader *reader, struct data_place variable)
{
	struct data_place *first =
		map__at(&reader->variable_of_name,
			names__label(&reader->analysis->names, strbuf__str(&reader->text)).offset);

	if (!first->offset)
		*first = variable;
	return first->object != variable.object || first->offset != variable.offset;
}

static bool format_variable(struct lock_reader *reader, const struct sighting *seen,
			    const char *caller)
{
	struct data_place place = seen->caused->place;
	struct object *object = object_set__get(reader->analysis->session->objects, place.object);
	SCOPED(arena) scratch = { 0 };
	struct variable variable;

	if (!object__find_variable(object, &place, &variable))
		return false;
	text__append_printable(&reader->text, object__name_of(object, variable.symbol,
							      LANGUAGE_UNKNOWN, &scratch));

	u64 offset = variable.offset -
		     MIN(seen->caused->wait.object.address - seen->object.address, variable.offset);

	if (offset && variable.size > lock_kind__size(seen->kind))
		strbuf__printf(&reader->text, "+%#" PRIx64, offset);
	place.offset -= variable.offset;
	if (is_name_taken(reader, place))
		strbuf__printf(&reader->text, " (%s)", caller ?: object->name);
	return true;
}

static u64 add_row_of_lock(struct lock_reader *reader, const struct sighting *seen)
{
	struct lock_row row = describe(reader, seen);

	row.is_variable = format_variable(reader, seen, row.caller);
	if (row.is_variable)
		return add_row(reader, row);
	if (lock_kind__is_kernels(seen->kind) && (seen->object.operation & KERNEL_LOCK_OWN_MMAP)) {
		strbuf__puts(&reader->text, "mmap_lock");
		return add_row(reader, row);
	}
	format_address(seen, &reader->text);
	if (row.caller)
		strbuf__printf(&reader->text, " (%s)", row.caller);
	return add_row(reader, row);
}

static u64 add_row_of_caller(struct lock_reader *reader, const struct sighting *seen)
{
	struct lock_row row = describe(reader, seen);

	row.address = 0;
	strbuf__printf(&reader->text, "%s (%s)", row.caller ?: UNKNOWN_NAME,
		       lock_kind__name(row.kind));
	return add_row(reader, row);
}

static u32 find_lock(struct lock_reader *reader, const struct sighting *seen)
{
	struct lock_id id = { .object = wait_object__id(&seen->object, seen->task.pid),
			      .kind = seen->kind };
	size_t nr_known = reader->locks.count;

	if (seen->object.kind == WAIT_ON_UNKNOWN)
		id.object.place.offset = caller_of(&seen->call, seen->kind);

	u32 lock = map__intern(&reader->locks, id);

	if (reader->locks.count > nr_known)
		reader->locks.data[lock].value.row = add_row_of_lock(reader, seen);
	return lock;
}

static bool wants_waiter(const struct lock_reader *reader, const struct task_fields *task)
{
	struct comm_buffer buffer;

	return filter__wants_task(
		&reader->result->options.waiters, task->pid, task->tid,
		machine__comm(reader->analysis->session->machine, task->comm, &buffer));
}

static void put_in_row(struct lock_reader *reader, struct tally_key *key, u64 row,
		       struct stack_edit edit)
{
	const struct frame lock =
		names__label(&reader->analysis->names, map__find(&reader->result->rows, row)->name);

	edit.outer = &lock;
	retally__edit_stack(&reader->causes.retally, key, edit);
	retally__set_field(&reader->causes.retally, key, &lock_key, row);
}

/* The holders' row gets the count and the lengths of the waits too, but none of their time. */
static u32 add_waiters(struct lock_reader *reader, u32 tally, const struct sighting *seen, u64 row)
{
	struct retally *retally = &reader->causes.retally;
	struct weight weight = retally->old.tallies.data[tally].value;
	struct tally_key key = *causes__old_key(&reader->causes, tally), figures = key;

	figures.event = reader->holder_event->index;
	figures.stack_state = STACK_NONE;
	put_in_row(reader, &figures, row, (struct stack_edit){ .nr_dropped = SIZE_MAX });
	retally__add_old(retally, figures, (struct weight){ .samples = weight.samples }, tally);

	/* The way through the kernel is the same for every futex. */
	put_in_row(reader, &key, row,
		   (struct stack_edit){ .nr_dropped = lock_kind__is_kernels(seen->kind)
							      ? 0
							      : causes__count_kernel_frames(
									&reader->causes, &key) });
	return retally__add_old(retally, key, weight, tally);
}

static struct lock_call read_call(struct lock_reader *reader, const struct tally_key *key)
{
	return lock_classifier__read(&reader->classifier,
				     interner__ids(&reader->analysis->profile.stacks, key->stack));
}

static bool wants_kind(const struct lock_options *options, enum lock_kind kind)
{
	return options->kinds ? options->kinds & BIT(kind) : lock_kind__is_contention(kind);
}

static bool wants_lock(const struct locks *locks, u64 row)
{
	return !locks->options.names.is_set ||
	       pattern__matches(&locks->options.names, map__find(&locks->rows, row)->name);
}

static void count_time(struct lock_reader *reader, u32 tally, enum lock_kind kind, bool is_shown)
{
	const struct causes *causes = &reader->causes;
	struct locks *result = reader->result;
	u64 waited_ns = causes->retally.old.tallies.data[tally].value.period;

	if (is_shown)
		result->shown_ns += waited_ns;
	else if (lock_kind__is_contention(kind))
		result->filtered_ns += waited_ns;
	else if (kind)
		result->apart_ns += waited_ns;
	else if (causes__old_key(causes, tally)->stack_state == STACK_MISSED)
		result->unseen_ns += waited_ns;
}

static struct tally_lock sort_tally(struct lock_reader *reader, u32 tally,
				    const struct caused_wait *caused)
{
	struct locks *result = reader->result;
	struct tally_lock sorted = { .lock = NO_ID, .row = NO_ROW, .is_known = true };
	struct sighting seen = { .caused = caused,
				 .task = causes__task_of(&reader->causes, tally),
				 .call = read_call(reader, causes__old_key(&reader->causes, tally)),
				 .object = caused->wait.object };

	seen.kind = lock_call__identify(&seen.call, &seen.object);
	result->has_addresses |= seen.object.kind != WAIT_ON_UNKNOWN;
	if (wants_kind(&result->options, seen.kind)) {
		sorted.lock = find_lock(reader, &seen);

		u64 row = reader->locks.data[sorted.lock].value.row;

		if (wants_waiter(reader, &seen.task) && wants_lock(result, row)) {
			sorted.row =
				result->options.by_caller ? add_row_of_caller(reader, &seen) : row;
			sorted.new_tally = add_waiters(reader, tally, &seen, sorted.row);
		}
	}
	count_time(reader, tally, seen.kind, sorted.row != NO_ROW);
	return sorted;
}

static void note_wakeup(struct lock_reader *reader, const struct moment *moment)
{
	const struct profile *profile = &reader->analysis->profile;
	const u64 *tuple = profile__tuple(profile, causes__old_key(&reader->causes, moment->tally));
	struct recent_wakeups *recent =
		map__at(&reader->wakeups,
			{ .waker = causes__task_of(&reader->causes, moment->tally).tid,
			  .woken = (s32)tally_layout__field(profile->layout, tuple, &lock_key) });

	*recent = (struct recent_wakeups){ .latest = moment->tally + 1,
					   .before = recent->latest,
					   .latest_ns = moment->time_ns };
}

/* Returns the old tally of the wakeup that was picked for a sum, or NO_ID. */
static u32 take_wakeup(struct lock_reader *reader, const struct caused_wait *caused)
{
	const struct waker *waker = &caused->wait.waker;
	struct recent_wakeups *recent =
		map__find(&reader->wakeups, { .waker = waker->tid, .woken = caused->tid });

	if (!recent || waker->kind != WAKER_THREAD)
		return NO_ID;
	if (recent->latest_ns == waker->time_ns)
		*recent = (struct recent_wakeups){ .latest = recent->before };
	return recent->latest - 1;
}

/* When summed waits were is not known, so they are blamed on the stack that released the lock. */
static void add_sum(struct lock_reader *reader, const struct moment *moment, u64 row, s32 waker,
		    u32 wakeup)
{
	struct row_work *work = map__at(&reader->work, row);

	vector__push(&work->sums, { .time_ns = moment->time_ns,
				    .amount_ns = moment->period,
				    .tid = wakeup == NO_ID ? NO_TASK : waker,
				    .label = wakeup,
				    .kind = PART_WAIT });
	reader->result->summed_ns += moment->period;
}

static void sort_wait(struct lock_reader *reader, const struct moment *moment,
		      const struct caused_wait *caused)
{
	struct tally_lock *sorted = &reader->tallies.data[moment->tally];
	u32 wakeup = take_wakeup(reader, caused);

	if (!sorted->is_known)
		*sorted = sort_tally(reader, moment->tally, caused);
	if (sorted->lock == NO_ID)
		return;

	struct lock *lock = &reader->locks.data[sorted->lock].value;
	bool is_shown = sorted->row != NO_ROW;

	if (is_shown)
		vector__push(&reader->analysis->profile.timeline, *moment)->tally =
			sorted->new_tally;
	if (moment->is_sum && is_shown)
		add_sum(reader, moment, sorted->row, caused->wait.waker.tid, wakeup);
	if (!moment->is_sum)
		vector__push(&lock->waits, { .caused = caused, .row = sorted->row });
}

static void sort_waits(struct lock_reader *reader)
{
	const struct profile *old = &reader->causes.retally.old;
	const struct event_table *events = &reader->analysis->session->header->events;

	vector__resize(&reader->tallies, old->tallies.count);
	vector__for_each(moment, &old->timeline) {
		const struct caused_wait *caused = causes__wait_at(&reader->causes, moment);

		if (caused)
			sort_wait(reader, moment, caused);
		else if (event__has_wakeups(
				 events->data[causes__old_key(&reader->causes, moment->tally)
						      ->event]))
			note_wakeup(reader, moment);
	}
}

/* A filter of times may have cut a wait into several moments. */
static void drop_repeats(struct lock *lock)
{
	size_t kept = 0;

	vector__sort_by(&lock->waits, caused);
	vector__for_each(wait, &lock->waits)
		if (!kept || wait->caused != lock->waits.data[kept - 1].caused)
			lock->waits.data[kept++] = *wait;
	lock->waits.count = kept;
}

static struct lock_wait until_wakeup(const struct caused_wait *caused)
{
	const struct wait *wait = &caused->wait;
	bool was_woken = wait->waker.time_ns && wait->waker.time_ns <= wait->end_ns;

	return (struct lock_wait){
		.start_ns = wait->start_ns,
		.end_ns = was_woken ? MAX(wait->waker.time_ns, wait->start_ns) : wait->end_ns,
		.owner_read_ns = wait->object.owner_seen_ns,
		.tid = caused->tid,
		.waker = waker__thread(&wait->waker),
		.owner = wait->object.owner_tid > 0 ? wait->object.owner_tid : NO_TASK,
		.ends_in_release = wait->nr_ended && wait->waker.kind <= WAKER_THREAD,
	};
}

static void add_span(blames *spans, s32 tid, u64 start_ns, u64 end_ns)
{
	if (start_ns < end_ns)
		vector__push(spans, { .start_ns = start_ns,
				      .end_ns = end_ns,
				      .weight = 1,
				      .tid = tid,
				      .label = NO_ID });
}

/* All of a lock's waits tell about its holders, but only those of the row are blamed on them. */
static void blame_holders(struct lock_reader *reader, const struct lock_id *id,
			  const struct lock *lock, u64 row)
{
	blames *spans = &map__at(&reader->work, row)->spans;
	bool has_holders = id->object.kind != WAIT_ON_UNKNOWN && lock_kind__is_contention(id->kind);
	AUTO_VECTOR lock_waits waits = { 0 };

	vector__for_each(listed, &lock->waits) {
		struct lock_wait wait = until_wakeup(listed->caused);

		wait.weight = listed->row == row;
		if (has_holders)
			vector__push(&waits, wait);
		if (listed->row != row)
			continue;
		if (!has_holders)
			add_span(spans, wait.waker, wait.start_ns, wait.end_ns);
		/* Once it is woken, a thread has only its own lack of a CPU to blame. */
		add_span(spans, wait.tid, wait.end_ns, listed->caused->wait.end_ns);
	}
	lock_waits__blame_holders(&waits, id->kind == LOCK_MUTEX, spans);
}

static void blame_all_holders(struct lock_reader *reader)
{
	vector__for_each(lock, &reader->locks) {
		AUTO_MAP MAP(u64, bool) rows = { 0 };

		drop_repeats(&lock->value);
		vector__for_each(wait, &lock->value.waits)
			if (wait->row != NO_ROW)
				map__entry(&rows, wait->row);
		vector__for_each(row, &rows)
			blame_holders(reader, &lock->key, &lock->value, row->key);
	}
}

static struct tally_key key_of_holder(struct lock_reader *reader, const struct explained_part *part,
				      u64 row)
{
	struct part_sample made;
	struct tally_key key = causes__sample_part(
		&reader->causes, part,
		part->tid == NO_TASK ? "[unknown thread]" : "[thread not recorded]", &made);

	if (event__has_wakeups(made.sample.event))
		causes__mark(&reader->causes, &key, "[at the release]", true);
	else if (event__is_blocked(made.sample.event) && part->label != NO_ID)
		causes__mark(&reader->causes, &key, "[blocked]", false);
	put_in_row(reader, &key, row, (struct stack_edit){ 0 });
	key.event = reader->holder_event->index;
	if (reader->analysis->layout.bucket)
		retally__set_field(&reader->causes.retally, &key, reader->analysis->layout.bucket,
				   0);
	return key;
}

static void add_holders(struct lock_reader *reader, const explained_parts *parts, u64 row)
{
	struct profile *profile = &reader->analysis->profile;
	AUTO_MAP MAP(struct part_source, struct tally_key) keys = { 0 };

	vector__for_each(part, parts) {
		size_t nr_known = keys.count;
		struct tally_key *key = map__at(
			&keys, { .tid = part->tid, .label = part->label, .kind = part->kind });

		if (keys.count > nr_known)
			*key = key_of_holder(reader, part, row);
		vector__push(&profile->timeline,
			     { .time_ns = part->time_ns,
			       .period = part->amount_ns,
			       .tally = retally__add(&reader->causes.retally, *key,
						     (struct weight){ .period = part->amount_ns,
								      .samples = 1 }) });
	}
}

static void explain_rows(struct lock_reader *reader)
{
	AUTO_VECTOR explained_parts parts = { 0 };

	vector__for_each(work, &reader->work) {
		causes__explain(&reader->causes, &work->value.spans, false, &parts);
		add_holders(reader, &parts, work->key);
		add_holders(reader, &work->value.sums, work->key);
	}
}

static void plan_tables(const struct lock_reader *reader)
{
	struct table_plan *plan = &reader->analysis->plan;

	table_plan__exit(plan);
	*plan = (struct table_plan){ .idle_table = NO_ID };
	vector__push(&plan->tables,
		     { .name = xstrdup(WAITERS_TABLE), .event = reader->causes.blocked });
	vector__push(&plan->tables,
		     { .name = xstrdup(HOLDERS_TABLE), .event = reader->holder_event });
	vector__for_each(event, &reader->analysis->session->header->events)
		vector__push(&plan->table_of_event,
			     *event == reader->holder_event ? HOLDERS : WAITERS);
}

struct error *locks__read(struct locks *locks, struct analysis *analysis)
{
	SCOPED(lock_reader)
	reader = {
		.result = locks,
		.analysis = analysis,
		.classifier = { .names = &analysis->names, .frame_ids = &analysis->frame_ids },
	};
	struct event *holder_event;

	causes__read(&reader.causes, analysis);
	TRY(event_table__add_made_up(&analysis->session->header->events,
				     &reader.causes.blocked->attr, OFF_CPU_PREFIX HOLDERS_TABLE,
				     &holder_event));
	reader.holder_event = holder_event;
	locks->has_wakers = reader.causes.has_wakers;
	sort_waits(&reader);
	blame_all_holders(&reader);
	explain_rows(&reader);
	plan_tables(&reader);
	analysis__name(analysis);
	return NULL;
}
