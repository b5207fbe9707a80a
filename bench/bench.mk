# The benchmarks, and the programs that they profile. Included by the Makefile.

.PHONY: bench

bench: $(PROGRAM) $(addprefix build/workloads/,threads split stacks fixed-work ping-pong) \
		$(addprefix build/bench/,words large replay malloc-loop call-shapes)
	python3 -B bench/bench.py '$(ONLY)' $(if $(AGAINST),--against '$(AGAINST)') $(if $(PUBLISH),--publish)

build/bench/replay: $(BUILD)/bench/replay.o $(BUILD)/core.a
	@echo "  LINK  $@"
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(LIBRARIES)

build/bench/malloc-loop build/bench/call-shapes: build/bench/%: bench/workloads/%.c | $(AFTER_SETUP)
	@mkdir -p $(@D)
	gcc -O2 -g -o $@ $<

build/bench/words: bench/workloads/words.rs | $(AFTER_SETUP)
	@mkdir -p $(@D)
	MAKEFLAGS= rustc -O -g -C force-frame-pointers -o $@ $<

# 300 units, each with private copies of all its templates: 400 MB of debug info from one compilation.
build/bench/large: bench/workloads/large.cc | $(AFTER_SETUP)
	@mkdir -p $(@D)
	g++ -std=c++17 -O2 -g -fno-omit-frame-pointer -fno-gnu-unique -c -o $@-first.o $<
	ld -r --force-group-allocation -o $@-unit.o $@-first.o
	objcopy --keep-global-symbol=none $@-unit.o
	@g++ -fuse-ld=lld -o $@ $@-first.o $(foreach copy,$(shell seq 299),$@-unit.o)
