#include "util/ui/script/fields.h"

#include "util/base/choice.h"
#include "util/data/events.h"

/* In the order of the bits, and of perf_type_id. */
#define FIELD_NAMES \
	"comm pid tid cpu time period event trace addr data_src weight ip sym symoff dso srcline brstack tod phys_addr"
#define TYPE_NAMES "hw sw trace cache raw break"

static struct error *refuse_if_lacked(const char *name)
{
	static const struct lacked_words lacked[] = {
		{ .words = "brstacksym brstackoff brcntr",
		  .instead = "brstack has the addresses, and `prof report -b` names them." },
		{ .words =
			  "flags callindent insn insnlen disasm synth ipc brstackinsn brstackinsnlen brstackdisasm",
		  .instead =
			  "prof does not decode hardware traces. `prof annotate` shows instructions." },
		{ .words = "srccode",
		  .instead = "srcline has the line's number, and `prof annotate` its text." },
		{ .words = "dsoff", .instead = "Use symoff, or ip with --show-mmap-events." },
		{ .words = "ins_lat retire_lat", .instead = "weight has all its parts." },
		{ .words = "metric", .instead = "Use `prof stat -I`." },
		{ .words = "misc", .instead = "`prof script -D` shows it." },
		{ .words =
			  "iregs uregs bpf-output data_page_size code_page_size machine_pid vcpu cgroup",
		  .instead = "Use perf, which records it." },
		{ 0 },
	};

	const char *instead = lacked_words__advice(lacked, " ", name);

	if (!instead)
		return NULL;
	return error__remedy(error__usage("prof does not have perf's field '%s'", name), "%s",
			     instead);
}

static struct error *parse_choice(const char *text, struct field_choice *choice)
{
	SCOPED(strlist) asked = { 0 };

	strlist__split(&asked, text, ", ");
	vector__for_each(item, &asked) {
		const char *name = *item + (**item == '+' || **item == '-');
		size_t bit;

		TRY(refuse_if_lacked(name));
		TRY(choice__find("field", FIELD_NAMES, name, &bit));
		*(**item == '+'	  ? &choice->added
		  : **item == '-' ? &choice->removed
				  : &choice->chosen) |= (u32)BIT(bit);
	}
	return asked.count ? NULL : error__usage("it needs at least one field");
}

/* As in perf, cache events count as hardware events, and those of other PMUs as raw ones. */
static size_t type_of(size_t type)
{
	return type == PERF_TYPE_HW_CACHE ? PERF_TYPE_HARDWARE
	       : type < PERF_TYPE_MAX	  ? type
					  : PERF_TYPE_RAW;
}

struct error *script_fields__parse(struct script_fields *fields, const char *text)
{
	const char *colon = strchr(text, ':');
	AUTO_FREE char *type_name = xstrndup(text, strcspn(text, ":"));
	struct field_choice more = { 0 };
	size_t type = 0;

	if (colon)
		TRY(choice__find("type of event", TYPE_NAMES, type_name, &type));
	TRY(parse_choice(colon ? colon + 1 : text, &more));
	array__for_each(choice, fields->by_type) {
		if (colon && choice != &fields->by_type[type_of(type)])
			continue;
		choice->chosen |= more.chosen;
		choice->added |= more.added;
		choice->removed |= more.removed;
	}
	return NULL;
}

u32 script_fields__of(const struct script_fields *fields, const struct perf_event_attr *attr,
		      u32 also_usual)
{
	const struct field_choice *choice = &fields->by_type[type_of(attr->type)];
	bool is_tracepoint = attr->type == PERF_TYPE_TRACEPOINT;
	u32 usual = also_usual | SCRIPT_COMM | SCRIPT_TID | SCRIPT_CPU | SCRIPT_TIME |
		    SCRIPT_EVENT | (is_tracepoint ? SCRIPT_TRACE : SCRIPT_PERIOD | FRAME_FIELDS) |
		    (attr->type == PERF_TYPE_RAW ? ACCESS_FIELDS : 0);
	u32 absent =
		(attr->sample_type & PERF_SAMPLE_CPU ? 0 : SCRIPT_CPU) |
		(attr->sample_type & PERF_SAMPLE_TIME ? 0 : SCRIPT_TIME | SCRIPT_TIME_OF_DAY) |
		(attr->sample_type & PERF_SAMPLE_ADDR ? 0 : SCRIPT_ADDR) |
		(attr->sample_type & PERF_SAMPLE_DATA_SRC ? 0 : SCRIPT_DATA_SOURCE) |
		(attr->sample_type & PERF_SAMPLE_WEIGHT_TYPE ? 0 : SCRIPT_WEIGHT) |
		(attr->sample_type & PERF_SAMPLE_PHYS_ADDR ? 0 : SCRIPT_PHYSICAL_ADDR) |
		(is_tracepoint || attr__is_software(attr, PERF_COUNT_SW_BPF_OUTPUT) ? 0
										    : SCRIPT_TRACE);

	return ((choice->chosen ?: usual) | choice->added) & ~choice->removed & ~absent;
}
