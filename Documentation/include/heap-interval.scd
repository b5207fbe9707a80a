*--heap-interval* _SIZE_
	The mean number of allocated bytes between two heap samples: 512K by default,
	and *1* for every allocation. The distances are random, and each sample is
	scaled by its chance of being taken, so sums are unbiased. A sum of _N_ samples
	is off by about 1/sqrt(_N_). Unless this is given, a thread that keeps taking over
	20,000 samples a second has them thinned, again without bias.
