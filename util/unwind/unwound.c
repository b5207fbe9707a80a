#include "util/unwind/unwound.h"

bool attr__has_copied_stacks(const struct perf_event_attr *attr)
{
	return (attr->sample_type & PERF_SAMPLE_STACK_USER) &&
	       (attr->sample_type & PERF_SAMPLE_CALLCHAIN);
}

void sample__write_unwound(const struct sample *sample, const struct walker *walker,
			   enum stack_state state, struct strbuf *out)
{
	if (attr__has_copied_stacks(&sample->event->attr))
		sample__rewrite(sample, &walker->chain, state, DROP_USER_STATE, out);
	else
		strbuf__add(out, sample->record, sample->record->size);
}

void sample__write_emptied(const struct sample *sample, const struct walker *walker,
			   enum stack_state state, struct strbuf *out)
{
	const u8 *start = (const u8 *)sample->record, *end = start + sample->record->size;
	SCOPED(strbuf) record = { 0 };
	struct sample emptied;

	strbuf__add(&record, start, (size_t)(sample->user_at - start));
	strbuf__add_u64(&record, PERF_SAMPLE_REGS_ABI_NONE);
	strbuf__add_u64(&record, 0);
	strbuf__add(&record, sample->user_end, (size_t)(end - sample->user_end));
	record__end(&record, 0);
	sample__decode(&emptied, sample->event, (const struct record *)record.data);
	sample__rewrite(&emptied, &walker->chain, state, KEEP_USER_STATE, out);
}

void attr__describe_as_unwound(struct perf_event_attr *attr)
{
	if (!attr__has_copied_stacks(attr))
		return;
	attr->sample_type &= ~(u64)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	attr->sample_regs_user = attr->sample_stack_user = 0;
	attr->exclude_callchain_user = false;
}
