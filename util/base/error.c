#include "util/base/error.h"

#include "util/base/text.h"

static struct error *create(char *message, int errnum, int exit_status)
{
	struct error *error = NEW(struct error);

	error->message = message;
	error->errnum = errnum;
	error->exit_status = exit_status;
	return error;
}

struct error *error__new(const char *format, ...)
{
	return create(FORMAT_ARGUMENTS(format), 0, EXIT_FAILURE);
}

struct error *error__system(int errnum, const char *format, ...)
{
	AUTO_FREE char *what = FORMAT_ARGUMENTS(format);

	return create(format_new("%s: %s", what, strerror(errnum)), errnum, EXIT_FAILURE);
}

struct error *error__usage(const char *format, ...)
{
	return create(FORMAT_ARGUMENTS(format), 0, EXIT_USAGE);
}

struct error *error__remedy(struct error *error, const char *format, ...)
{
	if (error) {
		free(error->remedy);
		error->remedy = FORMAT_ARGUMENTS(format);
	}
	return error;
}

struct error *error__prefix(struct error *error, const char *format, ...)
{
	if (error) {
		AUTO_FREE char *prefix = FORMAT_ARGUMENTS(format);
		AUTO_FREE char *message = error->message;

		error->message = format_new("%s: %s", prefix, message);
	}
	return error;
}

struct error *error__exit_status(struct error *error, int status)
{
	if (error)
		error->exit_status = status;
	return error;
}

struct error *error__first(struct error *first, struct error *second)
{
	if (!first)
		return second;
	error__delete(second);
	return first;
}

void error__delete(struct error *error)
{
	if (!error)
		return;
	free(error->message);
	free(error->remedy);
	free(error);
}
