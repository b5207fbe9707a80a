/* What the BPF programs start with. */
#pragma once

#include <linux/bpf.h>
#include <linux/types.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s32 s32;
typedef __s64 s64;

#define DEFINE_MAP(name, kind, key_type, value_type, count, flags) \
	struct {                                                   \
		__uint(type, kind);                                \
		__uint(key_size, sizeof(key_type));                \
		__uint(value_size, sizeof(value_type));            \
		__uint(max_entries, count);                        \
		__uint(map_flags, flags);                          \
	} name SEC(".maps")

/* The kernel lets only programs under a licence that it knows to suit the GPL read memory. */
const char program_license[] SEC("license") = "Dual MIT/GPL";
