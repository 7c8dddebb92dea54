#include "report/input/spe/packets.h"

enum {
    HEADER_PADDING = 0x00,
    HEADER_END = 0x01,
    HEADER_TIMESTAMP = 0x71,
    HEADER_EXTENDED = 0x20, /* Its low two bits extend the index in the header that follows. */
};

enum { ADDRESS_INSTRUCTION = 0, ADDRESS_DATA_VIRTUAL = 2, ADDRESS_DATA_PHYSICAL = 3 };
enum { COUNTER_TOTAL_LATENCY = 0 };
enum { CLASS_MEMORY = 1, CLASS_BRANCH = 2 };

/* The top byte of an address holds a tag or flags. Bit 55 tells which half of memory it is in. */
#define ADDRESS_BITS (BIT(56) - 1)

static void take_address(struct spe_operation *operation, unsigned index, uint64_t payload)
{
    uint64_t address = payload & BIT(55) ? payload | ~ADDRESS_BITS : payload & ADDRESS_BITS;

    if (index == ADDRESS_INSTRUCTION) {
        operation->pc = address;
        operation->has_pc = true;
        operation->in_kernel = (payload >> 61 & 3) != 0; /* The exception level. */
    } else if (index == ADDRESS_DATA_VIRTUAL) {
        operation->data_address = address;
    } else if (index == ADDRESS_DATA_PHYSICAL) {
        operation->physical_address = payload & ADDRESS_BITS;
    }
}

static void take_counter(struct spe_operation *operation, unsigned index, uint64_t payload)
{
    if (index == COUNTER_TOTAL_LATENCY)
        operation->latency = (uint16_t)payload;
}

static void take_operation_type(struct spe_operation *operation, unsigned index, uint64_t payload)
{
    if (index == CLASS_MEMORY)
        operation->traits |= payload & 1 ? SPE_STORE : SPE_LOAD;
    else if (index == CLASS_BRANCH)
        operation->traits |= SPE_BRANCH;
}

/* Returns false for a header that the architecture does not define. */
static bool take_packet(struct spe_operation *operation, uint8_t header, unsigned extension,
                        uint64_t payload)
{
    unsigned index = extension << 3 | (header & 7U);

    if ((header & 0xf8) == 0xb0)
        take_address(operation, index, payload);
    else if ((header & 0xf8) == 0x98)
        take_counter(operation, index, payload);
    else if ((header & 0xfc) == 0x48)
        take_operation_type(operation, header & 3U, payload);
    else if ((header & 0xfc) == 0x64)
        operation->context = (int32_t)payload;
    else if ((header & 0xcf) == 0x42)
        operation->traits |= (uint32_t)payload & SPE_EVENT_BITS;
    else if (header == HEADER_TIMESTAMP)
        operation->timestamp = payload;
    else
        return (header & 0xcf) == 0x43; /* Data Source, whose meaning differs by CPU. */
    return true;
}

struct cursor spe_trace_cursor(struct span trace)
{
    return cursor_over(trace, machine_is_big_endian()); /* Packets are always little-endian. */
}

enum spe_outcome spe_read_record(struct cursor *trace, struct spe_operation *operation)
{
    *operation = (struct spe_operation){.context = -1};

    while (cursor_left(trace)) {
        uint8_t header = cursor_u8(trace);
        struct cursor rest = *trace;
        unsigned extension = 0;

        if ((header & 0xfc) == HEADER_EXTENDED) {
            extension = header & 3U;
            header = cursor_u8(&rest);
        }
        bool has_payload = header != HEADER_PADDING && header != HEADER_END;
        uint64_t payload = has_payload ? cursor_uint(&rest, (size_t)1 << (header >> 4 & 3)) : 0;
        if (has_payload && !take_packet(operation, header, extension, payload))
            return SPE_BAD_PACKET;
        *trace = rest;
        if (!trace->overrun && (header == HEADER_END || header == HEADER_TIMESTAMP))
            return SPE_RECORD;
    }
    return SPE_TRACE_END;
}
