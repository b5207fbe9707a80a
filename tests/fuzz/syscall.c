/* A system call's record, with the copies of a program's memory, as text and as JSON. */
#include "fuzz.h"

#include "util/syscall/text.h"

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	const struct event event = { .attr = { .type = PERF_TYPE_SOFTWARE,
					       .config = PERF_COUNT_SW_BPF_OUTPUT },
				     .name = SYSCALLS_EVENT };
	SCOPED(strbuf) text = { 0 }, scratch = { 0 };
	struct syscall call;
	struct copied file;

	if (!syscall__decode(&call,
			     &(struct sample){ .event = &event, .raw = bytes, .raw_size = size }))
		return 0;
	syscall__append_call(&call, &text);
	syscall__append_result(&call, &text);
	if (syscall__find_file(&call, &file))
		copied__append_file(file, &text);

	struct json json = json__begin_line(&text);

	syscall__add_json(&call, &json, &scratch);

	AUTO_FREE char *printable = text__printable(strbuf__str(&text));

	REQUIRE(strlen(printable) == text.count);
	return 0;
}
