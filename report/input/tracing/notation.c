#include "report/input/tracing/notation.h"

#include <inttypes.h>

void notation_uuid(struct buffer *out, const uint8_t bytes[UUID_SIZE])
{
    static const size_t group_sizes[] = {4, 2, 2, 2, 6};

    for (size_t i = 0; i < COUNT_OF(group_sizes); bytes += group_sizes[i++]) {
        buffer_put(out, "-", i > 0);
        buffer_put_hex(out, (struct span){bytes, group_sizes[i]}, "");
    }
}

void notation_ipv4(struct buffer *out, const uint8_t bytes[IPV4_SIZE])
{
    buffer_format(out, "%u.%u.%u.%u", bytes[0], bytes[1], bytes[2], bytes[3]);
}

void notation_ipv6(struct buffer *out, const uint8_t bytes[IPV6_SIZE])
{
    enum { GROUPS = IPV6_SIZE / 2 };
    unsigned groups[GROUPS];
    size_t gap_start = GROUPS, gap_size = 1; /* A single zero group is not left out. */

    for (size_t i = 0, zeros = 0; i < GROUPS; i++) {
        groups[i] = (unsigned)bytes[2 * i] << 8 | bytes[2 * i + 1];
        zeros = groups[i] ? 0 : zeros + 1;
        if (zeros > gap_size) {
            gap_start = i + 1 - zeros;
            gap_size = zeros;
        }
    }
    if (gap_start == 0 && gap_size == 5 && groups[5] == 0xffff) {
        buffer_format(out, "::ffff:");
        notation_ipv4(out, bytes + IPV6_SIZE - IPV4_SIZE);
        return;
    }
    for (size_t i = 0; i < GROUPS; i++) {
        if (i == gap_start)
            buffer_format(out, "::");
        else if (i < gap_start || i >= gap_start + gap_size)
            buffer_format(out, "%s%x", i == 0 || i == gap_start + gap_size ? "" : ":", groups[i]);
    }
}

/* As in asm-generic/errno.h. The first also stands for any number that has no name. */
/* clang-format off */
static const char *const errno_names[] = {
    "ERRNO", "EPERM", "ENOENT", "ESRCH", "EINTR", "EIO", "ENXIO", "E2BIG", "ENOEXEC", "EBADF",
    "ECHILD", "EAGAIN", "ENOMEM", "EACCES", "EFAULT", "ENOTBLK", "EBUSY", "EEXIST", "EXDEV",
    "ENODEV", "ENOTDIR", "EISDIR", "EINVAL", "ENFILE", "EMFILE", "ENOTTY", "ETXTBSY", "EFBIG",
    "ENOSPC", "ESPIPE", "EROFS", "EMLINK", "EPIPE", "EDOM", "ERANGE", "EDEADLK", "ENAMETOOLONG",
    "ENOLCK", "ENOSYS", "ENOTEMPTY", "ELOOP", "ERRNO", "ENOMSG", "EIDRM", "ECHRNG", "EL2NSYNC",
    "EL3HLT", "EL3RST", "ELNRNG", "EUNATCH", "ENOCSI", "EL2HLT", "EBADE", "EBADR", "EXFULL",
    "ENOANO", "EBADRQC", "EBADSLT", "ERRNO", "EBFONT", "ENOSTR", "ENODATA", "ETIME", "ENOSR",
    "ENONET", "ENOPKG", "EREMOTE", "ENOLINK", "EADV", "ESRMNT", "ECOMM", "EPROTO", "EMULTIHOP",
    "EDOTDOT", "EBADMSG", "EOVERFLOW", "ENOTUNIQ", "EBADFD", "EREMCHG", "ELIBACC", "ELIBBAD",
    "ELIBSCN", "ELIBMAX", "ELIBEXEC", "EILSEQ", "ERESTART", "ESTRPIPE", "EUSERS", "ENOTSOCK",
    "EDESTADDRREQ", "EMSGSIZE", "EPROTOTYPE", "ENOPROTOOPT", "EPROTONOSUPPORT", "ESOCKTNOSUPPORT",
    "EOPNOTSUPP", "EPFNOSUPPORT", "EAFNOSUPPORT", "EADDRINUSE", "EADDRNOTAVAIL", "ENETDOWN",
    "ENETUNREACH", "ENETRESET", "ECONNABORTED", "ECONNRESET", "ENOBUFS", "EISCONN", "ENOTCONN",
    "ESHUTDOWN", "ETOOMANYREFS", "ETIMEDOUT", "ECONNREFUSED", "EHOSTDOWN", "EHOSTUNREACH",
    "EALREADY", "EINPROGRESS", "ESTALE", "EUCLEAN", "ENOTNAM", "ENAVAIL", "EISNAM", "EREMOTEIO",
    "EDQUOT", "ENOMEDIUM", "EMEDIUMTYPE", "ECANCELED", "ENOKEY", "EKEYEXPIRED", "EKEYREVOKED",
    "EKEYREJECTED", "EOWNERDEAD", "ENOTRECOVERABLE", "ERFKILL", "EHWPOISON",
};
/* clang-format on */

void notation_errno(struct buffer *out, int32_t number)
{
    size_t index = (uint32_t)number < COUNT_OF(errno_names) ? (size_t)number : 0;
    buffer_format(out, "%s(%" PRId32 ")", errno_names[index], number);
}
