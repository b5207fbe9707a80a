/*
 * What `make demo` profiles: finds the words on its input that are most alike, and those that
 * nearly read the same backwards. It is built with -O2 and no frame pointers.
 */
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define NOT_INLINED __attribute__((noinline))

enum {
	MOST_WORDS = 4000,
	WORD_SIZE = 24,
	SHORTEST = 5
};

static char words[MOST_WORDS][WORD_SIZE];
static size_t nr_words;

/* `from` is not empty. */
static NOT_INLINED int edit_distance(const char *from, const char *to)
{
	int costs[WORD_SIZE], j;

	for (j = 0; j < WORD_SIZE; j++)
		costs[j] = j;
	for (; *from; from++) {
		int diagonal = costs[0]++;

		for (j = 1; to[j - 1]; j++) {
			int replaced = diagonal + (*from != to[j - 1]);

			diagonal = costs[j];
			costs[j] = MIN(replaced, MIN(costs[j], costs[j - 1]) + 1);
		}
	}
	return costs[j - 1];
}

static NOT_INLINED size_t count_near(const char *word, size_t nr_candidates)
{
	size_t count = 0;

	for (size_t i = 0; i < nr_candidates; i++)
		count += edit_distance(word, words[i]) == 1;
	return count;
}

static NOT_INLINED size_t find_typos(void)
{
	size_t count = 0;

	for (size_t i = 0; i < nr_words; i++)
		count += count_near(words[i], i);
	return count;
}

static NOT_INLINED size_t find_mirror_images(void)
{
	size_t count = 0;

	for (size_t i = 0; i < nr_words; i++) {
		char reversed[WORD_SIZE] = "";

		for (size_t j = 0, length = strlen(words[i]); j < length; j++)
			reversed[j] = words[i][length - 1 - j];
		count += count_near(reversed, nr_words);
	}
	return count;
}

static NOT_INLINED void add_word(const char *word)
{
	for (size_t i = 0; i < nr_words; i++)
		if (edit_distance(word, words[i]) == 0)
			return;
	snprintf(words[nr_words++], WORD_SIZE, "%s", word);
}

int main(void)
{
	char word[WORD_SIZE];

	while (nr_words < MOST_WORDS && scanf("%*[^a-z]") != EOF && scanf("%23[a-z]", word) == 1)
		if (strlen(word) >= SHORTEST)
			add_word(word);

	size_t nr_typos = find_typos(), nr_mirrored = find_mirror_images();

	printf("%zu words: %zu pairs differ by a letter, and %zu if one is reversed\n", nr_words,
	       nr_typos, nr_mirrored);
	return 0;
}
