#include "util/ui/script-trust.h"

#include "util/runtime/runtime.h"

#define MANY_WITHOUT_LINES_PERCENT 20.0

static struct weight all_in(const struct quality *quality, u32 language)
{
	struct weight sum = { 0 };

	array__for_each(weight, quality->scripts[language])
		weight__add(&sum, *weight);
	return sum;
}

static struct weight with_frames(const struct quality *quality, u32 language)
{
	struct weight sum = quality->scripts[language][SCRIPT_NO_FAILURE];

	weight__add(&sum, quality->scripts[language][SCRIPT_NO_LINE]);
	return sum;
}

void script_remarks__add_shares(struct script_remarks *remarks, const struct quality *quality)
{
	for (u32 language = 0; all_runtimes[language]; language++)
		if (all_in(quality, language).samples)
			vector__push(
				remarks,
				{ .part = with_frames(quality, language),
				  .whole = all_in(quality, language),
				  .text = format_new("%s frames", all_runtimes[language]->title) });
}

static void add_failures(struct script_remarks *remarks, const struct quality *quality,
			 u32 language)
{
	static const char *const causes[NR_SCRIPT_FAILURES] = {
		[SCRIPT_NOT_YET_KNOWN] =
			"their process had only just started, or was not yet recognized: let it run for longer",
		[SCRIPT_UNKNOWN_VERSION] =
			"prof does not know this version or build of it: use a released one, or a newer prof",
		[SCRIPT_NOT_PERMITTED] =
			"a debugger or Yama forbids ptrace, which at scope 1 reaches only a command that prof launches: record as root",
		[SCRIPT_CHANGING] = "the frames were changing at that instant",
		[SCRIPT_NOT_STOPPED] =
			"without BPF, prof reads them only at user-mode samples of time, in threads that it can stop: give -p or a command, or run as root. Tracepoints and probes never have them",
		[SCRIPT_CODE_GONE] =
			"their code was gone when prof came to read it: the process had ended, or had freed it",
	};
	const struct runtime *runtime = all_runtimes[language];

	for (size_t cause = SCRIPT_NO_FAILURE + 1; cause < SCRIPT_NO_LINE; cause++) {
		bool advises_flag = runtime->to_name_code && (cause == SCRIPT_UNKNOWN_VERSION ||
							      cause == SCRIPT_NOT_PERMITTED);

		if (quality->scripts[language][cause].samples)
			vector__push(
				remarks,
				{ .part = quality->scripts[language][cause],
				  .whole = all_in(quality, language),
				  .text = format_new(
					  "samples in %s show only %s, as %s%s%s", runtime->title,
					  runtime->to_name_code ? "native frames"
								: "the interpreter's C functions",
					  causes[cause], advises_flag ? ", or " : "",
					  advises_flag ? runtime->to_name_code : "") });
	}
}

/* Some code has no lines in any case, such as what the runtime makes for a lambda. */
static void add_lack_of_lines(struct script_remarks *remarks, const struct quality *quality,
			      u32 language)
{
	const struct runtime *runtime = all_runtimes[language];
	struct weight part = quality->scripts[language][SCRIPT_NO_LINE],
		      whole = all_in(quality, language);

	if (percent(part.period, whole.period) >= MANY_WITHOUT_LINES_PERCENT)
		vector__push(
			remarks,
			{ .part = part,
			  .whole = whole,
			  .text = format_new(
				  "samples in %s have no line, and count for the compiled method even in code that was inlined into it: %s",
				  runtime->title, runtime->to_know_lines) });
}

static void add_unread(struct script_remarks *remarks, const struct quality *quality,
		       const struct runtime *runtime)
{
	struct weight part = { 0 };

	vector__for_each(entry, &quality->objects)
		if (runtime__owns_file(runtime, entry->value.object->name))
			weight__add(&part, entry->value.all);
	if (part.samples)
		vector__push(
			remarks,
			{ .part = part,
			  .whole = quality->all,
			  .text = format_new(
				  "samples are in the %s interpreter: only its C functions are shown, not the script's",
				  runtime->title) });
}

void script_remarks__add_advice(struct script_remarks *remarks, const struct quality *quality)
{
	for (u32 language = 0; all_runtimes[language]; language++) {
		add_failures(remarks, quality, language);
		add_lack_of_lines(remarks, quality, language);
		if (all_runtimes[language]->is_native_only)
			add_unread(remarks, quality, all_runtimes[language]);
	}
}

void script_remarks__exit(struct script_remarks *remarks)
{
	vector__for_each(remark, remarks)
		free(remark->text);
	vector__free(remarks);
}
