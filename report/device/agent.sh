# shellcheck shell=dash
# The device's half of link.c, which feeds it to sh and then calls these functions, one a line.
# It needs a POSIX shell and cat, chmod, id, ls, mkdir, mv, rm and uname.
#
# A shell reads ahead. So a function that wants more input first prints a byte, and link.c sends
# nothing between the call and that byte.

# Ends the output of a call. The mark is put together only here and differs for each call, so a
# recording cannot contain it, even one that copies this shell's stack.
# shellcheck disable=SC2154
reply() {
    printf '%s:%s:%s\n' "$nonce" "$turn" "$1"
}

trap 'rm -f "${part:-}"' EXIT
trap exit HUP PIPE

size_of() {
    # shellcheck disable=SC2046
    set -- $(ls -dlnL "$1")
    echo "$5"
}

# homes_that TEST...: the folders that could be ours and, as $home, pass the test.
homes_that() {
    for base in "${TMPDIR:-/tmp}" /tmp /data/local/tmp /var/tmp "${HOME:-/tmp}" /run /dev/shm; do
        home=${base%/}/thumbprof-$user
        if [ -e "$base" ] && "$@"; then echo "$home"; fi
    done
}

have() {
    [ -e "$home/$1" ]
}

hold_files() {
    [ ! -L "$home" ] && [ -O "$home" ] || return
    for file in "$home"/work/* "$home"/work/.[!.]*; do
        [ ! -e "$file" ] || return 0
    done
    return 1
}

hold_other_files() {
    [ ! "$home/work" -ef . ] && hold_files
}

# list_homes PROGRAM: the best first. A run must find what an earlier one pushed.
list_homes() {
    user=${USER:-$(id -u)}
    homes_that hold_files
    homes_that have "$1"
    homes_that true
}

# In a shared folder, someone else could have made it and put a program there.
# It lists the other homes that hold files.
enter_home() {
    [ -d "$1" ] || mkdir -m 700 "$1" || return
    if [ -L "$1" ] || [ ! -O "$1" ]; then
        echo "it belongs to another user"
        return 1
    fi
    [ -d "$1/work" ] || mkdir "$1/work" || return
    cd "$1/work" && part=$1/part-$$ && homes_that hold_other_files
}

# They are kept, since a command may have written some.
set_aside() {
    hold_other_files && rm -rf "$home/work.old" && mv "$home/work" "$home/work.old"
}

forget_programs() {
    rm -rf ../program-*
}

# A file arrives in $part, in pieces: through `receive`, or else as text through `append`.

# make_way PATH: the old file goes first, so that the new one has its room. The status tells whether
# `receive` works: some builds of busybox have no -c.
make_way() {
    rm -rf "$1"
    head -c 1 </dev/null
}

# receive SIZE. Bytes that are left unread would be taken for commands.
receive() {
    echo
    { head -c "$1" || kill -KILL $$; } | { cat >>"$part" || ! cat >/dev/null; }
}

# append FORMAT
append() {
    # shellcheck disable=SC2059
    printf "$1" >>"$part"
}

# keep SIZE PATH
keep() {
    true >>"$part" || return
    if [ "$(size_of "$part")" != "$1" ]; then
        echo "only a part was written"
        return 1
    fi
    mkdir -p "${2%/*}" && chmod 755 "$part" && mv -f "$part" "$2"
}

# An earlier run may have left a file of that name.
make_folder() {
    [ -d "$1" ] || { rm -f "$1" && mkdir "$1"; }
}

discard() {
    rm -f "$part"
}

# measure PATH LIMIT: the size of a file that can be fetched.
measure() {
    if [ ! -f "$1" ] || [ ! -r "$1" ]; then
        echo "there is no such file that this user can read"
        return 1
    fi
    size=$(size_of "$1")
    if [ "$size" -gt "$2" ]; then
        echo "it is larger than $2 bytes"
        return 1
    fi
    echo "$size"
}

# find_mapped PATH: a line "INODE PID RANGE" for each mapping of code from a file of that name.
find_mapped() {
    grep -sF -e "$1" /proc/[0-9]*/maps /dev/null | while read -r place rights _ _ inode _; do
        process=${place#/proc/}
        case $rights in *x*) echo "$inode ${process%%/*} ${place#*:}" ;; esac
    done
}

# run INPUT COMMAND...: replies as soon as COMMAND ends, and returns at the line "# done". Until
# then a line "# SIGNAL" is passed on to it, and so is the loss of the link. It stays in the
# foreground, since a shell makes a background job ignore SIGINT.
run() {
    input=$1
    shift
    echo
    {
        {
            sh -c 'echo $$; exec "$@" >&4 3<&- 4>&-' sh "$@" <"$input"
            reply $? >&4
        } | {
            read -r pid
            while read -r _ signal <&3; do
                [ "$signal" != "done" ] || exit 0
                kill "-$signal" "$pid" 2>/dev/null
            done
            kill "$pid" 2>/dev/null
        }
    } 3<&0 4>&1
}
