/* The usual ways to write values that tracepoints carry. Each function appends to `out`. */
#pragma once

#include "common/buffer.h"

enum { IPV4_SIZE = 4, IPV6_SIZE = 16, UUID_SIZE = 16, MAC_SIZE = 6 };

void notation_uuid(struct buffer *out, const uint8_t bytes[UUID_SIZE]);
void notation_ipv4(struct buffer *out, const uint8_t bytes[IPV4_SIZE]);
/* In the short form of RFC 5952. */
void notation_ipv6(struct buffer *out, const uint8_t bytes[IPV6_SIZE]);
/* "EPERM(1)", by Linux's numbers, whatever this machine's are. */
void notation_errno(struct buffer *out, int32_t number);
