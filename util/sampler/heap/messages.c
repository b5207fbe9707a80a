#include "util/sampler/heap/messages.h"

#include "util/runtime/readings.h"
#include "util/task/thread-memory.h"

/* No address of a process is as high, so no sum of two overflows. */
#define BEYOND_MEMORY BIT(57)

enum {
	MOST_TIDS = 1 << 22,
	MOST_CPUS = 1 << 13,
};

struct whole_reading {
	struct reading header;
	u8 bytes[LARGEST_READING];
};

u64 message_decoder__time(struct message_decoder *decoder, u64 said_ns)
{
	bool is_likely = said_ns >= decoder->since_ns && said_ns <= decoder->now_ns;

	if (said_ns != decoder->latest_said_ns || !decoder->latest_ns)
		decoder->latest_ns =
			MAX(is_likely ? said_ns : decoder->now_ns, decoder->latest_ns + 1);
	decoder->latest_said_ns = said_ns;
	return decoder->latest_ns;
}

static void add_reading(const struct message_decoder *decoder, struct reading header,
			struct cursor *in, const struct sample *sample, struct strbuf *out)
{
	struct whole_reading reading;

	reading.header = header;
	cursor__copy(in, reading.bytes, header.size);
	reading__encode(&reading.header, decoder->readings, sample, out);
}

static bool decode_reading(const struct message_decoder *decoder, struct cursor in,
			   const struct sample *sample, struct strbuf *out)
{
	struct reading header;

	cursor__copy(&in, &header, sizeof(header));
	if (in.overrun || header.size != cursor__left(&in) || header.size > LARGEST_READING ||
	    (header.kind != READING_FRAMES && header.kind != READING_FUNCTION))
		return false;
	add_reading(decoder, header, &in, sample, out);
	return true;
}

/* One that is too deep for the sample also comes in readings. */
static void decode_stack(const struct message_decoder *decoder, struct cursor in,
			 struct sample *sample, struct strbuf *out)
{
	sample->regs_abi = PERF_SAMPLE_REGS_ABI_64;
	sample->ip = sample->regs[HEAP_PC];
	sample->stack = in.at;
	sample->stack_capacity = LARGEST_READ_STACK;
	sample->stack_size = MIN(cursor__left(&in), LARGEST_READ_STACK);
	if (sample->stack_size < sample->stack_capacity)
		return;
	while (cursor__left(&in))
		add_reading(decoder,
			    (struct reading){ .kind = READING_STACK,
					      .size = (u32)MIN(cursor__left(&in), LARGEST_READING),
					      .value = sample->regs[HEAP_SP] +
						       (u64)(in.at - sample->stack) },
			    &in, sample, out);
}

static bool decode_note(const struct message_decoder *decoder, struct cursor in,
			struct sample *sample, struct strbuf *out)
{
	struct heap_note note;

	cursor__copy(&in, &note, sizeof(note));
	if (note.is_sampled)
		sample->regs = cursor__array(&in, NR_HEAP_REGISTERS, sizeof(u64));
	if (in.overrun || note.kind >= HEAP_NOTE_RESIDENT || note.thinning > MOST_HEAP_THINNING)
		return false;
	/* The program has passed a call such arguments, and it will fail. */
	if (note.address >= BEYOND_MEMORY || note.size >= BEYOND_MEMORY)
		return true;
	if (note.is_sampled)
		decode_stack(decoder, in, sample, out);
	note.own_code_start = decoder->library.start;
	note.own_code_end = decoder->library.end;
	heap_note__encode(&note, *sample, out);
	return true;
}

bool message_decoder__decode(struct message_decoder *decoder, struct cursor in, struct strbuf *out)
{
	while (cursor__left(&in)) {
		struct heap_message message;

		cursor__copy(&in, &message, sizeof(message));

		struct cursor body = cursor__split(&in, message.size);
		bool has_tid = decoder->knows_tids && message.tid > 0 && message.tid <= MOST_TIDS;
		struct sample sample = {
			.event = decoder->notes,
			.pid = decoder->pid,
			.tid = has_tid ? message.tid : decoder->pid,
			.cpu = (u32)message.cpu < MOST_CPUS ? message.cpu : 0,
			.time_ns = message_decoder__time(decoder, message.time_ns),
		};

		if (in.overrun || message.kind > HEAP_MESSAGE_READING ||
		    (message.kind == HEAP_MESSAGE_NOTE
			     ? !decode_note(decoder, body, &sample, out)
			     : !decode_reading(decoder, body, &sample, out)))
			return false;
	}
	return true;
}
