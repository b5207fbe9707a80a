/*
 * in-kernel bpf|hash SECONDS [COMMAND...]: spends its time in a BPF program, or in the module for
 * the Whirlpool hash. With a command, it loads the program and has the command run with it.
 */
#include "work.h"

#include <linux/bpf.h>
#include <linux/btf.h>
#include <linux/if_alg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#define NAMES "\0int\0divide_again_and_again"

enum {
	PROGRAM_FD = 9,
	NR_DIVISIONS = 2000
};

static int bpf(enum bpf_cmd command, const union bpf_attr *attr)
{
	return (int)syscall(SYS_bpf, command, attr, sizeof(*attr));
}

/* int, a function that returns it, and that function's name, which is too long for a program. */
static int load_types(void)
{
	static const struct {
		struct btf_header header;
		uint32_t types[10];
		char names[sizeof(NAMES)];
	} __attribute__((packed)) btf = {
		{ BTF_MAGIC, BTF_VERSION, 0, sizeof(btf.header), 0, sizeof(btf.types),
		  sizeof(btf.types), sizeof(btf.names) },
		{ 1, BTF_KIND_INT << 24, 4, 32, 0, BTF_KIND_FUNC_PROTO << 24, 1, 5,
		  BTF_KIND_FUNC << 24, 2 },
		NAMES,
	};
	static union bpf_attr attr;

	attr.btf = (uintptr_t)&btf;
	attr.btf_size = sizeof(btf);
	return bpf(BPF_BTF_LOAD, &attr);
}

static int load_program(void)
{
	static struct bpf_insn code[NR_DIVISIONS + 2];
	static const struct bpf_func_info function = { .type_id = 3 };
	static union bpf_attr attr;

	code[0] = (struct bpf_insn){ .code = BPF_ALU64 | BPF_MOV | BPF_K, .imm = -1 };
	for (int i = 1; i <= NR_DIVISIONS; i++)
		code[i] = (struct bpf_insn){ .code = BPF_ALU64 | BPF_DIV | BPF_K, .imm = 3 };
	code[NR_DIVISIONS + 1] = (struct bpf_insn){ .code = BPF_JMP | BPF_EXIT };
	attr.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
	attr.insns = (uintptr_t)code;
	attr.insn_cnt = NR_DIVISIONS + 2;
	attr.license = (uintptr_t) "GPL";
	attr.prog_btf_fd = (uint32_t)load_types();
	attr.func_info = (uintptr_t)&function;
	attr.func_info_cnt = 1;
	attr.func_info_rec_size = sizeof(function);
	return dup2(bpf(BPF_PROG_LOAD, &attr), PROGRAM_FD);
}

static int run_program(double seconds)
{
	static char packet[64];
	static union bpf_attr attr;

	attr.test.prog_fd = PROGRAM_FD;
	attr.test.data_in = (uintptr_t)packet;
	attr.test.data_size_in = sizeof(packet);
	attr.test.repeat = 200;
	for_cpu_seconds(seconds)
	{
		if (bpf(BPF_PROG_TEST_RUN, &attr) != 0)
			return -1;
	}
	return 0;
}

static int hash(double seconds)
{
	static const struct sockaddr_alg whirlpool = { AF_ALG, "hash", .salg_name = "wp512" };
	static char data[1 << 14];
	int kind = socket(AF_ALG, SOCK_SEQPACKET, 0);
	int hasher = bind(kind, (const struct sockaddr *)&whirlpool, sizeof(whirlpool)) == 0
			     ? accept(kind, NULL, NULL)
			     : -1;

	for_cpu_seconds(seconds)
	{
		if (write(hasher, data, sizeof(data)) < 0)
			return -1;
	}
	return 0;
}

int main(int argc, char **argv)
{
	double seconds = argument(argc, argv, 2, 0);
	int is_bpf = strcmp(mode_argument(argc, argv, 1, "|bpf|hash|"), "bpf") == 0;

	if ((is_bpf && !getenv("IS_LOADED") && load_program() < 0) ||
	    (argc > 3 && (setenv("IS_LOADED", "", 1) != 0 || execvp(argv[3], argv + 3) != 0)) ||
	    (is_bpf ? run_program(seconds) : hash(seconds)) != 0) {
		perror("in-kernel");
		return 1;
	}
	return 0;
}
