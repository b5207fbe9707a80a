#include "util/cli/input.h"

#include "util/pipeline/critical-path.h"
#include "util/ui/trust.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#define DEFAULT_PATH "perf.data"

enum {
	PIPE_PATIENCE_MS = 500
};

/* Looks without taking anything out of the pipe. */
static bool starts_like_recording(int pipe)
{
	char start[MAGIC_SIZE] = { 0 };
	int copy[2];

	if (pipe2(copy, O_CLOEXEC) != 0)
		return false;

	bool peeked = tee(pipe, copy[1], sizeof(start), SPLICE_F_NONBLOCK) > 0 &&
		      read(copy[0], start, sizeof(start)) > 0;

	close(copy[0]);
	close(copy[1]);
	return peeked && memcmp(start, FILE_MAGIC, MAGIC_SIZE) == 0;
}

/*
 * `prof record -o - | prof report` reads the pipe, as perf does. But scripts and CI jobs often
 * leave an idle pipe on standard input, or a list of their own, so the pipe must soon show a
 * recording.
 */
static const char *default_path(void)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
	struct stat status;

	if (fstat(STDIN_FILENO, &status) != 0 || !S_ISFIFO(status.st_mode))
		return DEFAULT_PATH;
	poll(&input, 1, PIPE_PATIENCE_MS);
	return (input.revents & POLLIN) && starts_like_recording(STDIN_FILENO) ? "-" : DEFAULT_PATH;
}

static struct error *check_readable(const char *path)
{
	return path && access(path, R_OK) != 0 ? error__system(errno, "cannot read %s", path)
					       : NULL;
}

struct error *input__open_session(struct session_options *input, struct filter *filter,
				  struct session **session)
{
	input->reader.path = input->reader.path ?: default_path();
	TRY(check_readable(input->symbols.symfs));
	TRY(check_readable(input->symbols.kallsyms));
	TRY(check_readable(input->symbols.vmlinux));
	TRY(session__open(input, session));
	return filter ? session__prepare_filter(*session, input, filter) : NULL;
}

struct error *input__read_all(struct analysis *analysis, const struct view_options *view)
{
	if (view->critical_thread)
		return critical_path__read(analysis, view->critical_thread);
	analysis__read_all(analysis);
	return NULL;
}

void input__note_misses(const struct analysis *analysis)
{
	SCOPED(strlist) misses = { 0 };

	if (analysis->profile.tallies.count)
		filter__list_misses(analysis->options->hists.paths.filter, &analysis->names,
				    analysis->session->machine, &misses);
	vector__for_each(miss, &misses)
		hint("%s", *miss);
}

struct error *input__conclude(const struct analysis *analysis, bool with_trust_line)
{
	SCOPED(quality) quality = { 0 };

	fflush(stdout);
	if (with_trust_line && !diagnostics__are_quiet() && analysis->profile.tallies.count) {
		input__note_misses(analysis);
		analysis__measure_quality(analysis, &quality);
		trust__print_notices(&quality, true);
	}
	return reader__verdict(analysis->session->reader);
}
