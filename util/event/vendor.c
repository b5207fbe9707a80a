#include "util/event/vendor.h"

#include "util/base/library.h"

#include <ctype.h>
#include <perfmon/pfmlib.h>

/* From <perfmon/pfmlib_perf_event.h>, which clashes with the kernel's own header. */
struct perf_encoding {
	struct perf_event_attr *attr;
	char **full_name;
	size_t size;
	int index, cpu, flags, padding;
};

/* Without the library there are simply no vendor names. */
static void *load(void)
{
	void *library;

	error__delete(library__open("libpfm.so.4", "libpfm4", &library));
	return library && LIBRARY_FUNCTION(library, pfm_initialize)() == PFM_SUCCESS ? library
										     : NULL;
}

bool vendor_events__encode(const char *name, struct perf_event_attr *attr)
{
	struct perf_event_attr encoded = { .size = sizeof(encoded) };
	struct perf_encoding request = { .attr = &encoded, .size = sizeof(request) };
	void *library = load();

	if (!library ||
	    LIBRARY_FUNCTION(library, pfm_get_os_event_encoding)(
		    name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request) != PFM_SUCCESS)
		return false;
	attr->type = encoded.type;
	attr->config = encoded.config;
	attr->config1 = encoded.config1;
	return true;
}

static void visit_name(vendor_event_visitor *visit, void *context, const char *event,
		       const char *mask, const char *description)
{
	AUTO_FREE char *name = mask ? format_new("%s.%s", event, mask) : xstrdup(event);

	for (char *c = name; *c; c++)
		*c = (char)tolower((u8)*c);
	visit(context, name, description);
}

static void walk_event(void *library, int index, vendor_event_visitor *visit, void *context)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	bool has_masks = false;

	if (LIBRARY_FUNCTION(library, pfm_get_event_info)(index, PFM_OS_NONE, &event) !=
	    PFM_SUCCESS)
		return;
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };

		if (LIBRARY_FUNCTION(library, pfm_get_event_attr_info)(index, i, PFM_OS_NONE,
								       &mask) == PFM_SUCCESS &&
		    mask.type == PFM_ATTR_UMASK) {
			visit_name(visit, context, event.name, mask.name, mask.desc);
			has_masks = true;
		}
	}
	if (!has_masks)
		visit_name(visit, context, event.name, NULL, event.desc);
}

void vendor_events__walk(vendor_event_visitor *visit, void *context)
{
	void *library = load();

	for (pfm_pmu_t id = PFM_PMU_NONE; library && id < PFM_PMU_MAX; id++) {
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

		if (LIBRARY_FUNCTION(library, pfm_get_pmu_info)(id, &pmu) != PFM_SUCCESS ||
		    !pmu.is_present || pmu.type != PFM_PMU_TYPE_CORE)
			continue;
		for (int event = pmu.first_event; event != -1;
		     event = LIBRARY_FUNCTION(library, pfm_get_event_next)(event))
			walk_event(library, event, visit, context);
	}
}
