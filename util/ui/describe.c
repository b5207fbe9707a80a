#include "util/ui/describe.h"

#include "util/base/clock.h"

static void add_bits(struct strbuf *out, const char *name, const char *equals, u64 bits,
		     const char *names)
{
	SCOPED(strlist) list = { 0 };
	SCOPED(strbuf) set = { 0 };

	strlist__split(&list, names, " ");
	for (size_t bit = 0; bit < list.count; bit++)
		if (bits & BIT(bit))
			strbuf__join(&set, "|", list.data[bit]);
	if (set.count)
		strbuf__printf(out, ", %s%s%s", name, equals, strbuf__str(&set));
}

/* clang-format off */
#define FIELD(member) { .name = #member, .value = attr->member }
#define HEX_FIELD(member) { .name = #member, .value = attr->member, .in_hex = true }
/* clang-format on */

void describe__attr(const struct perf_event_attr *attr, const char *equals, struct strbuf *out)
{
	const struct {
		const char *name;
		u64 value;
		bool in_hex;
	} fields[] = {
		FIELD(disabled),
		FIELD(inherit),
		FIELD(pinned),
		FIELD(exclusive),
		FIELD(exclude_user),
		FIELD(exclude_kernel),
		FIELD(exclude_hv),
		FIELD(exclude_idle),
		FIELD(mmap),
		FIELD(comm),
		FIELD(freq),
		FIELD(inherit_stat),
		FIELD(enable_on_exec),
		FIELD(task),
		FIELD(precise_ip),
		FIELD(mmap_data),
		FIELD(sample_id_all),
		FIELD(exclude_host),
		FIELD(exclude_guest),
		FIELD(exclude_callchain_kernel),
		FIELD(exclude_callchain_user),
		FIELD(mmap2),
		FIELD(comm_exec),
		FIELD(use_clockid),
		FIELD(context_switch),
		FIELD(ksymbol),
		FIELD(build_id),
		FIELD(bp_type),
		HEX_FIELD(config1),
		HEX_FIELD(config2),
		HEX_FIELD(branch_sample_type),
		HEX_FIELD(sample_regs_user),
		FIELD(sample_stack_user),
		{ .name = "clockid", .value = (u32)attr->clockid },
		FIELD(sample_max_stack),
	};

	strbuf__printf(out,
		       "type%s%u, size%s%u, config%s%#llx, { sample_period, sample_freq }%s%llu",
		       equals, attr->type, equals, attr->size, equals, attr->config, equals,
		       attr->sample_period);
	add_bits(
		out, "sample_type", equals, attr->sample_type,
		"IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER STACK_USER WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP DATA_PAGE_SIZE CODE_PAGE_SIZE WEIGHT_STRUCT");
	add_bits(out, "read_format", equals, attr->read_format,
		 "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST");
	array__for_each(field, fields)
		if (field->value)
			strbuf__printf(out, field->in_hex ? ", %s%s%#" PRIx64 : ", %s%s%" PRIu64,
				       field->name, equals, field->value);
}

static void print_text(FILE *out, const char *label, const char *text)
{
	if (text)
		fprintf(out, "# %s : %s\n", label, text);
}

static void print_machine(const struct header *header, FILE *out)
{
	SCOPED(strbuf) command = { 0 };

	print_text(out, "hostname", header->hostname);
	print_text(out, "os release", header->os_release);
	print_text(out, "perf version", header->version);
	print_text(out, "arch", header->arch);
	if (header__has(header, FEATURE_NR_CPUS))
		fprintf(out, "# nrcpus online : %u\n# nrcpus avail : %u\n", header->cpus.online,
			header->cpus.available);
	print_text(out, "cpudesc", header->cpu_description);
	print_text(out, "cpuid", header->cpuid);
	if (header->total_memory_kb)
		fprintf(out, "# total memory : %" PRIu64 " kB\n", header->total_memory_kb);
	vector__for_each(word, &header->command_line)
		strbuf__join(&command, " ", *word);
	print_text(out, "cmdline", command.count ? strbuf__str(&command) : NULL);
}

static void print_events(const struct header *header, FILE *out)
{
	SCOPED(strbuf) text = { 0 };

	vector__for_each(event, &header->events) {
		strbuf__printf(&text, "# event : name = %s, ", (*event)->name);
		describe__attr(&(*event)->attr, " = ", &text);
		strbuf__putc(&text, '\n');
	}
	vector__for_each(pmu, &header->pmus)
		strbuf__printf(&text, "%s%s = %u%s",
			       pmu == header->pmus.data ? "# pmu mappings: " : ", ", pmu->name,
			       pmu->type, pmu == vector__last(&header->pmus) ? "\n" : "");
	vector__for_each(event, &header->events) {
		u32 count = (*event)->nr_members;

		for (u32 i = 0; count > 1 && i < count; i++)
			strbuf__printf(&text, "%s%s%s", i ? "," : "# group: {", event[i]->name,
				       i + 1 == count ? "}\n" : "");
	}
	strbuf__flush(&text, out);
}

void describe__header(const struct header *header, const struct input *input, FILE *out)
{
	u64 first_ns = header->sample_time.first_ns, last_ns = header->sample_time.last_ns;
	/* The clocks were read when the run began, which for a rotated file is long ago. */
	u64 captured_ns = header->clock.wall_ns && first_ns ? first_ns + header__to_wall_ns(header)
							    : header->clock.wall_ns;
	time_t captured = (time_t)((captured_ns ?: input->modified_ns) / NSEC_PER_SEC);

	fprintf(out, "# ========\n# captured on    : %s", ctime(&captured) ?: "?\n");
	if (input->data.size != UNTIL_END_OF_FILE)
		fprintf(out, "# data offset    : %" PRIu64 "\n# data size      : %" PRIu64 "\n",
			input->data.offset, input->data.size);
	print_machine(header, out);
	print_events(header, out);
	if (last_ns)
		fprintf(out,
			"# time of first sample : %.6f\n# time of last sample : %.6f\n# sample duration : %10.3f ms\n",
			(double)first_ns / NSEC_PER_SEC, (double)last_ns / NSEC_PER_SEC,
			(double)(last_ns - first_ns) / NSEC_PER_MSEC);
	if (header__has(header, FEATURE_COMPRESSED))
		fprintf(out, "# compressed : Zstd, level = %u\n", header->compression.level);
	if (header->names.count)
		fprintf(out, "# stored names : %zu bytes\n", header->names.count);
	fprintf(out, "# ========\n#\n");
}

void describe__counts(const struct header *header, const struct scan_counts *counts, FILE *out)
{
	u64 total = 0;

	array__for_each(count, counts->by_type)
		total += *count;
	fprintf(out, "\nAggregated stats:\n%16s events: %10" PRIu64 "\n", "TOTAL", total);
	for (u32 type = 0; type < NR_RECORD_TYPES; type++)
		if (counts->by_type[type])
			fprintf(out, "%16s events: %10" PRIu64 "  (%4.1f%%)\n",
				record__type_name(type) ?: "UNKNOWN", counts->by_type[type],
				percent(counts->by_type[type], total));
	vector__for_each(count, &counts->samples_by_event)
		if (*count)
			fprintf(out, "%s stats:\n%16s events: %10" PRIu64 "\n",
				header->events
					.data[vector__index(&counts->samples_by_event, count)]
					->name,
				"SAMPLE", *count);
}
