# shellcheck shell=bash disable=SC2154 # work and out are the caller's
# Fetches Debian's source packages without root. $work is a scratch folder, $out/sources.txt gets the name and version
# of each, and descriptor 3 is for messages.

# apt with lists of its own, for the sources behind this machine's binary packages.
private_apt() {
    "$1" -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts=- \
        -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work" -o APT::Sandbox::User="$(id -un)" "${@:2}"
}

list_sources() {
    local release
    release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    # shellcheck disable=SC2016 # apt fills these in
    apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' |
        grep -E " $release(-updates|-security)? (main|universe)$" | sort -u >"$work/sources.list"
    mkdir -p "$work/lists/partial"
    private_apt apt-get update
}

# Unpacks the newest source of a package that the mirror has: some mirrors list security updates without theirs.
unpack() {
    local name version
    while read -r name version; do
        if private_apt apt-get source "$name=$version" </dev/null; then
            echo "$name $version" >>"$out/sources.txt"
            return
        fi
        echo "The mirror lacks the source of $name $version; trying an older version." >&3
    done < <(private_apt apt-cache showsrc "$1" | awk '/^Package:/ { name = $2 } /^Version:/ { print name, $2 }' | sort -k2Vr)
    return 1
}
