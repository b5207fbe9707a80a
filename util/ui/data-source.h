#pragma once

#include "util/base/strbuf.h"

/* Words where a load or store found its data, as perf does: "|OP LOAD|LVL L1 hit|SNP None...". */
void data_source__format(u64 source, struct strbuf *out);
