/*
 * The side-band records: what the kernel says about tasks and their maps between samples.
 * Decoders never read outside the record, and their strings point into it.
 */
#pragma once

#include "util/data/build-id.h"
#include "util/data/sample.h"

#define KERNEL_NAME "[kernel.kallsyms]"
#define VDSO_NAME "[vdso]"

/* FORK and EXIT. */
struct task_record {
	s32 pid, ppid, tid, ptid;
	u64 time_ns;
};

struct comm_record {
	s32 pid, tid;
	const char *name;
	/* NULL in the kernel's. Otherwise the record renames nothing, but describes the process. */
	const char *arguments;
};

#define MISC_COMM_HAS_ARGUMENTS BIT(9)
#define LONGEST_ARGUMENTS (16 * KIB)

/* MMAP and MMAP2. A file is known by its build id, or else by device and inode. */
struct map_record {
	s32 pid, tid;
	u64 start, length, file_offset;
	u32 major, minor;
	u64 inode;
	struct build_id build_id;
	u32 protection, flags;
	const char *path;
	bool in_kernel;
};

/* Kernel code that is in no file: a BPF program or a trampoline. */
struct ksymbol_record {
	u64 start;
	u32 length;
	bool removed;
	const char *name;
};

/* READ: one thread's total of one event. */
struct read_record {
	s32 pid, tid;
	struct cursor values;
};

/* In a READ record's misc: the value is the sum over the thread and threads that it started. */
#define MISC_READ_IS_SUM BIT(9)

/*
 * In a LOST record's misc: from its time on, records of tasks and maps are missing, so no process's
 * maps until then can be relied on. It counts no records itself.
 */
#define MISC_LOST_MAPS BIT(9)

static inline bool record__marks_lost_maps(const struct record *record)
{
	return record->type == PERF_RECORD_LOST && (record->misc & MISC_LOST_MAPS);
}

struct task_record task_record__decode(const struct record *record);
struct comm_record comm_record__decode(const struct record *record);
struct map_record map_record__decode(const struct record *record);
struct ksymbol_record ksymbol_record__decode(const struct record *record);
struct read_record read_record__decode(const struct record *record);
/* How many records a LOST or LOST_SAMPLES record stands for. */
u64 lost_record__count(const struct record *record);

/* Whether a record from the kernel is long enough for its type. */
bool record__is_complete(const struct record *record);
/* "MMAP2" and so on, or NULL for a type that has no name. */
const char *record__type_name(u32 type);

/* What prof has put after a sample's callchain. Empty for perf's own samples. */
struct cursor sample__details(const struct sample *sample);
/* Copies what prof has put after a READ record's values. False if it is not all there. */
bool read_record__copy_details(const struct record *record, const struct event *event,
			       void *details, size_t size);

/* Visits the records in a buffer that holds only whole, sound ones. */
#define records__for_each(item, buffer, start)                                                  \
	for (const struct record *item =                                                        \
		     (const struct record *)((buffer)->data ? (buffer)->data + (start) : NULL); \
	     item && (const char *)item < (buffer)->data + (buffer)->count;                     \
	     item = (const struct record *)((const char *)item + item->size))

/* Builds records as the kernel would, one after another in a buffer. */
struct record_builder {
	struct strbuf *out;
	const struct event *event; /* whose trailer the records get */
	struct trailer trailer;
};

/* Starts a record, and returns what record__end() needs once the body has been appended. */
size_t record__begin(struct strbuf *out, u32 type, u16 misc);
void record__end(struct strbuf *out, size_t start);
/* Appends a string with its NUL, padded to a multiple of `alignment`. */
void record__add_string(struct strbuf *out, const char *text, size_t alignment);

/* A record of any type, whose body is a multiple of 8 bytes. */
void record_builder__add(const struct record_builder *builder, u32 type, u16 misc, const void *body,
			 size_t size);
void record_builder__add_comm(const struct record_builder *builder, const struct comm_record *comm,
			      u16 misc);
void record_builder__add_map(const struct record_builder *builder, const struct map_record *map);
void record_builder__add_ksymbol(const struct record_builder *builder,
				 const struct ksymbol_record *symbol);
void record_builder__add_lost(const struct record_builder *builder, u64 count);
void record_builder__add_lost_maps(const struct record_builder *builder);
void record_builder__add_read(const struct record_builder *builder, s32 pid, s32 tid,
			      const struct counter_value *value, u16 misc);
/* One of the trailer's task whose value is 0, and is followed by a multiple of 8 bytes. */
void record_builder__add_read_details(const struct record_builder *builder, u16 misc,
				      const void *details, size_t size);
