#include "util/symbol/debuginfod.h"

#include "util/base/clock.h"
#include "util/base/library.h"
#include "util/base/pool.h"
#include "util/base/progress.h"
#include "util/base/text.h"

#include <elfutils/debuginfod.h>

/* DEBUGINFOD_TIMEOUT replaces this limit on silence with the library's own rule. */
#define PATIENCE_NS (10 * NSEC_PER_SEC)

/* One download at a time, so that one progress bar tells the truth. */
static struct {
	pthread_mutex_t lock;
	bool has_given_up;
	struct progress progress;
	u64 progressed_ns;
} session = { .lock = PTHREAD_MUTEX_INITIALIZER };

static int on_progress(debuginfod_client *client, long done, long total)
{
	u64 now_ns = clock__now_ns();

	if (done > 0 && (u64)done > session.progress.done) {
		session.progressed_ns = now_ns;
		session.progress.total = (u64)MAX(total, done);
		progress__advance(&session.progress, (u64)done - session.progress.done);
	}
	session.has_given_up =
		!getenv(DEBUGINFOD_TIMEOUT_ENV_VAR) && now_ns - session.progressed_ns > PATIENCE_NS;
	return session.has_given_up;
}

static struct error *download(enum served_file kind, const struct build_id *id, char **path)
{
	void *library;

	TRY(library__open(DEBUGINFOD_SONAME, "libdebuginfod1", &library));

	debuginfod_client *client = LIBRARY_FUNCTION(library, debuginfod_begin)();
	typeof(&debuginfod_find_debuginfo) find =
		kind == SERVED_EXECUTABLE ? LIBRARY_FUNCTION(library, debuginfod_find_executable)
					  : LIBRARY_FUNCTION(library, debuginfod_find_debuginfo);

	if (!client)
		return error__new("cannot start the client");
	LIBRARY_FUNCTION(library, debuginfod_set_progressfn)(client, on_progress);

	int result = find(client, id->bytes, id->size, path);

	LIBRARY_FUNCTION(library, debuginfod_end)(client);
	if (result >= 0)
		close(result);
	if (session.has_given_up)
		return error__new("the servers are silent");
	return result >= 0 || result == -ENOENT ? NULL : error__system(-result, "cannot download");
}

char *debuginfod__fetch(enum served_file kind, const struct build_id *id, const char *name)
{
	if (!id->size || !*(getenv(DEBUGINFOD_URLS_ENV_VAR) ?: ""))
		return NULL;

	LOCK(&session.lock);

	if (session.has_given_up)
		return NULL;

	AUTO_FREE char *shown = text__printable(lbasename(name));
	AUTO_FREE char *title = format_new("Downloading %s", shown);
	char *path = NULL;

	session.progressed_ns = clock__now_ns();
	progress__start(&session.progress, title, 1, true);

	AUTO(error) *error = download(kind, id, &path);

	progress__exit(&session.progress);
	if (error) {
		session.has_given_up = true;
		notice("going on without DEBUGINFOD_URLS: %s", error->message);
	}
	return path;
}
