/* Ark bytecode files, bare or in an archive. They are walked whatever their checksum. */
#include "report/input/ark/abc.h"
#include "report/input/unzip.h"
#include "tests/fuzz/fuzz.h"

static void name_method(void *context, const struct abc_method *method)
{
    const struct abc *abc = context;
    struct buffer name = {0};

    require(method->record < abc->bytes.size);
    abc_method_name(abc, method, &name);
    require(strstr(buffer_text(&name), "::") != NULL);
    buffer_deinit(&name);
}

static void fuzz(struct span input)
{
    struct buffer inflated = {0};
    struct abc abc;
    uint32_t bad_offset;

    struct zip_member member;
    if (zip_find_mapped(input, input.size / 2, &member))
        touch_span(zip_packed_bytes(input, &member));
    if ((!zip_recognize(input) ||
         zip_extract(input, "classes.abc", &inflated, &input) == ZIP_FOUND) &&
        abc_init(&abc, input)) {
        abc_is_intact(&abc);
        abc_visit_methods(&abc, name_method, &abc, &bad_offset);
    }
    buffer_deinit(&inflated);
}
