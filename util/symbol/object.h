/*
 * Objects: the things that code comes from, such as a file, the kernel or a process's JIT code. A
 * set hands out one object per distinct thing, and looks at no file until an object is asked about
 * an address. What differs between the kinds is in their operations, one object-KIND.c for each.
 *
 * Adding to the set is for one thread. Different objects may be asked by different threads.
 */
#pragma once

#include "util/base/interner.h"
#include "util/base/pool.h"
#include "util/data/header.h"
#include "util/data/records.h"
#include "util/symbol/binary.h"
#include "util/symbol/stored.h"

#include <stdatomic.h>

#define UNKNOWN_NAME "[unknown]"

/* The numbers are part of the file format. */
enum object_kind {
	OBJECT_UNKNOWN, /* addresses in no map, or in one that holds no code */
	OBJECT_FILE,
	OBJECT_VDSO,
	OBJECT_JIT, /* all the anonymous code of one process */
	OBJECT_KERNEL,
	OBJECT_MODULE,
	OBJECT_KSYMBOL, /* one BPF program or trampoline */
	OBJECT_SCRIPT,	/* the functions of one language, as its runtime's frames name them */
	NR_OBJECT_KINDS
};

/* Why an object has addresses without names. */
enum object_trouble {
	TROUBLE_NONE,
	TROUBLE_UNMAPPED,
	TROUBLE_MISSING,
	TROUBLE_REBUILT,
	TROUBLE_STRIPPED,
	TROUBLE_NO_JIT_MAP,
	TROUBLE_KERNEL_HIDDEN,
	TROUBLE_OTHER_KERNEL,
};

/* Two maps show the same object if they agree in all of this and in their path. */
struct identity {
	u64 inode_or_address;
	s32 pid;
	u8 kind;
	struct build_id build_id;
} PACKED;

struct object;
struct pool;

/* A function's machine code. */
struct code {
	struct cursor bytes; /* empty if they cannot be had, or if the file has changed */
	const struct arch *arch;
	u64 built_ns; /* when its file was written; 0 if unknown */
};

/* Any function may be NULL. Unless it says otherwise, the caller holds the object's lock. */
struct object_operations {
	bool has_offsets; /* its code is known by where it lies in a file, not by its address */
	bool is_kernel;
	bool is_generated;    /* it is made at run time, and has no file */
	bool goes_by_name;    /* one function may have many copies */
	const char *map_path; /* for its map records, if that is not its own path */
	const char *why_no_code;

	void (*init)(struct object *object);
	void (*release)(struct object *object);
	/* See object_set__hold(). No lock is held. */
	void (*hold)(struct object *object, const struct map_record *map);
	/* Finds the ELF file with its code. */
	struct elf_file *(*find_file)(const struct object *object, struct search *search);
	/* Where addresses get reused: which load held one at a time, or 0. No lock is held. */
	u32 (*load_at)(struct object *object, u64 address, u64 time_ns);

	/* Sets the functions of places that are sorted by offset. */
	void (*find_functions)(struct object *object, place_vector *places);
	/* Sets the lines and inlined calls of places that are sorted by address. */
	void (*find_details)(struct object *object, place_vector *places, enum place_detail details,
			     struct pool *pool);
	struct code (*read_code)(struct object *object, u32 load, u64 start, u64 end);
	/* The function or variable at an address, for naming what instructions refer to. */
	bool (*find_label)(struct object *object, u64 address, struct symbol *found);
	/* Appends the chunks that let a recording name these resolved places by itself. */
	void (*store_names)(const struct object *object, const place_vector *places,
			    struct strbuf *names);
};

extern const struct object_operations file_operations, vdso_operations, jit_operations,
	kernel_operations, module_operations, ksymbol_operations, script_operations;

struct object {
	const struct object_operations *operations;
	struct object_set *set;
	u32 id;
	enum object_kind kind;
	struct identity identity;
	char *path;
	char *name; /* short and printable */
	struct build_id build_id;
	struct cursor stored; /* its part of the recording's stored names; may be empty */
	s32 pid;	      /* of JIT code */
	u64 start, end;	      /* of kernel code: where it was recorded */
	bool seems_unused;    /* at the last sweep; holding the object clears it */

	pthread_mutex_t lock; /* guards what follows, which is filled in on demand */
	enum object_trouble trouble;
	struct binary *binary;
	struct arena names; /* what resolved places point to */
	MAP(u64, const char *) stored_labels;
	struct variable_table *variables; /* see variables.h */
	void *state;			  /* its kind's own */
};

/* The kernel's symbols, which its modules share. */
struct kernel_symbols {
	pthread_mutex_t lock;
	char *anchor;	    /* a symbol whose address the recording gives, to undo KASLR by */
	u64 anchor_address; /* 0 if unknown */
	struct symtab table;
	u64 loaded_up_to;
	bool may_lack_module;  /* one has been mapped since the table was read */
	struct elf_file *core; /* the running kernel's memory */
	char *list;	       /* the path of the one to read */
	struct pool_job loader;
	u64 shift; /* from recorded addresses to the table's */
	enum object_trouble trouble;
};

enum {
	MAX_LANGUAGES = 16
};

/* What reading JIT code has to know about the runtimes that made it. */
struct jit_quirks {
	bool (*is_trampoline)(const char *name);
	void (*mend_lines)(struct jit_load *load, struct arena *arena);
};

struct object_set {
	const struct symbol_options *options;
	const struct header *header;
	bool is_live;				  /* the recorded processes are running now */
	u64 recorded_since_ns, recorded_until_ns; /* by the wall clock; 0 if unknown */
	uid_t file_owner;			  /* of the recording */
	VECTOR(struct object *) objects;
	MAP(XXH128_hash_t, u32) by_key;
	u32_vector free_ids;
	struct stored_index stored;
	struct interner build_id_paths;
	u32_vector build_id_of_path; /* indexes into the header's build ids */
	size_t nr_build_ids_indexed;
	struct kernel_symbols kernel;
	struct object *scripts[MAX_LANGUAGES];
	bool has_scripts;
	u64 next_jit_reading_ns;
	const struct jit_quirks *jit_quirks; /* may be NULL */
};

/* The ids of the two objects for addresses that lie in no map. */
enum {
	UNKNOWN_USER_OBJECT,
	UNKNOWN_KERNEL_OBJECT
};

/* The options and the header must outlive the set. */
struct object_set *object_set__new(const struct symbol_options *options,
				   const struct header *header, bool is_live);
void object_set__delete(struct object_set *set);
DEFINE_AUTO(object_set)

/* Whether a map with this path shows no file. */
bool map_path__is_anonymous(const char *path);

struct object *object_set__for_map(struct object_set *set, const struct map_record *map);
/* As mapped__look_into_zip(), for a recording whose writer did not look. */
char *object_set__look_into_zip(const struct object_set *set, struct map_record *map);
struct object *object_set__for_ksymbol(struct object_set *set, const struct ksymbol_record *symbol);
struct object *object_set__for_jit(struct object_set *set, s32 pid);
/* `number` is below MAX_LANGUAGES, and `name` is such as "[python]". */
struct object *object_set__for_language(struct object_set *set, u32 number, const char *name);
/* Adds the objects that the header tells of. False if it tells of none. */
bool object_set__add_listed(struct object_set *set);

/*
 * Gets hold of the files behind a running process's map, so that they outlast the process, its
 * mount namespace and their own names.
 */
void object_set__hold(struct object_set *set, const struct map_record *map);
/* Frees all that an object holds. Its id may then go to another. */
void object_set__drop(struct object_set *set, struct object *object);
/* Frees the strings of all the places that have been resolved so far. */
void object_set__forget_places(struct object_set *set);

/* The bytes by which a recording's stored names know an object. */
void object__key(const struct object *object, struct strbuf *key);

static inline struct object *object_set__get(const struct object_set *set, u32 id)
{
	return set->objects.data[id];
}

static inline bool object__is_kernel(const struct object *object)
{
	return object->operations->is_kernel || object->id == UNKNOWN_KERNEL_OBJECT;
}

static inline bool object__has_offsets(const struct object *object)
{
	return object->operations->has_offsets;
}

static inline bool object__is_generated(const struct object *object)
{
	return object->operations->is_generated;
}

/* Which load held an address at a time, or 0. The caller does not hold the object's lock. */
static inline u32 object__load_at(struct object *object, u64 address, u64 time_ns)
{
	return object->operations->load_at ? object->operations->load_at(object, address, time_ns)
					   : 0;
}

/* Its files, found on first use. The caller holds the object's lock. */
struct binary *object__binary(struct object *object);
