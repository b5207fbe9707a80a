*--no-source*
	Show the instructions alone.

*--asm-raw*
	Show each instruction's bytes.

*-M*, *--disassembler-style* *att*|*intel*
	The syntax of x86 instructions, AT&T by default.

*--percent-type* _TYPE_
	What 100% is: the function (*local-period*, the default) or the whole profile
	(*global-period*). *local-hits* and *global-hits* count samples instead of the
	events that they stand for.

*--prefix* _DIR_, *--prefix-strip* _N_
	Where the source is now: take the first _N_ folders off each path in the debug
	info, and put _DIR_ before the rest. With *--prefix ~/app --prefix-strip 2*,
	_/build/1.0/src/main.c_ is read from _~/app/src/main.c_.
