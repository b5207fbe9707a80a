# What the tests on emulated machines share. guest.sh is the part that runs inside.

guest_folder=$(dirname "$(realpath "${BASH_SOURCE[0]}")")

# start_apt FOLDER ARCHITECTURE [SUITE...]: gives apt a state of its own, so that it needs no root and
# installs nothing. Without SUITE it uses this system's sources.
start_apt() {
	local suite
	apt_state=$1
	apt_options=(-qq -o "APT::Architecture=$2" -o "APT::Architectures::=$2" -o "APT::Sandbox::User=$(id -un)"
		-o "Dir::State=$apt_state" -o "Dir::State::status=$apt_state/status" -o "Dir::Cache=$apt_state")
	rm -rf "$apt_state"
	mkdir -p "$apt_state"/{lists,archives}/partial
	touch "$apt_state/status"
	if [[ ${3-} ]]; then
		for suite in "${@:3}"; do
			echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] ${DEBIAN_MIRROR:-http://deb.debian.org/debian} $suite main"
		done >"$apt_state/sources.list"
		apt_options+=(-o "Dir::Etc::SourceList=$apt_state/sources.list" -o Dir::Etc::SourceParts=/dev/null)
	fi
	apt-get "${apt_options[@]}" update
}

# unpack_packages ROOT PACKAGE...: with what they depend on.
unpack_packages() {
	local package
	apt-get "${apt_options[@]}" install -y --download-only --no-install-recommends "${@:2}"
	for package in "$apt_state"/archives/*.deb; do
		dpkg-deb --fsys-tarfile "$package" | tar -x -C "$1" --keep-directory-symlink --exclude=./usr/share/{doc,locale,man}
	done
}

# The package of the kernel that a package such as linux-image-cloud-arm64 stands for.
latest_kernel() {
	local next
	next=$(apt-cache "${apt_options[@]}" depends "$1" | awk '/Depends: linux-(image|binary)/ { print $2 }')
	if [[ $next ]]; then latest_kernel "$next"; else echo "$1"; fi
}

# unpack_kernel ROOT PACKAGE [MODULE...]: makes ROOT/kernel, and ends the use of apt. A kernel's
# dependencies are for booting from a disk, and are left out.
unpack_kernel() {
	(cd "$apt_state" && apt-get "${apt_options[@]}" download "$2")
	dpkg-deb --fsys-tarfile "$apt_state"/linux-*.deb |
		tar -x -C "$1" --transform 's|.*/vmlinuz.*|kernel|' --wildcards '*/vmlinuz*' "${@:3}"
	rm -rf "$apt_state"
	touch "$1/kernel"
}

# start_guest INIT BUSYBOX: begins the machine's files in ./guest, and empties ./results.
start_guest() {
	rm -rf guest results
	mkdir -p guest/{bin,dev,etc,lib,proc,results,sys,tmp} results
	cp "$1" "$guest_folder/guest.sh" guest
	cp "$2" guest/bin
}

pack_guest() {
	chmod -R a+rX guest
	(cd guest && find . | cpio --quiet -o -H newc -R 0:0) >initramfs
}

# boot_guest SECONDS QEMU...: adds what the machine made to ./results.
boot_guest() {
	timeout "$@" -nic none -display none -no-reboot -serial file:console -initrd initramfs </dev/null || true

	# The console is the only way out that needs no kernel module.
	tr -d '\r' <console | sed -n 's/^results: //p' | base64 -d | tar -xzm --no-same-owner -C results && return
	echo "The emulated machine gave no results. Its console:" >&2
	tail -n 40 console >&2
	return 1
}
