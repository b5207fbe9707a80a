#pragma once

#include "util/base/strbuf.h"

/* Formats a memory access's data source as perf does: "|OP LOAD|LVL L1 hit|SNP None...". */
void data_source__format(u64 source, struct strbuf *out);
