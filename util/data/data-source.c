#include "util/data/data-source.h"

#include <linux/perf_event.h>

#define PARTS(source) ((union perf_mem_data_src){ .val = (source) })

/* `names` has one for each bit from the lowest up, between commas. An empty one is left out. */
static bool add_names(struct strbuf *out, u64 bits, const char *names)
{
	size_t start = out->count;

	for (size_t length; *names; bits >>= 1, names += length + !!names[length]) {
		length = strcspn(names, ",");
		if ((bits & 1) && length)
			strbuf__printf(out, "%s%.*s", out->count > start ? " or " : "", (int)length,
				       names);
	}
	if (out->count > start)
		return true;
	strbuf__puts(out, "N/A");
	return false;
}

static void add_outcome(struct strbuf *out, u64 bits, u64 hit, u64 miss)
{
	strbuf__puts(out, bits & hit ? " hit" : bits & miss ? " miss" : "");
}

void data_source__format_operation(u64 source, struct strbuf *out)
{
	add_names(out, PARTS(source).mem_op, ",LOAD,STORE,PFETCH,EXEC");
}

static bool add_numbered_level(union perf_mem_data_src parts, struct strbuf *out)
{
	static const char *const distances[8] = {
		[PERF_MEM_HOPS_0] = "core, same node ",
		[PERF_MEM_HOPS_1] = "node, same socket ",
		[PERF_MEM_HOPS_2] = "socket, same board ",
		[PERF_MEM_HOPS_3] = "board ",
	};

	strbuf__puts(out, parts.mem_remote ? "Remote " : "");
	strbuf__puts(out, distances[parts.mem_hops] ?: "");
	return add_names(
		out, BIT(parts.mem_lvl_num),
		",L1,L2,L3,L4,L2 MHB,Memory-side Cache,L0,Uncached,CXL,I/O,Any cache,LFB/MAB,RAM,PMEM");
}

void data_source__format_level(u64 source, struct strbuf *out)
{
	union perf_mem_data_src parts = PARTS(source);
	bool is_known =
		parts.mem_lvl_num && parts.mem_lvl_num != PERF_MEM_LVLNUM_NA
			? add_numbered_level(parts, out)
			: add_names(
				  out, parts.mem_lvl,
				  ",,,L1,LFB/MAB,L2,L3,Local RAM,Remote RAM (1 hop),Remote RAM (2 hops),Remote Cache (1 hop),Remote Cache (2 hops),I/O,Uncached");

	if (is_known)
		add_outcome(out, parts.mem_lvl, PERF_MEM_LVL_HIT, PERF_MEM_LVL_MISS);
}

void data_source__format_snoop(u64 source, struct strbuf *out)
{
	add_names(out, PARTS(source).mem_snoop | (u64)PARTS(source).mem_snoopx << 5,
		  ",None,Hit,Miss,HitM,Fwd,Peer");
}

void data_source__format_tlb(u64 source, struct strbuf *out)
{
	add_names(out, PARTS(source).mem_dtlb, ",,,L1,L2,Walker,Fault");
	add_outcome(out, PARTS(source).mem_dtlb, PERF_MEM_TLB_HIT, PERF_MEM_TLB_MISS);
}

void data_source__format_lock(u64 source, struct strbuf *out)
{
	u64 lock = PARTS(source).mem_lock;

	strbuf__puts(out, lock & PERF_MEM_LOCK_NA	? "N/A"
			  : lock & PERF_MEM_LOCK_LOCKED ? "Yes"
							: "No");
}

void data_source__format_block(u64 source, struct strbuf *out)
{
	add_names(out, PARTS(source).mem_blk, ",Data,Addr");
}

void data_source__format(u64 source, struct strbuf *out)
{
	static const struct {
		const char *label;
		data_source_part *format;
	} parts[] = {
		{ .label = "|OP ", .format = data_source__format_operation },
		{ .label = "|LVL ", .format = data_source__format_level },
		{ .label = "|SNP ", .format = data_source__format_snoop },
		{ .label = "|TLB ", .format = data_source__format_tlb },
		{ .label = "|LCK ", .format = data_source__format_lock },
		{ .label = "|BLK  ", .format = data_source__format_block },
	};

	array__for_each(part, parts) {
		strbuf__puts(out, part->label);
		part->format(source, out);
	}
}
