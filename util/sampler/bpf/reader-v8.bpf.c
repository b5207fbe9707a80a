/* The reader with V8's walk, which takes the kernel twice as long to load. */
#define READS_V8 true
#include "util/sampler/bpf/reader.bpf.c" /* NOLINT(bugprone-suspicious-include) */
