/* A tracepoint's format, which prints payloads of many kinds. */
#include "fuzz.h"

#include "util/data/tracing.h"
#include "util/event/formats.h"

enum {
	FORMAT_ID = 1,
	NR_PAYLOADS = 64
};

/* Small numbers make sound locations of strings, and the others make bad lengths and divisors. */
static void fill(u16 *words, size_t count, unsigned int seed)
{
	const u16 values[] = { 0, 0, 1, 8, 64, UINT16_MAX, INT16_MAX + 1, (u16)rand_r(&seed) };
	size_t nr_values = 1 + seed % COUNT_OF(values);

	for (size_t i = 0; i < count; i++)
		words[i] = values[(size_t)rand_r(&seed) % nr_values];
	words[0] = FORMAT_ID;
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	const struct event event = { .attr = { .type = PERF_TYPE_TRACEPOINT,
					       .config = FORMAT_ID } };
	SCOPED(tracing_data) data = { .long_size = sizeof(long) };
	SCOPED(header) header = { 0 };
	SCOPED(strbuf) text = { 0 };
	u16 payload[128];

	vector__push(&data.formats, { .system = "system", .text = cursor__over(bytes, size) });
	tracing_data__encode(&data, &header.tracing_data);
	formats__erase_damaged(&header);

	AUTO(formats) *formats = formats__new(&header);
	struct sample sample = { .event = &event,
				 .raw = (u8 *)payload,
				 .raw_size = sizeof(payload) };

	for (unsigned int seed = 0; seed < NR_PAYLOADS; seed++) {
		fill(payload, COUNT_OF(payload), seed);
		text.count = 0;
		formats__print(formats, &sample, &text);
		formats__add_json(formats, &sample, NULL, &(struct json){ .out = &text });
	}
	return 0;
}
