/*
 * unwind-oracle FILE: unwinds each stack copy of a recording with prof and with libunwind, and
 * prints how many came out equal and how many different.
 */
#include "util/pipeline/session.h"
#include "util/unwind/walker.h"

#include <libunwind.h>

/* libunwind exports this for remote unwinders, but declares it in no installed header. */
int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table,
				       unw_proc_info_t *info, int need_unwind_info, void *context);

enum {
	EH_FRAME_HDR_SIZE = 12
};

struct subject {
	struct task_view task;
	struct unwinding start;
	/* The file that was last asked about, and where it lies: its data has no map of its own. */
	const struct elf_file *file;
	u64 load_bias;
	bool met_undescribed;
};

static int find_proc_info(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info,
			  int need_info, void *context)
{
	struct subject *subject = context;
	const struct span *span = task_view__find(&subject->task, ip, false);
	struct elf_section index;
	u64 address;

	subject->file = span ? binary__code(object__binary(span->object)) : NULL;
	if (!subject->file || !elf_file__address_of(subject->file, ip - span->bias, &address) ||
	    !elf_file__find_section(subject->file, ".eh_frame_hdr", &index)) {
		subject->met_undescribed = true;
		return -UNW_ENOINFO;
	}
	subject->load_bias = ip - address;

	u64 base = subject->load_bias + index.header.sh_addr;
	unw_dyn_info_t table = {
		.start_ip = span->start,
		.end_ip = span->end,
		.format = UNW_INFO_FORMAT_REMOTE_TABLE,
		.u.rti = { .segbase = base,
			   .table_data = base + EH_FRAME_HDR_SIZE,
			   .table_len = (index.header.sh_size - EH_FRAME_HDR_SIZE) /
					sizeof(unw_word_t) },
	};
	int result =
		UNW_OBJ(dwarf_search_unwind_table)(space, ip, &table, info, need_info, context);

	subject->met_undescribed |= result < 0;
	return result;
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
			 void *context)
{
	struct subject *subject = context;
	size_t size = 0;
	const u8 *image = subject->file ? (const u8 *)elf_rawfile(subject->file->elf, &size) : NULL;

	if (stack_copy__read(&subject->start.stack, address, value))
		return 0;
	*value = 0;
	for (size_t i = 0; image && i < subject->file->segments.count; i++) {
		const struct segment *segment = &subject->file->segments.data[i];
		u64 offset = address - subject->load_bias - segment->address + segment->start;

		if (offset >= segment->start && offset < segment->end) {
			memcpy(value, image + offset, MIN(sizeof(*value), size - offset));
			return 0;
		}
	}
	/* Personality routines are reached through data that only the process had. */
	return address - subject->start.stack.start + MIB < 2 * MIB ? -UNW_EINVAL : 0;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
			   int write, void *context)
{
	const struct unwinding *start = &((struct subject *)context)->start;

	*value = number == UNW_REG_IP ? start->frames.data[0].pc
				      : start->registers.value[number % ARCH_MAX_REGS];
	return 0;
}

static void put_unwind_info(unw_addr_space_t space, unw_proc_info_t *info, void *context)
{
}

static int no_dynamic_info(unw_addr_space_t space, unw_word_t *list, void *context)
{
	return -UNW_ENOINFO;
}

/* Compares as far as libunwind gets by call frame information: beyond that, both only guess. */
static bool agrees(unw_addr_space_t space, struct subject *subject, const unwound_frames *frames)
{
	unw_cursor_t cursor;
	size_t depth = 0;
	int stepped;

	unw_init_remote(&cursor, space, subject);
	do {
		unw_word_t ip = 0;

		unw_get_reg(&cursor, UNW_REG_IP, &ip);
		if (depth == frames->count || frames->data[depth++].pc != ip)
			return false;
		stepped = unw_step(&cursor);
	} while (stepped > 0 && !subject->met_undescribed);
	return stepped != 0 || subject->met_undescribed || depth == frames->count;
}

int main(int argc, char **argv)
{
	unw_accessors_t accessors = { .find_proc_info = find_proc_info,
				      .put_unwind_info = put_unwind_info,
				      .get_dyn_info_list_addr = no_dynamic_info,
				      .access_mem = access_memory,
				      .access_reg = access_register };
	struct session_options options = { .reader = { .path = argv[argc - 1], .force = true } };
	AUTO(session) *session = NULL;
	AUTO(error) *error = session__open(&options, &session);
	u64 equal = 0, different = 0;

	if (error)
		return EXIT_FAILURE;

	unw_addr_space_t space = unw_create_addr_space(&accessors, 0);
	SCOPED(walker) walker;

	walker__init(&walker, session->arch, session->cfi);
	unw_set_caching_policy(space, UNW_CACHE_NONE);
	for (const struct batch *batch; (batch = session__next(session));) {
		vector__for_each(entry, &batch->samples) {
			struct sample sample;

			entry__decode(entry, &sample);

			struct subject subject = { .task = machine__view(session->machine,
									 sample.pid, sample.tid,
									 entry->when) };

			walker__walk(&walker, &subject.task, &sample, SIZE_MAX);
			if (unwinding__start(&subject.start, session->arch, &sample))
				++*(agrees(space, &subject, &walker.unwinding.frames) ? &equal
										      : &different);
			vector__free(&subject.start.frames);
		}
	}
	unw_destroy_addr_space(space);
	printf("%" PRIu64 " %" PRIu64 "\n", equal, different);
	return EXIT_SUCCESS;
}
