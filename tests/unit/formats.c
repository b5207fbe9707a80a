/* The checks on tracepoint formats, against those of the running kernel. */
#include "unit.h"

#include "util/event/formats.h"
#include "util/event/tracefs.h"

#include <sys/syscall.h>
#include <unistd.h>

static void no_real_format_counts_as_damaged(void **state)
{
	SCOPED(tracefs) tracefs = { 0 };
	SCOPED(header) header = { 0 };
	SCOPED(strlist) names = { 0 };
	int probe = (int)syscall(SYS_fsopen, "tracefs", 0);

	if (probe < 0)
		skip();
	close(probe);
	assert_ok(tracefs__open(&tracefs));
	tracefs__match(&tracefs, "*", &names);
	assert_true(names.count > 0);
	tracefs__describe(&tracefs, &names, &header.tracing_data);
	assert_int_equal(formats__erase_damaged(&header), 0);
}

RUN_TESTS(TEST(no_real_format_counts_as_damaged))
