#include "util/pipeline/critical-path.h"

#include "util/pipeline/causes.h"

/* Of the path, in percent. */
#define NOTABLE_SUMS 5.0

struct error *critical_path__ask(struct analysis_options *options)
{
	if (options->hists.paths.filter->cpus.count || options->hists.branches)
		return error__usage("--critical-path cannot be used with %s",
				    options->hists.branches ? "branches" : "--cpu");
	causes__ask(options);
	options->counts_idle_as_waiting = true;
	return NULL;
}

/* Threads share their process's name unless they set one, so a main thread goes before others. */
static s32 first_thread_named(const struct causes *causes, const char *name)
{
	const struct machine *machine = causes->analysis->session->machine;
	const struct thread *first = NULL;
	u64 earliest_ns = 0, start_ns, end_ns;

	vector__for_each(entry, &machine->threads) {
		const struct thread *thread = &entry->value;

		if (thread->comm == NO_ID ||
		    !text__equal(interner__str(&machine->comms, thread->comm), name) ||
		    !history__find_life(&causes->history, thread->tid, &start_ns, &end_ns))
			continue;
		if (!first || (COMPARE(first->tid == first->pid, thread->tid == thread->pid)
				       ?: COMPARE(start_ns, earliest_ns)) < 0) {
			earliest_ns = start_ns;
			first = thread;
		}
	}
	return first ? first->tid : NO_TASK;
}

static struct error *find_thread(const struct causes *causes, const char *thread,
				 struct blame *life)
{
	u64 number;
	AUTO(error) *is_name = number__parse(thread, &number);

	life->tid = is_name ? first_thread_named(causes, thread) : (s32)MIN(number, INT32_MAX);
	if (history__find_life(&causes->history, life->tid, &life->start_ns, &life->end_ns))
		return NULL;
	return error__remedy(error__new("the recording has no thread '%s'%s", thread,
					causes->analysis->options->hists.paths.filter->times.count
						? " at that time"
						: ""),
			     "`prof report --wall -s tid` lists its threads.");
}

static void add_part(struct causes *causes, const struct explained_part *part)
{
	struct analysis *analysis = causes->analysis;
	struct part_sample made;
	struct tally_key key = causes__sample_part(causes, part, "[thread not recorded]", &made);

	vector__push(
		&analysis->profile.timeline,
		{ .time_ns = part->time_ns,
		  .period = part->amount_ns,
		  .tally = retally__add_sample(&causes->retally, key, &made.view),
		  .is_sum = part->kind == PART_SAMPLE && key.event == causes->blocked->index });
}

struct error *critical_path__read(struct analysis *analysis, const char *thread)
{
	SCOPED(causes) causes = { 0 };
	AUTO_VECTOR blames life = { 0 };
	AUTO_VECTOR explained_parts parts = { 0 };
	u64 total_ns = 0, summed_ns = 0;

	causes__read(&causes, analysis);
	TRY(find_thread(&causes, thread, vector__push(&life, { .weight = 1, .label = NO_ID })));
	if (!causes.has_wakers)
		return error__remedy(error__new("the recording does not say who ended each wait"),
				     "Record with --off-cpu as root.");
	causes__explain(&causes, &life, true, &parts);
	vector__for_each(part, &parts) {
		add_part(&causes, part);
		total_ns += part->amount_ns;
		summed_ns +=
			vector__last(&analysis->profile.timeline)->is_sum ? part->amount_ns : 0;
	}
	if (percent(summed_ns, total_ns) >= NOTABLE_SUMS)
		hint("%.0f%% of the path is in short waits that were summed, and cannot be followed: record with --off-cpu-thresh 0",
		     percent(summed_ns, total_ns));
	analysis__name(analysis);
	return NULL;
}
