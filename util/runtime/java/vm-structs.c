/* Finds the facts in the tables that libjvm exports: of fields, of types and of constants. */
#include "util/runtime/java/hotspot.h"

#include "util/base/interner.h"
#include "util/base/text.h"
#include "util/symbol/symtab.h"

enum {
	MOST_TABLE_ENTRIES = 1 << 13
};

static const struct source {
	const char *name;	/* "Type::field", "Type" for its size, or a constant's */
	const char *older_name; /* if it has had another */
	u8 since, until;	/* the versions that must have it, if not all */
	bool is_optional;
} sources[NR_HOTSPOT_FACTS] = {
	[VM_VERSION] = { .name = "Abstract_VM_Version::_vm_major_version" },
	[VM_HEAP] = { .name = "Universe::_collectedHeap" },
	[VM_CODE_HEAPS] = { .name = "CodeCache::_heaps" },
	[VM_CALL_STUB_RETURN] = { .name = "StubRoutines::_call_stub_return_address" },
	[HEAP_COLLECTIONS] = { .name = "CollectedHeap::_total_collections" },

	[COUNTERS] = { .name = "PerfMemory::_prologue" },
	[FIRST_COUNTER] = { .name = "PerfDataPrologue::entry_offset" },
	[NR_COUNTERS] = { .name = "PerfDataPrologue::num_entries" },
	[COUNTER_LENGTH] = { .name = "PerfDataEntry::entry_length" },
	[COUNTER_NAME] = { .name = "PerfDataEntry::name_offset" },
	[COUNTER_VALUE] = { .name = "PerfDataEntry::data_offset" },

	[FLAGS] = { .name = "JVMFlag::flags" },
	[NR_FLAGS] = { .name = "JVMFlag::numFlags" },
	[FLAG_SIZE] = { .name = "JVMFlag" },
	[FLAG_NAME] = { .name = "JVMFlag::_name" },
	[FLAG_ADDRESS] = { .name = "JVMFlag::_addr" },

	[ARRAY_LENGTH] = { .name = "GrowableArrayBase::_len",
			   .older_name = "GenericGrowableArray::_len" },
	[ARRAY_DATA] = { .name = "GrowableArray<int>::_data" },
	[CODE_HEAP_MEMORY] = { .name = "CodeHeap::_memory" },
	[CODE_HEAP_MAP] = { .name = "CodeHeap::_segmap" },
	[CODE_HEAP_SHIFT] = { .name = "CodeHeap::_log2_segment_size" },
	[SPACE_START] = { .name = "VirtualSpace::_low_boundary" },
	[SPACE_END] = { .name = "VirtualSpace::_high_boundary" },
	[BLOCK_SIZE] = { .name = "HeapBlock" },
	[BLOCK_IS_USED] = { .name = "HeapBlock::Header::_used" },

	[BLOB_NAME] = { .name = "CodeBlob::_name" },
	[BLOB_SIZE] = { .name = "CodeBlob::_size" },
	[BLOB_FRAME_WORDS] = { .name = "CodeBlob::_frame_size" },
	[BLOB_CODE] = { .name = "CodeBlob::_code_begin", .until = 22 },
	[BLOB_CODE_OFFSET] = { .name = "CodeBlob::_code_offset", .since = 23 },
	[BLOB_DATA_OFFSET] = { .name = "CodeBlob::_data_offset" },
	[BLOB_MUTABLE_DATA] = { .name = "CodeBlob::_mutable_data", .since = 25 },
	[BLOB_MUTABLE_SIZE] = { .name = "CodeBlob::_mutable_data_size", .since = 25 },
	[BLOB_RELOCATION_SIZE] = { .name = "CodeBlob::_relocation_size", .since = 25 },

	[NMETHOD_METHOD] = { .name = "nmethod::_method", .older_name = "CompiledMethod::_method" },
	[NMETHOD_ID] = { .name = "nmethod::_compile_id" },
	[NMETHOD_LEVEL] = { .name = "nmethod::_comp_level" },
	[NMETHOD_STUB_OFFSET] = { .name = "nmethod::_stub_offset" },
	[NMETHOD_ORIGINAL_PC] = { .name = "nmethod::_orig_pc_offset" },
	[NMETHOD_METADATA_OFFSET] = { .name = "nmethod::_metadata_offset", .until = 24 },
	[NMETHOD_SCOPES] = { .name = "CompiledMethod::_scopes_data_begin", .until = 22 },
	[NMETHOD_SCOPES_OFFSET] = { .name = "nmethod::_scopes_data_offset", .since = 23 },
	[NMETHOD_PCS_OFFSET] = { .name = "nmethod::_scopes_pcs_offset" },
	[NMETHOD_DEPENDENCIES_OFFSET] = { .name = "nmethod::_dependencies_offset", .until = 22 },
	[NMETHOD_IMMUTABLE_DATA] = { .name = "nmethod::_immutable_data", .since = 23 },
	[NMETHOD_IMMUTABLE_SIZE] = { .name = "nmethod::_immutable_data_size", .since = 23 },
	[PC_SIZE] = { .name = "PcDesc" },
	[PC_OFFSET] = { .name = "PcDesc::_pc_offset" },
	[PC_SCOPE] = { .name = "PcDesc::_scope_decode_offset" },

	[METHOD_BODY] = { .name = "Method::_constMethod" },
	[BODY_SIZE] = { .name = "ConstMethod" },
	[BODY_WORDS] = { .name = "ConstMethod::_constMethod_size" },
	[BODY_FLAGS] = { .name = "ConstMethod::_flags._flags",
			 .older_name = "ConstMethod::_flags" },
	[BODY_HAS_LINES] = { .name = "ConstMethodFlags::_misc_has_linenumber_table",
			     .older_name = "ConstMethod::_has_linenumber_table" },
	[BODY_POOL] = { .name = "ConstMethod::_constants" },
	[BODY_NAME] = { .name = "ConstMethod::_name_index" },
	[BODY_SIGNATURE] = { .name = "ConstMethod::_signature_index" },
	[BODY_CODE_SIZE] = { .name = "ConstMethod::_code_size" },
	[POOL_SIZE] = { .name = "ConstantPool" },
	[POOL_CLASS] = { .name = "ConstantPool::_pool_holder" },
	[POOL_SOURCE_FILE] = { .name = "ConstantPool::_source_file_name_index", .since = 17 },
	[CLASS_NAME] = { .name = "Klass::_name" },
	[CLASS_SOURCE_FILE] = { .name = "InstanceKlass::_source_file_name_index", .until = 11 },
	[SYMBOL_LENGTH] = { .name = "Symbol::_length" },
	[SYMBOL_TEXT] = { .name = "Symbol::_body" },

	[VM_STUB_LIST] = { .name = "_ZN12StubCodeDesc5_listE", .is_optional = true },
	[VM_SWEEPS] = { .name = "_ZN14NMethodSweeper11_traversalsE", .is_optional = true },
	[VM_MARKING_EPOCH] = { .name = "_ZN9CodeCache9_gc_epochE", .is_optional = true },
};

struct table_entry {
	u64 value;
	u32 type; /* of a field: the id of its name. Else NO_ID */
};

struct tables {
	struct peek in;
	struct symtab exports;
	u64 bias;
	struct interner names;
	MAP(u32, struct table_entry) entries; /* by the id of their names */
};

static void tables__exit(struct tables *tables)
{
	symtab__exit(&tables->exports);
	interner__exit(&tables->names);
	map__free(&tables->entries);
}

/* The value of a variable whose name starts with gHotSpotVM. */
PRINTF(2) static u64 read_export(struct tables *tables, const char *format, ...)
{
	AUTO_FREE char *ending = FORMAT_ARGUMENTS(format);
	AUTO_FREE char *name = format_new("gHotSpotVM%s", ending);
	const struct symbol *symbol = symtab__find_by_name(&tables->exports, name);

	tables->in.has_failed |= !symbol;
	return symbol ? peek__word(&tables->in, symbol->start + tables->bias) : 0;
}

static struct short_name read_name(struct tables *tables, u64 cell)
{
	return peek__name(&tables->in, peek__word(&tables->in, cell));
}

static void add_entry(struct tables *tables, const char *name, u64 value, u32 type)
{
	*map__at(&tables->entries, interner__add_str(&tables->names, name)) =
		(struct table_entry){ .value = value, .type = type };
}

/* For a table whose rows are a name and a number of `width` bytes. */
static void add_numbers(struct tables *tables, const char *kind, const char *name_column,
			const char *value_column, size_t width)
{
	u64 row = read_export(tables, "%ss", kind);
	u64 stride = read_export(tables, "%sEntryArrayStride", kind);
	u64 name_at = read_export(tables, "%sEntry%sOffset", kind, name_column);
	u64 value_at = read_export(tables, "%sEntry%sOffset", kind, value_column);

	for (u32 i = 0; i < MOST_TABLE_ENTRIES; i++, row += stride) {
		struct short_name name = read_name(tables, row + name_at);

		if (!*name.text)
			break;
		add_entry(tables, name.text, peek__number(&tables->in, row + value_at, width),
			  NO_ID);
	}
}

/* A static field has an address and no offset, and any other the reverse. */
static void add_fields(struct tables *tables)
{
	u64 row = read_export(tables, "Structs");
	u64 stride = read_export(tables, "StructEntryArrayStride");
	u64 owner_at = read_export(tables, "StructEntryTypeNameOffset");
	u64 name_at = read_export(tables, "StructEntryFieldNameOffset");
	u64 type_at = read_export(tables, "StructEntryTypeStringOffset");
	u64 offset_at = read_export(tables, "StructEntryOffsetOffset");
	u64 address_at = read_export(tables, "StructEntryAddressOffset");

	for (u32 i = 0; i < MOST_TABLE_ENTRIES; i++, row += stride) {
		struct short_name owner = read_name(tables, row + owner_at);
		AUTO_FREE char *name =
			format_new("%s::%s", owner.text, read_name(tables, row + name_at).text);

		if (!*owner.text)
			break;
		add_entry(tables, name,
			  peek__word(&tables->in, row + address_at)
				  ?: peek__word(&tables->in, row + offset_at),
			  interner__add_str(&tables->names, read_name(tables, row + type_at).text));
	}
}

static const struct table_entry *find_entry(const struct tables *tables, const char *name)
{
	return name ? map__find(&tables->entries,
				interner__find(&tables->names, name, strlen(name)))
		    : NULL;
}

/* Pointers are not among the types, and of a structure only the place is used. */
static u8 width_of(const struct tables *tables, const struct table_entry *field)
{
	const struct table_entry *type = map__find(&tables->entries, field->type);

	return type && type->value && type->value < sizeof(u64) ? (u8)type->value : sizeof(u64);
}

static void find_variables(struct hotspot *jvm, const struct elf_file *libjvm, u64 bias)
{
	SCOPED(symtab) variables = { 0 };

	symtab__add_elf_data(&variables, libjvm, SHT_SYMTAB);
	for (size_t fact = VM_STUB_LIST; fact < NR_HOTSPOT_FACTS; fact++) {
		const struct symbol *symbol = symtab__find_by_name(&variables, sources[fact].name);

		if (symbol && symbol->end - symbol->start == sizeof(u64)) {
			jvm->facts[fact].value = symbol->start + bias;
			jvm->facts[fact].width = sizeof(u64);
		}
	}
}

static bool has_all_facts(const struct hotspot *jvm)
{
	for (size_t fact = 0; fact < NR_HOTSPOT_FACTS; fact++) {
		const struct source *source = &sources[fact];

		if (!hotspot__has(jvm, fact) && !source->is_optional &&
		    jvm->version >= source->since &&
		    jvm->version <= (source->until ?: (u32)NEWEST_JAVA))
			return false;
	}
	return true;
}

bool hotspot__learn(struct hotspot *jvm, const struct elf_file *libjvm, u64 bias)
{
	SCOPED(tables) tables = { .in.jvm = jvm, .bias = bias };

	symtab__add_elf_data(&tables.exports, libjvm, SHT_DYNSYM);
	add_fields(&tables);
	add_numbers(&tables, "Type", "TypeName", "Size", sizeof(u64));
	add_numbers(&tables, "IntConstant", "Name", "Value", sizeof(u32));
	for (size_t fact = 0; fact < NR_HOTSPOT_FACTS; fact++) {
		const struct table_entry *entry =
			find_entry(&tables, sources[fact].name)
				?: find_entry(&tables, sources[fact].older_name);

		jvm->facts[fact].value = entry ? entry->value : 0;
		jvm->facts[fact].width = entry ? width_of(&tables, entry) : 0;
	}
	find_variables(jvm, libjvm, bias);
	jvm->version = (u32)peek__variable(&tables.in, VM_VERSION);
	return !tables.in.has_failed && jvm->version >= OLDEST_JAVA &&
	       jvm->version <= NEWEST_JAVA && has_all_facts(jvm);
}
