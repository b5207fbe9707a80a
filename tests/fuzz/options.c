/* The values of options: each input is given to every parser. */
#include "fuzz.h"

#include "util/hist/sort.h"
#include "util/record/rotation.h"
#include "util/sampler/sampling.h"
#include "util/ui/graph.h"
#include "util/ui/script/script.h"

static void parse_numbers(const char *text)
{
	AUTO_VECTOR int_vector list = { 0 };

	error__delete(number__parse(text, &(u64){ 0 }));
	error__delete(number__parse_size(text, &(u64){ 0 }));
	error__delete(number__parse_time(text, &(u64){ 0 }));
	error__delete(number__parse_percent(text, &(double){ 0 }));
	error__delete(number__parse_list(text, &list));
}

static void parse_times(const char *text)
{
	AUTO_VECTOR time_ranges ranges = { 0 };
	AUTO(error) *error = time_ranges__parse(&ranges, text);

	if (!error)
		error = time_ranges__anchor(
			&ranges,
			&(struct recorded_times){ .first_ns = 1, .last_ns = UINT64_MAX - 1 });
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	AUTO_FREE char *text = as_text(bytes, size);
	AUTO_VECTOR sort_keys keys = { 0 };

	parse_numbers(text);
	parse_times(text);
	error__delete(sort_keys__parse(&keys, text));
	error__delete(script_fields__parse(&(struct script_fields){ 0 }, text));
	error__delete(graph_options__parse(&(struct graph_options){ 0 }, text));
	error__delete(stack_options__parse(&(struct stack_options){ 0 }, text));
	error__delete(branch_filter__parse(&(u64){ 0 }, text));
	error__delete(clock_id__parse(text, &(clockid_t){ 0 }));
	error__delete(rotation_options__parse(&(struct rotation_options){ 0 }, text));
	return 0;
}
