#include "report/symbols/tools/demangler.h"

#include "common/diag.h"
#include "common/text.h"
#include "report/symbols/tools/spelling.h"
#include "report/symbols/tools/tool_batch.h"

/* The prefixes are those of C++ and Rust. */
static bool looks_mangled(const char *name)
{
    return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

const char *demangler_add(struct demangler *demangler, const char *name)
{
    /* A line break would put every later answer beside the wrong name. */
    if (!looks_mangled(name) || strpbrk(name, "\r\n"))
        return NULL;
    return blob_set_keep(&demangler->mangled, name);
}

static void take_answers(void *context, void *subject, const struct host_tool *result)
{
    (void)subject;
    struct demangler *demangler = context;
    size_t known = demangler->plain.count;

    struct span text = buffer_span(&result->output);
    struct buffer storage = {0};
    for (struct span line; text_take_line(&text, &line);) {
        line = spelling_of(line, &storage);
        uint32_t id = blob_set_intern(&demangler->results, line.data, line.size);
        vec_push(&demangler->plain, blob_set_text(&demangler->results, id));
    }
    buffer_deinit(&storage);
    if (!tool_succeeded(result) || demangler->plain.count != demangler->mangled.blobs.count)
        demangler->plain.count = known;
}

void demangler_run(struct demangler *demangler, struct toolbox *toolbox, uint16_t machine)
{
    size_t count = demangler->mangled.blobs.count;
    if (demangler->plain.count == count)
        return;

    const struct tool *tool = toolbox_find(toolbox, TOOL_DEMANGLER, machine);
    if (tool) {
        struct tool_batch batch = {0};
        tool_batch_add(&batch, tool, NULL);
        /* Unlike objdump, GNU's c++filt would spell out std::string and its like. */
        if (strstr(tool->words.items[0], "c++filt"))
            tool_batch_argument(&batch, "-i");
        for (size_t i = demangler->plain.count; i < count; i++)
            buffer_format(tool_batch_input(&batch), "%s\n",
                          blob_set_text(&demangler->mangled, (uint32_t)i));
        tool_batch_run(&batch, "demangling names", take_answers, demangler);
    }

    if (demangler->plain.count < count && !demangler->warned) {
        warn("C++ names stay mangled, as no c++filt could be run; install binutils or llvm");
        demangler->warned = true;
    }
    for (size_t i = demangler->plain.count; i < count; i++)
        vec_push(&demangler->plain, blob_set_text(&demangler->mangled, (uint32_t)i));
}

const char *demangler_result(const struct demangler *demangler, const char *name)
{
    uint32_t id = blob_set_find(&demangler->mangled, name, strlen(name));
    return id < demangler->plain.count ? demangler->plain.items[id] : name;
}

void demangler_deinit(struct demangler *demangler)
{
    blob_set_deinit(&demangler->mangled);
    blob_set_deinit(&demangler->results);
    vec_deinit(&demangler->plain);
}
