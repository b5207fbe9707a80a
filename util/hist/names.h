/*
 * Names for frames. Each distinct frame is resolved once, object by object on all cores, and
 * remembered, so a live view pays only for frames that are new.
 */
#pragma once

#include "util/base/pool.h"
#include "util/hist/profile.h"
#include "util/symbol/place.h"

struct function {
	struct object *object;
	const char *name;	       /* printable; the address in hexadecimal if it has none */
	const char *symbol;	       /* the linker's name, or NULL */
	const char *aliases;	       /* see aliases__for_each() */
	u64 start, end;		       /* equal if unknown */
	struct source_line definition; /* as in a place */
	u32 load;
	bool is_named, is_inlined;
	bool is_mark; /* stands for a missing part of a stack */
};

/* A function and, if lines were asked for, a line in it. Paths and rows are made of these. */
struct site {
	u32 function;
	u32 file; /* an id in `files`, or NO_ID */
	u64 line; /* with no file, when lines were asked for: the offset in the function */
	u64 tier; /* an enum script_tier, if tiers were asked for */
};

struct named_frame {
	u64 address; /* as the object's symbols count */
	u32 offset_in_function;
	/* In `frame_sites`: the innermost inlined function first, the real one last. */
	u32 first_site, nr_sites;
	u32 own_site; /* the real function, at the innermost line */
};

struct function_key {
	u64 start;
	u32 path, name; /* ids in `strings`; so two builds of one file share rows */
};

struct names {
	struct object_set *objects;
	struct pool *pool;
	enum place_detail details;

	MAP(struct frame, struct named_frame) frames;
	MAP(struct function_key, struct function) functions;
	MAP(struct site, bool) sites;
	u32_vector frame_sites;
	struct interner files; /* as the debug info has them: not printable */
	struct interner strings;
};

static inline void names__init(struct names *names, struct object_set *objects, struct pool *pool,
			       enum place_detail details)
{
	*names = (struct names){ .objects = objects, .pool = pool, .details = details };
}

/* Asks for a frame to be named by the next names__resolve(), and returns its id. */
static inline u32 names__request(struct names *names, const struct frame *frame)
{
	return map__intern(&names->frames, *frame);
}

/* NO_ID if it has not been asked for. Any number of threads may look. */
static inline u32 names__find(const struct names *names, const struct frame *frame)
{
	return map__id(&names->frames, *frame);
}

/* A frame that is no code, and is shown as this printable text. Its offset is the text's id. */
static inline struct frame names__label(struct names *names, const char *text)
{
	return (struct frame){ .offset = interner__add_str(&names->strings, text),
			       .object = UNKNOWN_USER_OBJECT,
			       .load = MARK_LABEL };
}

void names__resolve(struct names *names, bool show_progress);
/* Names all of a profile's frames, and gives the id here of each. */
void names__resolve_profile(struct names *names, const struct profile *profile, u32_vector *ids,
			    bool show_progress);
void names__exit(struct names *names);

static inline const struct named_frame *names__frame(const struct names *names, u32 id)
{
	return &names->frames.data[id].value;
}

static inline struct id_list names__sites_of(const struct names *names,
					     const struct named_frame *frame)
{
	return (struct id_list){ .data = names->frame_sites.data + frame->first_site,
				 .count = frame->nr_sites };
}

static inline const struct site *names__site(const struct names *names, u32 id)
{
	return &names->sites.data[id].key;
}

static inline const struct function *names__function(const struct names *names, u32 id)
{
	return &names->functions.data[id].value;
}

static inline const struct function *names__function_at(const struct names *names, u32 site)
{
	return names__function(names, names__site(names, site)->function);
}

/* What views show as its object. Unsampled time is in none, and stands for itself. */
const char *function__object_name(const struct function *function);
/* "name", or "name (inlined)". */
void function__format(const struct function *function, struct strbuf *out);
/* The same, but an address is followed by its object, for views that have no column for that. */
void function__format_alone(const struct function *function, struct strbuf *out);
/* "file.c:12", or else "function+34". */
void names__format_line(const struct names *names, const struct site *site, struct strbuf *out);
