#include "report/input/perf/describe.h"

static const char *const sample_bits[] = {
    "IP",
    "TID",
    "TIME",
    "ADDR",
    "READ",
    "CALLCHAIN",
    "ID",
    "CPU",
    "PERIOD",
    "STREAM_ID",
    "RAW",
    "BRANCH_STACK",
    "REGS_USER",
    "STACK_USER",
    "WEIGHT",
    "DATA_SRC",
    "IDENTIFIER",
    "TRANSACTION",
    "REGS_INTR",
    "PHYS_ADDR",
    "AUX",
    "CGROUP",
    "DATA_PAGE_SIZE",
    "CODE_PAGE_SIZE",
    "WEIGHT_STRUCT",
};
static const char *const read_bits[] = {"TIME_ENABLED", "TIME_RUNNING", "ID", "GROUP", "LOST"};
static const char *const flag_bits[] = {
    "disabled",
    "inherit",
    "pinned",
    "exclusive",
    "exclude_user",
    "exclude_kernel",
    "exclude_hv",
    "exclude_idle",
    "mmap",
    "comm",
    "freq",
    "inherit_stat",
    "enable_on_exec",
    "task",
    "watermark",
    "",
    "",
    "mmap_data",
    "sample_id_all",
    "exclude_host",
    "exclude_guest",
    "exclude_callchain_kernel",
    "exclude_callchain_user",
    "mmap2",
    "comm_exec",
    "use_clockid",
    "context_switch",
    "write_backward",
    "namespaces",
    "ksymbol",
    "bpf_event",
    "aux_output",
    "cgroup",
    "text_poke",
    "build_id",
    "inherit_thread",
    "remove_on_exec",
    "sigtrap",
    "defer_callchain",
    "defer_output",
};

static void describe_bits(const struct field_writer *out, const char *name, uint64_t bits,
                          const char *const *names, size_t name_count)
{
    struct buffer text = {0};

    for (; bits; bits &= bits - 1) {
        unsigned bit = lowest_bit(bits);
        if (text.size)
            buffer_put_u8(&text, '|');
        if (bit < name_count)
            buffer_format(&text, "%s", names[bit]);
        else
            buffer_format(&text, "bit%u", bit);
    }
    if (text.size)
        field_text(out, name, buffer_text(&text));
    buffer_deinit(&text);
}

struct word_field {
    const char *name;
    uint64_t present, value;
    void (*write)(const struct field_writer *out, const char *name, uint64_t value);
};

static void describe_present(const struct word_field *fields, size_t count,
                             const struct field_writer *out)
{
    for (size_t i = 0; i < count; i++)
        if (fields[i].present)
            fields[i].write(out, fields[i].name, fields[i].value);
}

void describe_attr(const struct attr *attr, const struct field_writer *out)
{
    uint64_t precise = (attr->flags & ATTR_PRECISE_MASK) >> ATTR_PRECISE_SHIFT;
    const struct word_field fields[] = {
        {"pmu", true, attr->type, field_unsigned},
        {"config", true, attr->config, field_hex},
        {"config1", attr->config1, attr->config1, field_hex},
        {"config2", attr->config2, attr->config2, field_hex},
        {attr->flags & ATTR_FREQ ? "frequency" : "period", true, attr->period, field_unsigned},
        {"precise_ip", precise, precise, field_unsigned},
        {"clock_id", attr->flags & ATTR_USE_CLOCK_ID, (uint32_t)attr->clock_id, field_unsigned},
        {"branch_type", attr->branch_sample_type, attr->branch_sample_type, field_hex},
        {"user_registers", attr->user_registers, attr->user_registers, field_hex},
        {"user_stack_size", attr->user_stack_size, attr->user_stack_size, field_unsigned},
        {"interrupt_registers", attr->interrupt_registers, attr->interrupt_registers, field_hex},
    };

    describe_present(fields, COUNT_OF(fields), out);
    describe_bits(out, "sample_type", attr->sample_type, sample_bits, COUNT_OF(sample_bits));
    describe_bits(out, "read_format", attr->read_format, read_bits, COUNT_OF(read_bits));
    describe_bits(out, "flags", attr->flags & ~ATTR_PRECISE_MASK, flag_bits, COUNT_OF(flag_bits));
}

static void describe_words(const struct field_writer *out, const char *name, struct words words,
                           void (*write)(const struct field_writer *, const char *, uint64_t))
{
    if (words.count == 0)
        return;
    field_begin_array(out, name);
    for (size_t i = 0; i < words.count; i++)
        write(out, NULL, words_at(words, i));
    field_end(out);
}

static void describe_branches(struct words branches, const struct field_writer *out)
{
    field_begin_array(out, "branches");
    for (size_t i = 0; i + 2 < branches.count; i += 3) {
        field_begin_struct(out, NULL);
        field_hex(out, "from", words_at(branches, i));
        field_hex(out, "to", words_at(branches, i + 1));
        field_hex(out, "flags", words_at(branches, i + 2));
        field_end(out);
    }
    field_end(out);
}

static void write_signed(const struct field_writer *out, const char *name, uint64_t value)
{
    field_signed(out, name, (int32_t)value);
}

void describe_sample(const struct recorded_event *event, const struct sample *sample,
                     const struct field_writer *out)
{
    uint64_t type = event->attr.sample_type;
    const struct word_field fields[] = {
        {"time", type & SAMPLE_TIME, sample->time, field_unsigned},
        {"cpu", type & SAMPLE_CPU, (uint32_t)sample->cpu, write_signed},
        {"pid", type & SAMPLE_TID, (uint32_t)sample->pid, write_signed},
        {"tid", type & SAMPLE_TID, (uint32_t)sample->tid, write_signed},
        {"id", type & (SAMPLE_ID | SAMPLE_IDENTIFIER), sample->id, field_unsigned},
        {"stream_id", type & SAMPLE_STREAM_ID, sample->stream_id, field_unsigned},
        {"ip", type & SAMPLE_IP, sample->ip, field_hex},
        {"period", type & SAMPLE_PERIOD, sample->period, field_unsigned},
        {"address", type & SAMPLE_ADDR, sample->address, field_hex},
        {"weight", type & SAMPLE_WEIGHT, sample->weight, field_unsigned},
        {"weights", type & SAMPLE_WEIGHT_STRUCT, sample->weight, field_hex},
        {"data_source", type & SAMPLE_DATA_SRC, sample->data_source, field_hex},
        {"transaction", type & SAMPLE_TRANSACTION, sample->transaction, field_hex},
        {"physical_address", type & SAMPLE_PHYS_ADDR, sample->physical_address, field_hex},
        {"cgroup", type & SAMPLE_CGROUP, sample->cgroup, field_unsigned},
        {"data_page_size", type & SAMPLE_DATA_PAGE_SIZE, sample->data_page_size, field_unsigned},
        {"code_page_size", type & SAMPLE_CODE_PAGE_SIZE, sample->code_page_size, field_unsigned},
        {"branch_hw_index", sample->branch_hw_index, sample->branch_hw_index, field_unsigned},
        {"user_stack_size", type & SAMPLE_STACK_USER, sample->user_stack.size, field_unsigned},
        {"aux_size", type & SAMPLE_AUX, sample->aux.size, field_unsigned},
    };

    describe_present(fields, COUNT_OF(fields), out);
    describe_words(out, "read", sample->read, field_unsigned);
    describe_words(out, "chain", sample->chain, field_hex);
    if (sample->branches.count)
        describe_branches(sample->branches, out);
    describe_words(out, "branch_counters", sample->branch_counters, field_hex);
    describe_words(out, "user_registers", sample->user_registers.values, field_hex);
    describe_words(out, "interrupt_registers", sample->interrupt_registers.values, field_hex);

    if (sample->raw.size && event->tracepoint) {
        field_begin_struct(out, "fields");
        tracepoint_decode(event->tracepoint, sample->raw, out->visit, out->context);
        field_end(out);
    } else if (sample->raw.size) {
        field_hex_bytes(out, "raw", sample->raw, "");
    }
}
