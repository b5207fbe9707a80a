/* Where a memory access was served from, in perf's words. */
#pragma once

#include "util/base/strbuf.h"

/* Each appends one part of a sample's `data_source`, such as "LOAD" or "L2 hit". */
typedef void data_source_part(u64 source, struct strbuf *out);

data_source_part data_source__format_operation, data_source__format_level,
	data_source__format_snoop, data_source__format_tlb, data_source__format_lock,
	data_source__format_block;

/* All of them: "|OP LOAD|LVL L1 hit|SNP None|TLB L1 or L2 hit|LCK No|BLK  N/A". */
void data_source__format(u64 source, struct strbuf *out);
