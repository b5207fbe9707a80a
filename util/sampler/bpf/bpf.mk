# The BPF programs that prof carries with it. Included by the Makefile.

BPF_CC ?= clang
BPF_SOURCES := $(wildcard util/sampler/bpf/*.bpf.c)
BPF_FLAGS := --target=bpf -std=gnu11 -I. -idirafter /usr/include/$(shell $(BPF_CC) -print-multiarch) $(WARNINGS) \
	-Wno-missing-prototypes

# They are the same for every architecture. libbpf needs the types that -g gives.
build/generated/%.bpf.o: util/sampler/bpf/%.bpf.c Makefile | build/libraries-found
	@echo "  BPF   $<"
	@mkdir -p $(@D)
	@$(BPF_CC) $(BPF_FLAGS) -O2 -g -fdebug-compilation-dir=. -MMD -MP -c -o $@ $<

$(call objects,util/sampler/bpf/program.c): build/generated/reader.bpf.o build/generated/reader-v8.bpf.o
$(call objects,util/sampler/bpf/syscall-program.c): build/generated/syscalls.bpf.o
$(call objects,util/sampler/bpf/wait-program.c): build/generated/waits.bpf.o
$(call objects,util/sampler/bpf/function-program.c): build/generated/functions.bpf.o
$(call objects,util/sampler/heap/probes.c): build/generated/heap.bpf.o

-include $(wildcard build/generated/*.bpf.d)
