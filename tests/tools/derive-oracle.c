/*
 * derive-oracle FILE [STRIDE]: at each instruction of every STRIDEth function that has call frame
 * information, compares that with the rule that prof derives from the machine code. Lists those
 * that differ on stderr, and prints how many differ, agree, cannot be compared, and have no rule.
 */
#include "arch/effects.h"
#include "util/symbol/eh-frame.h"
#include "util/unwind/cfi.h"

/* Of two verdicts on one address, the earlier in this list counts. */
enum verdict {
	DIFFERS,
	AGREES,
	INCOMPARABLE, /* the two start from different registers */
	NOT_DERIVED,
	NR_VERDICTS
};

struct subject {
	struct cfi_store *store;
	struct object *object;
	const struct elf_file *file;
	u64 plt;
	u64 counts[NR_VERDICTS];
};

static const struct recovery *recovery_of(const struct cfi_rule *rule, u8 reg)
{
	for (size_t i = 0; i < rule->nr_recoveries; i++)
		if (rule->recoveries[i].reg == reg)
			return &rule->recoveries[i];
	return NULL;
}

/* A register that is saved but not yet changed is rightly described either way. */
static bool saves_elsewhere(const struct cfi_rule *cfi, const struct cfi_rule *derived)
{
	for (size_t i = 0; i < derived->nr_recoveries; i++) {
		const struct recovery *own = &derived->recoveries[i];
		const struct recovery *theirs = recovery_of(cfi, own->reg);

		if (theirs && theirs->kind == SAVED_AT_OFFSET && theirs->offset != own->offset)
			return true;
	}
	return false;
}

static enum verdict compare(const struct cfi_rule *cfi, const struct cfi_rule *derived)
{
	if (derived->kind != FRAME_ORDINARY)
		return NOT_DERIVED;
	if (saves_elsewhere(cfi, derived))
		return DIFFERS;
	if (cfi->cfa_expression || derived->cfa_expression || cfi->cfa_reg != derived->cfa_reg)
		return INCOMPARABLE;
	return cfi->cfa_offset == derived->cfa_offset ? AGREES : DIFFERS;
}

static void check(struct subject *subject, u64 address, u64 offset, bool is_exact)
{
	struct rule_query query = { .offset = offset, .is_exact = is_exact };
	const struct cfi_rule *cfi = cfi_store__rule(subject->store, subject->object, query);

	if (cfi->kind != FRAME_ORDINARY || cfi->is_derived)
		return;

	enum verdict verdict = NOT_DERIVED;

	for (query.source = RULE_FROM_CODE; query.source <= RULE_FROM_ENTRY; query.source++) {
		const struct cfi_rule *derived =
			cfi_store__rule(subject->store, subject->object, query);
		enum verdict own = compare(cfi, derived);

		if (own == DIFFERS)
			fprintf(stderr,
				"%" PRIx64 "%s: CFI r%d%+" PRId64 ", source %d r%d%+" PRId64 "\n",
				address, is_exact ? "" : " (return)", cfi->cfa_reg, cfi->cfa_offset,
				query.source, derived->cfa_reg, derived->cfa_offset);
		verdict = MIN(verdict, own);
	}
	subject->counts[verdict]++;
}

static void check_function(struct subject *subject, const struct symbol *function, u64 bias)
{
	struct cursor code =
		elf_file__bytes_at(subject->file, function->start, function->end - function->start);
	struct effects effects;

	for (u64 at = function->start;
	     subject->file->arch->decode_effects(code.at, cursor__left(&code), at, &effects);
	     at += effects.length, cursor__bytes(&code, effects.length)) {
		/*
		 * Padding has the CFI of the code before it, and the loader is entered mid-frame.
		 */
		if (effects.control != CONTROL_PADDING && function->start != subject->plt)
			check(subject, at, at - bias, true);
		if (effects.control == CONTROL_CALL)
			check(subject, at + effects.length, at + effects.length - bias, false);
	}
}

int main(int argc, char **argv)
{
	struct elf_file *file = argc > 1 ? elf_file__open(argv[1], ELF_MAPPED) : NULL;
	size_t stride = argc > 2 ? strtoul(argv[2], NULL, 10) : 1;

	if (!file || !file->arch || !stride)
		return EXIT_FAILURE;

	const struct symbol_options options = { .symfs = "/dev/null" };
	const struct header header = { 0 };
	AUTO(object_set) *set = object_set__new(&options, &header, false);
	SCOPED(symtab) functions = { 0 };
	struct elf_section plt;
	struct subject subject = {
		.store = cfi_store__new(),
		.object = object_set__for_map(set, &(struct map_record){ .path = argv[1] }),
		.file = file,
	};

	subject.object->binary =
		binary__new(&(struct search){ .options = &options, .path = argv[1] }, file);
	if (elf_file__find_section(file, ".plt", &plt))
		subject.plt = plt.header.sh_addr;
	eh_frame__list_functions(file, &functions);
	for (size_t i = 0; i < functions.count; i += stride)
		vector__for_each(segment, &file->segments)
			if (functions.data[i].start - segment->address <
			    segment->end - segment->start)
				check_function(&subject, &functions.data[i],
					       segment->address - segment->start);
	cfi_store__delete(subject.store);
	for (size_t i = 0; i < NR_VERDICTS; i++)
		printf("%" PRIu64 "%c", subject.counts[i], i + 1 < NR_VERDICTS ? ' ' : '\n');
	return EXIT_SUCCESS;
}
