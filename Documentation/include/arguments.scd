*--keep-arguments*
	Include the recorded command's arguments. They may hold secrets, so by default
	there is only the program's name and, for an interpreter, its script's.
