/* A system call in words. Its strings are the program's, so all that comes out is printable. */
#pragma once

#include "util/base/json.h"
#include "util/data/syscall.h"

/* Such as: openat(dfd: AT_FDCWD, filename: "a", flags: O_RDONLY) */
void syscall__append_call(const struct syscall *call, struct strbuf *out);
/* Such as `3</tmp/a>`, `-1 ENOENT (No such file or directory)` or `?`. */
void syscall__append_result(const struct syscall *call, struct strbuf *out);
/* The first path that it names, or else what its first descriptor is open to. */
bool syscall__find_file(const struct syscall *call, struct copied *file);
void copied__append_file(struct copied copy, struct strbuf *out);
/* Adds members to an object. `scratch` only saves allocations. */
void syscall__add_json(const struct syscall *call, struct json *json, struct strbuf *scratch);
