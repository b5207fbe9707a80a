#include "util/ui/dump.h"

#include "util/ui/heap-records.h"

#include "util/data/coverage.h"

#include <sys/mman.h>

static void dump_map(const struct record *record, struct strbuf *out)
{
	struct map_record map = map_record__decode(record);

	strbuf__printf(out, " %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64, map.pid, map.tid,
		       map.start, map.length, map.file_offset);
	if (record->type == PERF_RECORD_MMAP) {
		strbuf__printf(out, "]: %c ", map.protection & PROT_EXEC ? 'x' : 'r');
	} else {
		if (map.build_id.size)
			strbuf__printf(out, " <%s>", build_id__text(&map.build_id).hex);
		else
			strbuf__printf(out, " %02x:%02x %" PRIu64 " 0", map.major, map.minor,
				       map.inode);
		strbuf__puts(out, "]: ");
		dump__protection(map.protection, out);
		strbuf__puts(out, map.flags & MAP_SHARED ? "s " : "p ");
	}
	text__append_printable(out, map.path);
}

void dump__protection(u32 protection, struct strbuf *out)
{
	strbuf__printf(out, "%c%c%c", protection & PROT_READ ? 'r' : '-',
		       protection & PROT_WRITE ? 'w' : '-', protection & PROT_EXEC ? 'x' : '-');
}

static void dump_comm(const struct record *record, struct strbuf *out)
{
	struct comm_record comm = comm_record__decode(record);

	strbuf__puts(out, record->misc & PERF_RECORD_MISC_COMM_EXEC ? " exec: " : ": ");
	text__append_printable(out, comm.name);
	strbuf__printf(out, ":%d/%d", comm.pid, comm.tid);
}

static void dump_switch(const struct record *record, struct strbuf *out)
{
	bool is_out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	struct task_record other = task_record__decode(record);

	strbuf__puts(out, !is_out					       ? " IN         "
			  : record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? " OUT preempt"
									       : " OUT        ");
	if (record->type == PERF_RECORD_SWITCH_CPU_WIDE)
		strbuf__printf(out, "  %s pid/tid: %5d/%-5d", is_out ? "next" : "prev", other.pid,
			       other.ppid);
}

static void dump_values(const struct event *event, struct cursor bytes, struct strbuf *out)
{
	AUTO_VECTOR counter_values values = { 0 };

	counter_values__decode(&bytes, event->attr.read_format, &values);
	vector__for_each(value, &values)
		strbuf__printf(out, "\n..... id %016" PRIx64 ", value %" PRIu64, value->id,
			       value->value);
}

void dump__side_band(const struct event *event, const struct record *record, struct strbuf *out)
{
	struct task_record task = task_record__decode(record);
	struct ksymbol_record symbol;
	struct coverage_record coverage;

	strbuf__printf(out, "PERF_RECORD_%s", record__type_name(record->type) ?: "UNKNOWN");
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		dump_map(record, out);
		break;
	case PERF_RECORD_COMM:
		dump_comm(record, out);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		strbuf__printf(out, "(%d:%d):(%d:%d)", task.pid, task.tid, task.ppid, task.ptid);
		break;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		strbuf__printf(out, " lost %" PRIu64, lost_record__count(record));
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		dump_switch(record, out);
		break;
	case PERF_RECORD_READ:
		strbuf__printf(out, ": %d %d %s", task.pid, task.ppid, event->name);
		if (coverage_record__decode(&coverage, event, record))
			strbuf__printf(out, " %" PRIu64 " ns %s", coverage.cpu_time_ns,
				       time_kind__row(coverage.kind) ?: "sampled");
		else if (!heap_records__describe_change(event, record, out))
			dump_values(event, read_record__decode(record).values, out);
		break;
	case PERF_RECORD_KSYMBOL:
		symbol = ksymbol_record__decode(record);
		strbuf__printf(out, " addr %" PRIx64 " len %u%s name ", symbol.start, symbol.length,
			       symbol.removed ? " removed" : "");
		text__append_printable(out, symbol.name);
		break;
	default:
		break;
	}
}

static void dump_sample(const struct sample *sample, struct strbuf *out)
{
	strbuf__printf(out,
		       "PERF_RECORD_SAMPLE(IP, %#x): %d/%d: %#" PRIx64 " period: %" PRIu64
		       " addr: %#" PRIx64 "\n ... event: %s",
		       sample->record->misc, sample->pid, sample->tid, sample->ip, sample->period,
		       sample->address, sample->event->name);
	if (sample->values.at)
		dump_values(sample->event, sample->values, out);
	if (sample->chain_length)
		strbuf__printf(out, "\n... FP chain: nr:%zu", sample->chain_length);
	for (size_t i = 0; i < sample->chain_length; i++)
		strbuf__printf(out, "\n..... %2zu: %016" PRIx64, i, sample->chain[i]);
	if (sample->nr_branches)
		strbuf__printf(out, "\n... branch stack: nr:%zu", sample->nr_branches);
	for (size_t i = 0; i < sample->nr_branches; i++)
		strbuf__printf(out, "\n..... %2zu: %016" PRIx64 " -> %016" PRIx64 " %u cycles", i,
			       sample->branches[i].from, sample->branches[i].to,
			       branch__cycles(&sample->branches[i]));
	if (sample->raw_size)
		strbuf__printf(out, "\n... raw: size %zu", sample->raw_size);
	if (sample->stack_capacity)
		strbuf__printf(out, "\n... ustack: size %zu", sample->stack_size);
}

static void dump_record(const struct header *header, const struct record *record, u64 offset,
			struct strbuf *out)
{
	const struct event *event = record->type < RECORD_FIRST_USER_TYPE
					    ? event_table__of(&header->events, record)
					    : NULL;
	struct sample sample;
	bool is_sample = event && record->type == PERF_RECORD_SAMPLE &&
			 sample__decode(&sample, event, record);
	struct trailer where =
		is_sample ? (struct trailer){ .time_ns = sample.time_ns, .cpu = sample.cpu }
		: event	  ? trailer__decode(event, record)
			  : (struct trailer){ .cpu = NO_CPU };

	if (where.cpu != NO_CPU)
		strbuf__printf(out, "%d ", where.cpu);
	strbuf__printf(out, "%" PRIu64 " %#" PRIx64 " [%#x]: ", where.time_ns, offset,
		       record->size);
	if (is_sample)
		dump_sample(&sample, out);
	else
		dump__side_band(event ?: (header->events.count ? header->events.data[0] : NULL),
				record, out);
	strbuf__puts(out, "\n\n");
}

void dump__print(const struct header *header, const struct record *record, u64 offset)
{
	SCOPED(strbuf) text = { 0 };

	dump_record(header, record, offset, &text);
	strbuf__flush(&text, stdout);
}
