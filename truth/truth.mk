# The check of profiles against what is known to be true. Included by the Makefile.

.PHONY: truth truth-quick truth-programs

# A row whose compiler is missing is skipped.
if_installed = $(if $(shell command -v $(1)),$(2))

truth-programs: $(PROGRAM) $(addprefix build/workloads/,callers stacks no-perf-events contended relay timed) \
		$(addprefix build/truth/,parts callers-fp cpu-time planted)
	@$(MAKE) -s build/truth $(call if_installed,musl-gcc,build/truth/callers-musl) \
		$(call if_installed,go,build/truth/callers-go) \
		$(if $(wildcard build/javas/11/bin/javac),build/truth/Parts.class)

TRUTH = PYTHONPATH=bench python3 -B truth/truth.py --prof $(PROGRAM) '$(ONLY)'

truth: truth-programs
	@$(TRUTH) $(if $(PUBLISH),--publish)

truth-quick: truth-programs
	@$(TRUTH) --quick

build/truth: | $(AFTER_SETUP)
	@mkdir -p $@

build/truth/parts: truth/workloads/parts.c tests/workloads/work.h | build/truth
	@gcc $(WORKLOAD_FLAGS) -fno-ipa-cp -I. -o $@ $<

build/truth/planted: truth/workloads/planted.c | build/truth
	@gcc $(WORKLOAD_FLAGS) -fno-ipa-cp -o $@ $<

# Static, since perf often fails to unwind through a library that the parent process had too.
build/truth/cpu-time: truth/workloads/cpu-time.c | build/truth
	@gcc $(WORKLOAD_FLAGS) -static -o $@ $<

build/truth/callers-fp: tests/workloads/callers.c tests/workloads/work.h | build/truth
	@gcc $(WORKLOAD_FLAGS) -fno-ipa-cp -fno-omit-frame-pointer -o $@ $<

# Without -g, which would add unwind tables.
build/truth/callers-musl: tests/workloads/callers.c tests/workloads/work.h | build/truth
	@musl-gcc $(filter-out -g,$(WORKLOAD_FLAGS)) -fno-ipa-cp -static -o $@ $<

build/truth/callers-go: tests/workloads/callers.go | build/truth
	@GOCACHE=$(CURDIR)/build/go-cache go build -o $@ $<

# By the oldest Java, so that all can run them.
build/truth/Parts.class: tests/workloads/Parts.java truth/workloads/Javac.java | build/truth
	@build/javas/11/bin/javac -d $(@D) $^
