# Tests prof under Debian's kernels, on an emulated machine. Included by the Makefile.

.PHONY: test-kernels

# Linux 5.10, 6.1 and 6.12.
SUITES ?= bullseye bookworm trixie

build/kernels/%/kernel: tests/kernels/fetch | $(AFTER_SETUP)
	@echo "  FETCH $(@D)"
	@$< $(@D) $*

build/qemu/fetched: tests/kernels/fetch | $(AFTER_SETUP)
	@echo "  FETCH $(@D)"
	@$< $(@D)

test-kernels: truth-programs $(WORKLOADS) build/qemu/fetched $(SUITES:%=build/kernels/%/kernel)
	@for kernel in $(SUITES:%=$(CURDIR)/build/kernels/%); do \
		tests/kernels/boot $$kernel build/qemu $(PROGRAM) && \
		RESULTS=$$kernel/results tests/run $(PROGRAM) $(BUILD) kernels/results || exit; \
	done
