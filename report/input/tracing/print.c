/* The kernel's printf(), as Documentation/core-api/printk-formats.rst has it. */
#include <ctype.h>
#include <inttypes.h>

#include "common/text.h"
#include "report/input/tracing/evaluate.h"
#include "report/input/tracing/event_header.h"
#include "report/input/tracing/notation.h"

/* An event whose conversions make more bytes than this is not printed by its format. */
enum { PRINTED_MAX = 1 << 16 };

enum { HEX_DUMP_MAX = 64, FAMILY_IPV4 = 2, FAMILY_IPV6 = 10 };

struct formatter {
    struct evaluation evaluation;
    const char *format;
    const struct expression *argument;
    struct buffer *out;
    size_t dropped; /* Bytes that a precision has cut off. */
};

struct conversion {
    bool left, zeros, alternate, plus, space;
    int width, precision; /* The precision is negative if there is none. */
    uint8_t size;
};

static const struct expression *take_argument(struct formatter *printer)
{
    static const struct expression absent = {OP_STRING, .string = ""};
    const struct expression *argument = printer->argument;

    printer->evaluation.failed |= !argument;
    printer->argument = argument ? argument->next : NULL;
    return argument ? argument : &absent;
}

static uint64_t take_number(struct formatter *printer)
{
    return evaluate_number(&printer->evaluation, take_argument(printer));
}

static bool accept(struct formatter *printer, const char *symbol)
{
    bool found = starts_with(printer->format, symbol);
    printer->format += found ? strlen(symbol) : 0;
    return found;
}

static int read_count(struct formatter *printer)
{
    uint64_t count = 0;

    if (accept(printer, "*"))
        count = take_number(printer);
    else
        for (; isdigit((uint8_t)*printer->format) && count <= INT32_MAX; printer->format++)
            count = 10 * count + (uint64_t)(*printer->format - '0');
    printer->evaluation.failed |= count > PRINTED_MAX;
    return printer->evaluation.failed ? 0 : (int)count;
}

static struct conversion read_conversion(struct formatter *printer)
{
    const char *flags = printer->format;
    size_t flag_count = strspn(flags, "-0#+ ");
    struct conversion conversion = {
        .left = memchr(flags, '-', flag_count),
        .zeros = memchr(flags, '0', flag_count),
        .alternate = memchr(flags, '#', flag_count),
        .plus = memchr(flags, '+', flag_count),
        .space = memchr(flags, ' ', flag_count),
        .size = 4,
    };

    printer->format += flag_count;
    conversion.width = read_count(printer);
    conversion.precision = accept(printer, ".") ? read_count(printer) : -1;
    if (accept(printer, "ll") || accept(printer, "L"))
        conversion.size = 8;
    else if (accept(printer, "l") || accept(printer, "z") || accept(printer, "Z") ||
             accept(printer, "t"))
        conversion.size = printer->evaluation.tracepoint->kernel->long_size;
    else if (accept(printer, "h"))
        conversion.size = accept(printer, "h") ? 1 : 2;
    return conversion;
}

static void print_integer(struct formatter *printer, const struct conversion *conversion,
                          char letter)
{
    bool is_signed = letter == 'd' || letter == 'i';
    uint64_t value = integer_fit(take_number(printer), conversion->size, is_signed);
    struct buffer *out = printer->out;
    size_t start = out->size;

    if (is_signed && value > INT64_MAX) {
        buffer_put_u8(out, '-');
        value = 0 - value;
    } else if (is_signed && (conversion->plus || conversion->space)) {
        buffer_put_u8(out, conversion->plus ? '+' : ' ');
    } else if (conversion->alternate && value && strchr("oxX", letter)) {
        buffer_format(out, "0%.*s", letter != 'o', &letter);
    }

    int digits = MAX(conversion->precision, 1);
    if (conversion->zeros && !conversion->left && conversion->precision < 0)
        digits = MAX(conversion->width - (int)(out->size - start), 1);
    if (letter == 'x')
        buffer_format(out, "%.*" PRIx64, digits, value);
    else if (letter == 'X')
        buffer_format(out, "%.*" PRIX64, digits, value);
    else if (letter == 'o')
        buffer_format(out, "%.*" PRIo64, digits, value);
    else
        buffer_format(out, "%.*" PRIu64, digits, value);
}

/* The first `size` bytes of the next argument, or zeros if it has too few. */
static struct span take_bytes(struct formatter *printer, size_t size)
{
    static const uint8_t zeros[HEX_DUMP_MAX];
    struct span bytes = evaluate_bytes(&printer->evaluation, take_argument(printer));

    printer->evaluation.failed |= bytes.size < size;
    return (struct span){bytes.size < size ? zeros : bytes.data, size};
}

/* Its width is the number of bytes. */
static void print_hex_dump(struct formatter *printer, struct conversion *conversion)
{
    const char *separator = " ";

    if (accept(printer, "C"))
        separator = ":";
    else if (accept(printer, "D"))
        separator = "-";
    else if (accept(printer, "N"))
        separator = "";
    buffer_put_hex(printer->out, take_bytes(printer, MIN((size_t)conversion->width, HEX_DUMP_MAX)),
                   separator);
    conversion->width = 0;
}

/* A struct sockaddr_in or sockaddr_in6. */
static void print_socket_address(struct formatter *printer)
{
    struct buffer *out = printer->out;
    struct cursor bytes = cursor_over(evaluate_bytes(&printer->evaluation, take_argument(printer)),
                                      printer->evaluation.tracepoint->kernel->swap);
    uint16_t family = cursor_u16(&bytes);
    bytes.swap = !machine_is_big_endian();
    uint16_t port = cursor_u16(&bytes);
    struct span ipv4 = cursor_take(&bytes, IPV4_SIZE), ipv6 = cursor_take(&bytes, IPV6_SIZE);

    if (family == FAMILY_IPV4 && ipv4.data) {
        notation_ipv4(out, ipv4.data);
    } else if (family == FAMILY_IPV6 && ipv6.data) {
        buffer_put_u8(out, '[');
        notation_ipv6(out, ipv6.data);
        buffer_put_u8(out, ']');
    } else {
        printer->evaluation.failed = true;
    }
    buffer_format(out, ":%u", port);
}

static void print_pointer(struct formatter *printer, struct conversion *conversion)
{
    struct buffer *out = printer->out;

    if (accept(printer, "h")) {
        print_hex_dump(printer, conversion);
    } else if (accept(printer, "ISpc")) {
        print_socket_address(printer);
    } else if (accept(printer, "M")) {
        buffer_put_hex(out, take_bytes(printer, MAC_SIZE), ":");
    } else if (accept(printer, "m")) {
        buffer_put_hex(out, take_bytes(printer, MAC_SIZE), "");
    } else if (accept(printer, "I4")) {
        notation_ipv4(out, take_bytes(printer, IPV4_SIZE).data);
    } else if (accept(printer, "I6c") || accept(printer, "I6")) {
        notation_ipv6(out, take_bytes(printer, IPV6_SIZE).data);
    } else if (accept(printer, "Ub") || accept(printer, "U")) {
        notation_uuid(out, take_bytes(printer, UUID_SIZE).data);
    } else {
        /* Those that ask for a symbol's name get its address. */
        if (*printer->format && strchr("SsFfBKx", *printer->format))
            printer->format++;
        uint8_t size = printer->evaluation.tracepoint->kernel->long_size;
        buffer_format(out, "0x%" PRIx64, integer_fit(take_number(printer), size, false));
    }
    printer->evaluation.failed |= isalnum((uint8_t)*printer->format) != 0;
}

static void pad(struct buffer *out, size_t start, const struct conversion *conversion)
{
    size_t size = out->size - start, width = (size_t)conversion->width;
    if (size >= width)
        return;

    uint8_t *text = buffer_extend(out, width - size) - size;
    if (!conversion->left)
        memmove(text + width - size, text, size);
    memset(conversion->left ? text + size : text, ' ', width - size);
}

static void print_conversion(struct formatter *printer)
{
    struct conversion conversion = read_conversion(printer);
    struct buffer *out = printer->out;
    size_t start = out->size;
    char letter = *printer->format;

    printer->format += letter != 0;
    if (letter == 's') {
        evaluate_text(&printer->evaluation, take_argument(printer), out);
        if (conversion.precision >= 0 && out->size > start + (size_t)conversion.precision) {
            printer->dropped += out->size - start - (size_t)conversion.precision;
            out->size = start + (size_t)conversion.precision;
        }
    } else if (letter == 'c') {
        buffer_put_u8(out, (uint8_t)take_number(printer));
    } else if (letter == 'p') {
        print_pointer(printer, &conversion);
    } else if (letter && strchr("diuoxX", letter)) {
        print_integer(printer, &conversion, letter);
    } else {
        printer->evaluation.failed = true;
    }
    pad(out, start, &conversion);
}

bool tracepoint_print(const struct tracepoint *tracepoint, struct span raw, struct buffer *out)
{
    const struct expression *list = tracepoint->print_format;
    if (!list || list->operation != OP_STRING || event_header_is_used_by(tracepoint))
        return false;

    struct formatter printer = {{tracepoint, raw, false}, list->string, list->next, out, 0};
    size_t start = out->size;
    while (*printer.format && !printer.evaluation.failed) {
        if (accept(&printer, "%%"))
            buffer_put_u8(out, '%');
        else if (accept(&printer, "%"))
            print_conversion(&printer);
        else
            buffer_put(out, printer.format++, 1);
        printer.evaluation.failed |= out->size - start + printer.dropped > PRINTED_MAX;
    }
    if (printer.evaluation.failed)
        out->size = start;
    while (out->size > start && out->data[out->size - 1] == '\n')
        out->size--;
    return !printer.evaluation.failed;
}
