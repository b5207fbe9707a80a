#include "util/task/control.h"

#include "util/base/file.h"
#include "util/base/number.h"

enum {
	LONGEST_COMMAND = 256
};

static struct error *open_end(const char *name, bool is_fifo, int *fd)
{
	u64 number = 0;

	if (!is_fifo)
		TRY(number__parse(name, &number));
	/* Open for both, a FIFO neither blocks nor ends when the other side comes and goes. */
	*fd = is_fifo ? open(name, O_RDWR | O_NONBLOCK | O_CLOEXEC)
		      : fcntl((int)MIN(number, INT32_MAX), F_DUPFD_CLOEXEC, 0);
	return *fd < 0 ? error__system(errno, "cannot open %s", name) : NULL;
}

struct error *control__open(struct control *control, const char *spec)
{
	const char *fifos = text__after(spec, "fifo:"), *ends = fifos ?: text__after(spec, "fd:");
	SCOPED(strlist) names = { 0 };

	strlist__split(&names, ends ?: "", ",");
	if (names.count < 1 || names.count > 2)
		return error__usage("'%s' is not fifo:COMMANDS[,ACKS] or fd:N[,M]", spec);
	*control = (struct control){ .is_open = true, .commands = -1, .acknowledgements = -1 };
	TRY(open_end(names.data[0], fifos, &control->commands));
	return names.count == 2 ? open_end(names.data[1], fifos, &control->acknowledgements) : NULL;
}

void control__receive(struct control *control)
{
	ssize_t got = read(control->commands, vector__spare(&control->pending, LONGEST_COMMAND),
			   LONGEST_COMMAND);

	if (got > 0)
		control->pending.count += (size_t)got;
	else if (got == 0)
		fd__close(&control->commands);
}

enum control_command control__next(struct control *control)
{
	static const char *const names[] = {
		[CONTROL_ENABLE] = "enable", [CONTROL_DISABLE] = "disable",
		[CONTROL_STOP] = "stop",     [CONTROL_SNAPSHOT] = "snapshot",
		[CONTROL_PING] = "ping",
	};
	struct strbuf *pending = &control->pending;

	while (pending->count) {
		size_t length = strcspn(strbuf__str(pending), "\r\n");

		if (length == pending->count && length < LONGEST_COMMAND)
			break;

		AUTO_FREE char *line = xstrndup(pending->data, length);

		vector__splice(pending, 0, MIN(length + 1, pending->count), 0);
		for (size_t command = CONTROL_ENABLE; command < COUNT_OF(names); command++)
			if (strcasecmp(line, names[command]) == 0)
				return command;
		if (length)
			notice("--control: there is no command '%s'; there are enable, disable, snapshot, ping and stop",
			       line);
	}
	return CONTROL_NONE;
}

void control__acknowledge(const struct control *control)
{
	/* perf sends the NUL too, and its clients expect it. */
	if (control->acknowledgements >= 0)
		file__write_all(control->acknowledgements, "ack\n", sizeof("ack\n"));
}

void control__exit(struct control *control)
{
	if (!control->is_open)
		return;
	fd__close(&control->commands);
	fd__close(&control->acknowledgements);
	strbuf__exit(&control->pending);
}
