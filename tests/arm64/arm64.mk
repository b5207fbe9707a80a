# Cross-builds prof and tests it on an emulated arm64 machine with a PMU. Included by the Makefile.

.PHONY: test-arm64 arm64-program

ARM64 := build/arm64
ARM64_ROOT := build/arm64-root
ARM64_CC := clang --target=aarch64-linux-gnu --sysroot=$(ARM64_ROOT)
ARM64_WORKLOADS := $(addprefix $(ARM64)/workloads/,split stacks interrupted split-signed calls no-perf-events in-kernel syscalls heap probed timed)

$(ARM64_ROOT)/kernel: tests/arm64/fetch | $(AFTER_SETUP)
	@echo "  FETCH $(@D)"
	@$< $(@D)

arm64-program: $(ARM64_ROOT)/kernel | $(GENERATED)
	@nice $(MAKE) BUILD=$(ARM64) PROGRAM=$(ARM64)/prof CC='$(ARM64_CC)' CFLAGS=-O1 LDFLAGS=-fuse-ld=lld

$(ARM64)/workloads/split-signed: OWN_FLAGS := -mbranch-protection=standard
$(ARM64)/workloads/probed: OWN_FLAGS := -Wl,-z,separate-loadable-segments

$(ARM64_WORKLOADS): $(wildcard tests/workloads/*) $(ARM64_ROOT)/kernel
	@echo "  CC    $@"
	@mkdir -p $(@D)
	@$(ARM64_CC) -fuse-ld=lld $(WORKLOAD_FLAGS) $(OWN_FLAGS) -o $@ tests/workloads/$(@F:-signed=).c

test-arm64: $(PROGRAM) $(WORKLOADS) arm64-program $(ARM64_WORKLOADS)
	@tests/arm64/boot $(ARM64) $(ARM64_ROOT)
	@tests/run $(PROGRAM) $(BUILD) arm64/results
