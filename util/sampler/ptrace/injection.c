#include "util/sampler/ptrace/injection.h"

#include "util/base/file.h"
#include "util/task/proc.h"
#include "util/task/thread-memory.h"

#include <assert.h>
#include <sys/ptrace.h>

enum {
	/* With this many zeroes before it, the stub's place is past the vDSO's section headers. */
	PADDING_MARGIN = 64,
	LARGEST_STUB = 128,
	GET_RSEQ_CONFIGURATION = 0x420f, /* a request that the C library may lack */
};

/* Unlike other writes, this one reaches code too. The process gets its own copy of the page. */
static bool poke(s32 tid, u64 address, const void *bytes, size_t size)
{
	for (size_t at = 0; at < size; at += sizeof(long)) {
		long word;

		memcpy(&word, (const u8 *)bytes + at, sizeof(word));
		if (ptrace(PTRACE_POKEDATA, tid, address + at, word) != 0)
			return false;
	}
	return true;
}

/* The place may hold the stub already, or part of it if a tracer died while writing. */
static bool install_stub(s32 tid, const struct stub *stub, u64 address)
{
	size_t size = (size_t)(stub->end - stub->start), span = PADDING_MARGIN + size;
	u8 found[PADDING_MARGIN + LARGEST_STUB], wanted[sizeof(found)] = { 0 };

	assert(size <= LARGEST_STUB);
	memcpy(wanted + PADDING_MARGIN, stub->start, size);
	if (thread_memory__read(tid, address - PADDING_MARGIN, found, span) != span)
		return false;
	for (size_t i = 0; i < span; i++)
		if (found[i] && found[i] != wanted[i])
			return false;
	return memcmp(found, wanted, span) == 0 || poke(tid, address, stub->start, size);
}

/*
 * The kernel aborts a restartable sequence that was stopped, but only if the thread is still in it.
 */
static bool is_in_restartable_sequence(const struct tracee *tracee)
{
	struct {
		u64 address;
		u32 size, signature, flags, padding;
	} area = { 0 };
	struct {
		u32 version, flags;
		u64 start, length;
	} sequence = { 0 };
	u64 current = 0;

	ptrace((int)GET_RSEQ_CONFIGURATION, tracee->tid, sizeof(area), &area);
	if (area.address)
		thread_memory__read(tracee->tid, area.address + sizeof(u64), &current,
				    sizeof(current));
	if (current)
		thread_memory__read(tracee->tid, current, &sequence, sizeof(sequence));
	return tracee__ip(tracee) - sequence.start < sequence.length;
}

static size_t call_offset(const struct stub *stub, size_t index)
{
	return index * STUB_CALL_WORDS * stub->word_size;
}

static size_t saved_offset(const struct stub *stub)
{
	return call_offset(stub, STUB_CALLS) + STUB_DATA_SIZE;
}

static size_t frame_size(const struct stub *stub)
{
	return saved_offset(stub) + stub->nr_saved * stub->word_size;
}

/* Every host that has a stub is little-endian. */
static void put_words(struct injection *injection, size_t offset, const void *words, size_t count)
{
	size_t size = injection->stub->word_size;

	for (size_t i = 0; i < count; i++)
		memcpy((u8 *)injection->image + offset + i * size, (const u64 *)words + i, size);
}

u64 injection__find_vdso_end(s32 tid)
{
	SCOPED(strbuf) contents = { 0 };
	struct map_record map = { 0 };

	file__read(&contents, PROC_PATH "/%d/maps", tid);
	for (char *text = strbuf__str(&contents); proc__parse_map(&text, &map);)
		if (text__equal(map.path, VDSO_NAME))
			return map.start + map.length;
	return 0;
}

bool injection__prepare(struct injection *injection, const struct tracee *tracee,
			const struct thread_status *status, u64 vdso_end)
{
	const struct stub *stub = tracee__stub(tracee);

	/* A shadow stack would refuse the stub's return. */
	if (!stub || !vdso_end || status->has_shadow_stack || is_in_restartable_sequence(tracee))
		return false;
	*injection = (struct injection){
		.stub = stub,
		.stopped = *tracee,
		.resumed = *tracee,
		.code = vdso_end - (u64)(stub->end - stub->start),
		.frame = tracee__sp(tracee) - stub->red_zone - frame_size(stub),
	};
	tracee__leave_kernel(&injection->resumed);
	for (size_t i = 0; i < stub->nr_saved; i++)
		put_words(injection, saved_offset(stub) + i * stub->word_size,
			  (const u8 *)&injection->resumed.regs + stub->saved[i], 1);
	return install_stub(tracee->tid, stub, injection->code);
}

static size_t reserve_data(struct injection *injection, size_t size)
{
	size_t offset = call_offset(injection->stub, STUB_CALLS) + injection->data_size;

	injection->data_size += size;
	assert(injection->data_size <= STUB_DATA_SIZE);
	return offset;
}

u64 injection__add_data(struct injection *injection, const void *bytes, size_t size)
{
	size_t offset = reserve_data(injection, size);

	memcpy((u8 *)injection->image + offset, bytes, size);
	return injection->frame + offset;
}

u64 injection__add_words(struct injection *injection, const u64 *words, size_t count)
{
	size_t offset = reserve_data(injection, count * injection->stub->word_size);

	put_words(injection, offset, words, count);
	return injection->frame + offset;
}

static void set_least_result(struct injection *injection, s64 least)
{
	const struct stub *stub = injection->stub;

	put_words(injection, call_offset(stub, injection->nr_calls) - stub->word_size, &least, 1);
}

void injection__add_call(struct injection *injection, const struct call *call)
{
	size_t offset = call_offset(injection->stub, injection->nr_calls++);

	assert(injection->nr_calls <= STUB_CALLS);
	put_words(injection, offset, &call->number, 1);
	put_words(injection, offset + injection->stub->word_size, call->arguments,
		  NR_CALL_ARGUMENTS);
	set_least_result(injection, call->result);
}

u64 injection__argument_address(const struct injection *injection, size_t call_index)
{
	return injection->frame + call_offset(injection->stub, call_index) +
	       injection->stub->word_size;
}

bool injection__start(struct injection *injection)
{
	struct tracee tracee = injection->resumed;

	set_least_result(injection, INT32_MAX); /* more than any call returns */
	tracee__enter_stub(&tracee, injection->code, injection->frame);
	return poke(tracee.tid, injection->frame, injection->image, frame_size(injection->stub)) &&
	       tracee__write(&tracee);
}

bool injection__is_calling(const struct injection *injection, const struct tracee *tracee)
{
	const struct stub *stub = injection->stub;

	return tracee__sp(tracee) == injection->frame &&
	       tracee__ip(tracee) == injection->code + (u64)(stub->after_call - stub->start);
}

bool injection__read_total(const struct injection *injection, s64 *total)
{
	return thread_memory__read(injection->resumed.tid,
				   injection->frame + saved_offset(injection->stub), total,
				   sizeof(*total)) == sizeof(*total);
}

enum injection_progress injection__follow(struct injection *injection)
{
	struct tracee tracee;

	if (!tracee__read(&tracee, injection->resumed.tid) ||
	    tracee__sp(&tracee) != injection->frame)
		return INJECTION_OVERTAKEN;
	/* Each call stops twice. One that began at an exec is preceded by the end of that. */
	if (!injection__is_calling(injection, &tracee) ||
	    ++injection->nr_call_stops < 2 * injection->nr_calls)
		return INJECTION_RUNNING;
	tracee__write(&injection->resumed);
	return INJECTION_DONE;
}

bool injection__yield_to_signal(const struct injection *injection, int signal)
{
	bool was_in_call = tracee__ip(&injection->stopped) != tracee__ip(&injection->resumed);
	struct thread_status status;
	struct tracee tracee;

	/* Elsewhere than at the frame, the thread is in an earlier signal's handler. */
	return was_in_call && tracee__read(&tracee, injection->stopped.tid) &&
	       tracee__sp(&tracee) == injection->frame &&
	       thread_status__read(&status, tracee.tid) && (status.caught & signal_bit(signal)) &&
	       tracee__write(&injection->stopped);
}
