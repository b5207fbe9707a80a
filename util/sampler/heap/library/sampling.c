/* Chooses the samples, and sends the notes. */
#include "util/sampler/heap/library/library.h"

#include "util/sampler/heap/distance.h"

/* A thread is in a flood once it is this far ahead of taking one sample in each step. */
#define FLOOD_STEP_NS (50 * NSEC_PER_USEC)
#define FLOOD_LEAD_NS (250 * NSEC_PER_MSEC)
#define LEAD_PER_HALVING_NS NSEC_PER_MSEC

THREAD_LOCAL u64 bytes_left;

static THREAD_LOCAL struct {
	u64 random;
	u64 ahead_until_ns;
	u64 last_placed, left_after_it;
} thread;

/* SplitMix64. */
static u64 next_random(void)
{
	u64 value = thread.random += 0x9e3779b97f4a7c15;

	value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
	value = (value ^ value >> 27) * 0x94d049bb133111eb;
	return value ^ value >> 31;
}

/* A larger allocation is thinned less, as if the interval had grown. */
static u16 choose_thinning(size_t size, u64 now_ns)
{
	u64 lead_ns = thread.ahead_until_ns - MIN(thread.ahead_until_ns, now_ns);

	if (!settings.thins_floods || lead_ns < FLOOD_LEAD_NS)
		return 0;

	u64 halvings = (lead_ns - FLOOD_LEAD_NS) / LEAD_PER_HALVING_NS;
	u64 spared = 63 - (u64)__builtin_clzll(size / settings.interval | 1);

	return (u16)MIN(halvings - MIN(halvings, spared), MOST_HEAP_THINNING);
}

struct heap_note sampling__choose(enum heap_note_kind kind, size_t size)
{
	struct heap_note note = { .kind = kind, .size = size };

	if (!settings.interval)
		return note;

	u64 now_ns = sender__now_ns();

	/* This sets threads and forked children apart. */
	thread.random ^= now_ns + (u64)&thread;
	bytes_left = bytes_left ?: heap__draw_distance(settings.interval, next_random());
	if (sampling__passes(size))
		return note;
	bytes_left = heap__draw_distance(settings.interval, next_random());
	note.thinning = choose_thinning(size, now_ns);
	note.is_sampled = next_random() % BIT(note.thinning) == 0;
	if (note.is_sampled)
		thread.ahead_until_ns = MAX(thread.ahead_until_ns, now_ns) + FLOOD_STEP_NS;
	return note;
}

static void place(struct heap_note *note, const void *start)
{
	note->address = thread.last_placed = (u64)start;
	thread.left_after_it = bytes_left;
}

static bool send_note(struct turn *turn, const struct heap_note *note)
{
	return note->is_sampled ? stacks__send(turn, note) : turn__send_note(turn, note);
}

void *sampling__take_block(struct heap_note note, void *block)
{
	struct turn turn;

	place(&note, block);
	if (!block || !note.is_sampled || !turn__begin(&turn))
		return block;
	if (blocks__add(block) && !send_note(&turn, &note))
		blocks__remove(block);
	turn__end(&turn);
	return block;
}

static struct heap_note note_of_release(enum heap_note_kind kind, const void *start, size_t size)
{
	return (struct heap_note){
		.kind = kind,
		.is_at_once =
			(u64)start == thread.last_placed && bytes_left == thread.left_after_it,
		.address = (u64)start,
		.size = size,
	};
}

void sampling__drop_block(const void *block)
{
	struct turn turn;

	if (!blocks__have(block) || !turn__begin(&turn))
		return;
	if (blocks__remove(block)) {
		struct heap_note note = note_of_release(HEAP_NOTE_FREED, block, 0);

		send_note(&turn, &note);
	}
	turn__end(&turn);
}

static void note_mapping(const struct heap_note *note)
{
	struct turn turn;

	if (!turn__begin(&turn))
		return;
	send_note(&turn, note);
	turn__end(&turn);
}

void sampling__take_mapping(enum heap_note_kind kind, const void *start, size_t size)
{
	struct heap_note note = sampling__choose(kind, size);

	place(&note, start);
	note_mapping(&note);
}

void sampling__drop_mapping(enum heap_note_kind kind, const void *start, size_t size)
{
	struct heap_note note = note_of_release(kind, start, size);

	if (sender__is_connected())
		note_mapping(&note);
}
