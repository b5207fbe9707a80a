#include "util/symbol/debug-info.h"

#include "util/symbol/dwarf-entry.h"
#include "util/symbol/dwarf-unit.h"
#include "util/symbol/split-dwarf.h"

/* Enough units for a task that opening another handle for them pays. */
#define TASK_BYTES MIB

struct unit_range {
	u64 start, end;
	u64 unit; /* the offset of its header */
};

/* What one thread reads with. */
struct handle {
	Dwarf *dwarf, *shared;
	struct dwarf_names names;
	struct arena calls;
};

struct debug_info {
	const struct search *search;
	struct dwarf_image image, shared_image;
	struct elf_file *shared_file;
	struct dwarf_package package;
	bool has_entries, has_lines, has_asked_units, has_looked_for_package;
	struct code_bounds code;
	VECTOR(struct unit_range) ranges;

	pthread_mutex_t lock;
	VECTOR(struct handle *) idle;
};

static struct code_bounds find_code(const struct elf_file *file)
{
	struct code_bounds code = { .start = UINT64_MAX };

	for (struct elf_section section = { 0 }; elf_file__next_section(file, &section);) {
		if (!(section.header.sh_flags & SHF_EXECINSTR))
			continue;
		code.start = MIN(code.start, section.header.sh_addr);
		code.end = MAX(code.end, section.header.sh_addr + section.header.sh_size);
	}
	return code;
}

struct debug_info *debug_info__new(const struct elf_file *file, const struct search *search)
{
	struct debug_info *info = NEW(struct debug_info);

	info->search = search;
	info->code = find_code(file);
	info->image.file = file;
	info->shared_image.file = info->shared_file = search__shared_debug_file(search, file);
	pthread_mutex_init(&info->lock, NULL);
	return info;
}

static void close_handles(struct debug_info *info)
{
	vector__for_each(handle, &info->idle) {
		dwarf_image__close(&(*handle)->dwarf);
		dwarf_image__close(&(*handle)->shared);
	}
}

void debug_info__delete(struct debug_info *info)
{
	if (!info)
		return;
	close_handles(info);
	vector__for_each(handle, &info->idle) {
		dwarf_names__exit(&(*handle)->names);
		free(*handle);
	}
	vector__free(&info->idle);
	vector__free(&info->ranges);
	dwarf_package__exit(&info->package);
	dwarf_image__exit(&info->image);
	dwarf_image__exit(&info->shared_image);
	elf_file__delete(info->shared_file);
	free(info);
}

static struct handle *take_handle(struct debug_info *info)
{
	LOCK(&info->lock);
	struct handle *handle =
		info->idle.count ? info->idle.data[--info->idle.count] : NEW(struct handle);

	handle->names.options = info->search->options;
	if (!handle->dwarf && (handle->dwarf = dwarf_image__open(&info->image)) &&
	    (handle->shared = dwarf_image__open(&info->shared_image)))
		dwarf_setalt(handle->dwarf, handle->shared);
	return handle;
}

static void put_handle(struct debug_info *info, struct handle *handle)
{
	LOCK(&info->lock);

	vector__push(&info->idle, handle);
}

static void load(struct debug_info *info, const char *const *sections, struct pool *pool)
{
	close_handles(info);
	dwarf_image__load(&info->image, sections, "", pool);
	if (info->shared_file)
		dwarf_image__load(&info->shared_image, sections, "", pool);
}

static void load_sections(struct debug_info *info, enum place_detail details, struct pool *pool)
{
	/* The largest come first. Lines are left out until they are asked for. */
	static const char *const all[] = {
		".debug_line",
		".debug_info",
		".debug_str",
		".debug_abbrev",
		".debug_rnglists",
		".debug_ranges",
		".debug_aranges",
		".debug_line_str",
		".debug_str_offsets",
		".debug_addr",
		NULL,
	};
	bool lacks_lines = (details & DETAIL_LINES) && !info->has_lines;

	if (!info->has_entries)
		load(info, all + !lacks_lines, pool);
	else if (lacks_lines)
		load(info, (const char *const[]){ all[0], NULL }, pool);
	info->has_entries = true;
	info->has_lines |= lacks_lines;
}

/* Sets `*next` to the offset of the unit after this one, or to 0. */
static bool open_unit(Dwarf *dwarf, u64 unit, Dwarf_Die *top, Dwarf_Off *next)
{
	size_t header_size;

	*next = 0;
	return dwarf_nextcu(dwarf, unit, next, &header_size, NULL, NULL, NULL) == 0 &&
	       (!top || dwarf_offdie(dwarf, unit + header_size, top));
}

static void add_range(struct debug_info *info, u64 start, u64 end, u64 unit)
{
	if (start < end && code_bounds__is_live(&info->code, start))
		vector__push(&info->ranges, { .start = start, .end = end, .unit = unit });
}

/* libdw's own reader of this index opens every unit, which is what the index is there to spare. */
static void read_index(struct debug_info *info)
{
	struct cursor index = dwarf_image__bytes(&info->image, ".debug_aranges");

	while (cursor__left(&index)) {
		struct cursor set = cursor__split(&index, cursor__u32(&index));

		cursor__u16(&set); /* the version */

		u64 unit = cursor__u32(&set);
		u8 word_size = cursor__u8(&set);

		for (cursor__bytes(&set, 5); cursor__left(&set);) {
			u64 start = cursor__word(&set, word_size);

			add_range(info, start, start + cursor__word(&set, word_size), unit);
		}
	}
	vector__sort_by(&info->ranges, start);
}

/* clang leaves its units out of the index, so those that are not in it are asked themselves. */
static void ask_units(struct debug_info *info, Dwarf *dwarf)
{
	AUTO_MAP MAP(u64, bool) indexed = { 0 };
	Dwarf_Die top;

	info->has_asked_units = true;
	vector__for_each(range, &info->ranges)
		map__intern(&indexed, range->unit);
	for (Dwarf_Off unit = 0, next; open_unit(dwarf, unit, NULL, &next) && next > unit;
	     unit = next)
		if (!map__find(&indexed, unit) && open_unit(dwarf, unit, &top, &next))
			die__for_each_range(&top, start, end)
				add_range(info, start, end, unit);
	vector__sort_by(&info->ranges, start);
}

/* One call of debug_info__describe(). */
struct job {
	struct debug_info *info;
	enum place_detail details;
	dwarf_hits hits;   /* by unit, then by address */
	u64_vector bounds; /* of the tasks, among the hits */
};

static void find_units(struct job *job, Dwarf *dwarf, place_vector *places)
{
	struct debug_info *info = job->info;

	if (!info->ranges.count)
		read_index(info);
	vector__for_each(place, places) {
		if (!info->has_asked_units && !vector__find_range(&info->ranges, place->address))
			ask_units(info, dwarf);

		const struct unit_range *range = vector__find_range(&info->ranges, place->address);

		if (range)
			vector__push(
				&job->hits,
				{ .address = place->address, .unit = range->unit, .place = place });
	}
	vector__sort_by(&job->hits, unit);
}

static size_t end_of_unit(const struct job *job, size_t first)
{
	return vector__rank(&job->hits, unit, job->hits.data[first].unit);
}

static void plan_tasks(struct job *job, Dwarf *dwarf)
{
	u64 nr_bytes = TASK_BYTES;

	for (size_t first = 0; first < job->hits.count; first = end_of_unit(job, first)) {
		Dwarf_Off unit = job->hits.data[first].unit, next;

		if (nr_bytes >= TASK_BYTES) {
			vector__push(&job->bounds, first);
			nr_bytes = 0;
		}
		if (open_unit(dwarf, unit, NULL, &next))
			nr_bytes += next - unit;
	}
	vector__push(&job->bounds, job->hits.count);
}

static const struct dwarf_package *package_of(struct debug_info *info)
{
	LOCK(&info->lock);

	if (!info->has_looked_for_package)
		dwarf_package__open(&info->package, info->search, info->image.file);
	info->has_looked_for_package = true;
	return &info->package;
}

static bool visit_entries(struct debug_info *info, struct dwarf_unit *unit, unit_visitor *visit,
			  void *context)
{
	SCOPED(split_unit) split = { 0 };

	if (split_unit__is_skeleton(&unit->top) &&
	    split_unit__open(&split, &unit->top, &info->image, package_of(info), info->search))
		return visit(context, unit, &split.top, split.base);
	return visit(context, unit, &unit->top, 0);
}

static bool find_inlines(void *context, struct dwarf_unit *unit, Dwarf_Die *entries, u64 base)
{
	dwarf_unit__find_inlines(unit, entries, base);
	return true;
}

static void describe_units(void *context, size_t task, size_t worker)
{
	const struct job *job = context;
	struct handle *handle = take_handle(job->info);

	for (size_t first = job->bounds.data[task], end; first < job->bounds.data[task + 1];
	     first = end) {
		end = end_of_unit(job, first);

		SCOPED(dwarf_unit)
		unit = { .hits = { .data = job->hits.data + first, .count = end - first },
			 .code = job->info->code,
			 .details = job->details,
			 .names = &handle->names,
			 .calls = &handle->calls };

		if (!open_unit(handle->dwarf, unit.hits.data->unit, &unit.top, &(Dwarf_Off){ 0 }))
			continue;
		if (job->details & DETAIL_LINES)
			dwarf_unit__open_lines(&unit, &job->info->image);
		if (job->details & DETAIL_INLINES)
			visit_entries(job->info, &unit, find_inlines, NULL);
		if (job->details & DETAIL_LINES)
			dwarf_unit__find_lines(&unit);
	}
	put_handle(job->info, handle);
}

void debug_info__describe(struct debug_info *info, place_vector *places, enum place_detail details,
			  struct arena *calls, struct pool *pool)
{
	struct job job = { .info = info, .details = details };

	load_sections(info, details, pool);

	struct handle *first = take_handle(info);

	find_units(&job, first->dwarf, places);
	plan_tasks(&job, first->dwarf);
	put_handle(info, first);
	pool__run(pool, job.bounds.count - 1, describe_units, &job);
	vector__for_each(handle, &info->idle)
		arena__adopt(calls, &(*handle)->calls);
	vector__free(&job.hits);
	vector__free(&job.bounds);
}

void debug_info__for_each_unit(struct debug_info *info, enum place_detail details,
			       unit_visitor *visit, void *context)
{
	load_sections(info, details, NULL);

	struct handle *handle = take_handle(info);
	bool goes_on = true;

	for (Dwarf_Off offset = 0, next; goes_on; offset = next) {
		SCOPED(dwarf_unit)
		unit = { .code = info->code, .details = details, .names = &handle->names };

		if (!open_unit(handle->dwarf, offset, &unit.top, &next) || next <= offset)
			break;
		if (details & DETAIL_LINES)
			dwarf_unit__open_lines(&unit, &info->image);
		goes_on = details & DETAIL_INLINES ? visit_entries(info, &unit, visit, context)
						   : visit(context, &unit, &unit.top, 0);
	}
	put_handle(info, handle);
}
