*--heap* *live*|*peak*|*allocated*|*temporary*
	For a recording made with *prof record --heap*: show only this view of the heap.
	An allocation is the Self of the function that called *malloc*, *new*, *mmap* or
	Rust's allocator. *--hide* passes a wrapper's on to its callers.

	*live* is what is held at the end, so leaks lead it. A process that has exited
	counts with what it held then. With *--time*, it is what was held at the end of
	the range, or at a single time, whenever it was allocated; *-s time* tells when.

	*peak* is what was held when the processes together held the most. *--time*,
	*--pid* and *--comms* choose when and whose.

	*allocated* is all that was asked for, freed or not. *temporary* is the part that
	was freed before its thread's next allocation.

*--heap-by* *bytes*|*count*
	What an allocation weighs. The default is its size.
