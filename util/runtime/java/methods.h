/* A Java method's name, file and lines, from its Method structure. */
#pragma once

#include "util/runtime/java/jvm.h"

struct line_start {
	u64 bytecode; /* its index */
	u32 line;
};

struct java_method {
	u32 function;
	struct address_range bytecodes; /* empty if it is native */
	VECTOR(struct line_start) lines;
};

/* Its context is the jvm, and its items are java_methods. */
extern const struct sighting_source java_method_source;

/* Where a method is at the bytecode with this index. */
struct script_frame java_method__frame(const struct java_method *method, u64 bytecode,
				       enum script_tier tier);

/*
 * Appends a method's name as the JVM's perf map gives it, less what differs from run to run. False
 * if the signature is none.
 */
bool java_name__spell(struct strbuf *out, const char *class, const char *name,
		      const char *signature);
