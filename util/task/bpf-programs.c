#include "util/task/bpf-programs.h"

#include "util/base/text.h"

#include <linux/bpf.h>
#include <linux/btf.h>
#include <sys/syscall.h>

enum {
	MOST_FUNCTIONS = 256 /* the kernel's limit for one program */
};

static int bpf(enum bpf_cmd command, union bpf_attr *attr)
{
	return (int)syscall(SYS_bpf, command, attr, sizeof(*attr));
}

/* The kernel demands that all else is zero, which an initializer does not promise of a union. */
static union bpf_attr *for_id(union bpf_attr *attr, u32 id)
{
	memset(attr, 0, sizeof(*attr));
	attr->start_id = id;
	return attr;
}

static bool get_info(enum bpf_cmd opener, u32 id, void *info, u32 size)
{
	union bpf_attr attr;
	AUTO_FD object = bpf(opener, for_id(&attr, id));

	attr.info = (typeof(attr.info)){ .bpf_fd = (u32)object,
					 .info_len = size,
					 .info = (uintptr_t)info };
	return object >= 0 && bpf(BPF_OBJ_GET_INFO_BY_FD, &attr) == 0;
}

static void read_btf(u32 id, struct strbuf *btf)
{
	struct bpf_btf_info info = { 0 };

	if (!get_info(BPF_BTF_GET_FD_BY_ID, id, &info, sizeof(info)))
		return;
	info = (struct bpf_btf_info){ .btf = (uintptr_t)vector__spare(btf, info.btf_size),
				      .btf_size = info.btf_size };
	if (get_info(BPF_BTF_GET_FD_BY_ID, id, &info, sizeof(info)))
		btf->count = info.btf_size;
}

/* How many bytes follow a type's own. */
static size_t size_of_details(const struct btf_type *type)
{
	static const struct {
		u8 fixed, each;
	} sizes[32] = {
		[BTF_KIND_INT] = { .fixed = sizeof(u32) },
		[BTF_KIND_ARRAY] = { .fixed = sizeof(struct btf_array) },
		[BTF_KIND_STRUCT] = { 0, sizeof(struct btf_member) },
		[BTF_KIND_UNION] = { 0, sizeof(struct btf_member) },
		[BTF_KIND_ENUM] = { 0, sizeof(struct btf_enum) },
		[BTF_KIND_FUNC_PROTO] = { 0, sizeof(struct btf_param) },
		[BTF_KIND_VAR] = { .fixed = sizeof(struct btf_var) },
		[BTF_KIND_DATASEC] = { 0, sizeof(struct btf_var_secinfo) },
		[BTF_KIND_DECL_TAG] = { .fixed = sizeof(struct btf_decl_tag) },
		[BTF_KIND_ENUM64] = { 0, sizeof(struct btf_enum64) },
	};
	u32 kind = BTF_INFO_KIND(type->info) % COUNT_OF(sizes);

	return sizes[kind].fixed + (size_t)sizes[kind].each * BTF_INFO_VLEN(type->info);
}

/* NULL unless the type is a function. */
static const char *function_name(const struct strbuf *btf, u32 type_id)
{
	struct cursor types = cursor__over(btf->data, btf->count), strings = types, in = types;
	struct btf_header header;
	struct btf_type type = { 0 };

	cursor__copy(&in, &header, sizeof(header));
	cursor__bytes(&types, (u64)header.hdr_len + header.type_off);
	for (u32 id = 1; id <= type_id && !types.overrun; id++) {
		cursor__copy(&types, &type, sizeof(type));
		cursor__bytes(&types, size_of_details(&type));
	}
	cursor__bytes(&strings, (u64)header.hdr_len + header.str_off + type.name_off);
	return BTF_INFO_KIND(type.info) == BTF_KIND_FUNC ? cursor__str(&strings) : NULL;
}

static void describe_program(const struct record_builder *builder, u32 id)
{
	u64 starts[MOST_FUNCTIONS] = { 0 };
	u32 lengths[MOST_FUNCTIONS] = { 0 };
	u8 tags[MOST_FUNCTIONS][BPF_TAG_SIZE] = { 0 };
	struct bpf_func_info functions[MOST_FUNCTIONS] = { 0 };
	struct bpf_prog_info info = {
		.jited_ksyms = (uintptr_t)starts,
		.nr_jited_ksyms = MOST_FUNCTIONS,
		.jited_func_lens = (uintptr_t)lengths,
		.nr_jited_func_lens = MOST_FUNCTIONS,
		.prog_tags = (uintptr_t)tags,
		.nr_prog_tags = MOST_FUNCTIONS,
		.func_info = (uintptr_t)functions,
		.nr_func_info = MOST_FUNCTIONS,
		.func_info_rec_size = sizeof(*functions),
	};
	SCOPED(strbuf) btf = { 0 };

	if (!get_info(BPF_PROG_GET_FD_BY_ID, id, &info, sizeof(info)) || !info.jited_prog_len)
		return;
	if (info.btf_id)
		read_btf(info.btf_id, &btf);
	for (u32 i = 0; i < MIN(info.nr_jited_ksyms, (u32)MOST_FUNCTIONS) && starts[i]; i++) {
		const char *own = function_name(&btf, functions[i].type_id)
					  ?: (info.nr_jited_ksyms > 1 ? "F" : info.name);
		AUTO_FREE char *name = format_new("bpf_prog_%016" PRIx64 "%s%s",
						  be64toh(load_u64(tags[i])), *own ? "_" : "", own);

		record_builder__add_ksymbol(builder, &(struct ksymbol_record){ .start = starts[i],
									       .length = lengths[i],
									       .removed = false,
									       .name = name });
	}
}

void bpf_programs__describe(const struct record_builder *builder)
{
	union bpf_attr attr;

	for (u32 id = 0; bpf(BPF_PROG_GET_NEXT_ID, for_id(&attr, id)) == 0;) {
		id = attr.next_id;
		describe_program(builder, id);
	}
}
