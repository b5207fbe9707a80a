/*
 * The parts of the live path that keep state. They are called in the order of a list, from one
 * thread, and each may append records of its own to `out`.
 */
#pragma once

#include "util/data/scan.h"

/* A sample with its whole callchain, whatever form the stack was sampled in. */
struct finished_sample {
	const struct sample *raw;
	const u64 *chain;
	size_t chain_length;
	enum stack_state state;
};

struct observer {
	const struct observer_operations *operations;
};

/* Any of these may be NULL. */
struct observer_operations {
	/* Before the workload starts. */
	void (*on_start)(struct observer *observer, struct strbuf *out);
	/* Each round as it comes from the sampler, unordered: for what must not wait. */
	void (*on_arrival)(struct observer *observer, const struct strbuf *round,
			   struct strbuf *out);

	/* These come in time order. Their records belong to the finished events. */
	void (*on_record)(struct observer *observer, const struct entry *entry, struct strbuf *out);
	void (*on_sample)(struct observer *observer, const struct finished_sample *sample,
			  struct strbuf *out);
	void (*on_cut_stack)(struct observer *observer, const struct sample *raw);
	/* Each sample, internal ones included, for an observer that needs no stacks. */
	void (*on_count)(struct observer *observer, const struct sample *sample,
			 struct strbuf *out);
	/* Everything up to `time_ns` has been seen. */
	void (*on_round)(struct observer *observer, u64 time_ns, bool is_last, struct strbuf *out);
	/* A file ends at the last round's time, and should hold all that happened until then. */
	void (*on_file_end)(struct observer *observer, u64 time_ns, struct strbuf *out);

	void (*release)(struct observer *observer);
};

typedef VECTOR(struct observer *) observer_list;

/* Calls one operation of each observer that has it. */
#define observers__call(list, operation, ...)            \
	vector__for_each(observer_, list)                \
		if ((*observer_)->operations->operation) \
	(*observer_)->operations->operation(*observer_, ##__VA_ARGS__)
