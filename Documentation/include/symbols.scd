*--symfs* _DIR_
	Look for binaries under _DIR_, by their recorded paths or by their file
	names alone. A file with another build id is never used.

*--kallsyms* _FILE_
	Take the kernel's symbols from a copy of _/proc/kallsyms_. It may be from
	another boot of the same kernel.

*-k*, *--vmlinux* _FILE_
	Take them from a kernel image.

*--no-demangle*
	Show the names of C++, Rust, D, Ada, OCaml and gcj's Java as the linker has
	them. Inlined functions whose names come from the recording, not from debug
	info, stay demangled.
	This also keeps what is otherwise left out: a version such as @@GLIBC_2.34,
	glibc's prefix \_\_GI\_ and Go's suffix .abi0.

*-v*, *--verbose*
	List each file that is tried for names and debug info.
