# shellcheck shell=bash
# Debian packages of another architecture, unpacked instead of installed. Multiarch would change
# this machine's package database, and refuses whenever one architecture has had an update that
# another has not.

# private_apt STATE_FOLDER ARCHITECTURE apt-get|apt-cache ARGUMENT...
private_apt() {
    mkdir -p "$1"/{lists,archives}/partial
    "$3" -oAPT::Architecture="$2" -oAPT::Architectures="$2" -oAcquire::Retries=3 \
        -oAcquire::Languages=none -oDir::State::Lists="$1/lists" -oDir::Cache="$1" \
        -oDir::Cache::pkgcache=pkgcache.bin -oDir::State::Status=/dev/null -oDebug::NoLocking=1 \
        -oAPT::Sandbox::User=root "${@:4}"
}

# unpack_packages FROM_FOLDER TO_FOLDER
unpack_packages() {
    local package
    mkdir -p "$2"
    for package in "$1"/*.deb; do
        dpkg -x "$package" "$2"
    done
}

own_release() {
    sed -n 's/^VERSION_CODENAME=//p' /etc/os-release
}

# release_apt STATE_FOLDER ARCHITECTURE RELEASE apt-get|apt-cache ARGUMENT...
# As private_apt, for any release of Debian, from the mirror that this machine uses.
release_apt() {
    mkdir -p "$1"
    # shellcheck disable=SC2016
    apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' |
        awk -v own="$(own_release)" -v wanted="$3" \
            '$2 == own && !found++ { print "deb", $1, wanted, "main" }' >"$1/sources.list"
    private_apt "$1" "$2" "$4" -oDir::Etc::SourceList="$1/sources.list" -oDir::Etc::SourceParts=- \
        "${@:5}"
}
