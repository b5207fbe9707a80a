/* What the unit tests share. */
#pragma once

#include "util/base/file.h"

#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/stat.h>

#include <cmocka.h>

#define assert_ok(call)                                                 \
	do {                                                            \
		const struct error *error_ = (call);                    \
		assert_string_equal(error_ ? error_->message : "", ""); \
	} while (0)

#define assert_fails(call)                    \
	do {                                  \
		AUTO(error) *error_ = (call); \
		assert_non_null(error_);      \
	} while (0)

#define RUN_TESTS(...)                                             \
	int main(void)                                             \
	{                                                          \
		const struct CMUnitTest tests[] = { __VA_ARGS__ }; \
		srandom(1);                                        \
		return cmocka_run_group_tests(tests, NULL, NULL);  \
	}

#define TEST(name) cmocka_unit_test(name)
/* Runs in an empty folder of its own. */
#define TEST_IN_FOLDER(name) cmocka_unit_test_setup_teardown(name, enter_folder, leave_folder)

static inline u32 random_below(u32 limit)
{
	return (u32)random() % limit;
}

static inline int enter_folder(void **state)
{
	*state = format_new("%sprof-test-XXXXXX",
			    access("/dev/shm", W_OK) == 0 ? "/dev/shm/" : choose_tmpdir());
	return !mkdtemp(*state) || chdir(*state);
}

static inline int remove_entry(const char *path, const struct stat *status, int kind,
			       struct FTW *walk)
{
	return remove(path);
}

static inline int leave_folder(void **state)
{
	AUTO_FREE char *path = *state;

	return chdir("/") || nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* Writes a file, making its folders. */
PRINTF(2) static inline void put_file(const char *contents, const char *path_format, ...)
{
	va_list arguments;

	va_start(arguments, path_format);
	AUTO_FREE char *path = vformat_new(path_format, arguments);
	va_end(arguments);

	for (char *slash = path; (slash = strchr(slash, '/')); *slash++ = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}

	AUTO_FD fd = creat(path, 0600);

	assert_true(file__write_all(fd, contents, strlen(contents)));
}
