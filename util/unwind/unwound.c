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

void attr__describe_as_unwound(struct perf_event_attr *attr)
{
	if (!attr__has_copied_stacks(attr))
		return;
	attr->sample_type &= ~(u64)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	attr->sample_regs_user = attr->sample_stack_user = 0;
	attr->exclude_callchain_user = false;
}
