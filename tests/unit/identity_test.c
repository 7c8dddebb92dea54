#include "common/identity.h"

#include "common/buffer.h"
#include "tests/unit/unit.h"

enum { HEADERS_SIZE = 52 + 32, LOAD_ADDRESS = 0x10000 };

/* A little-endian ARM program with one segment, which holds its headers, and no sections. */
static struct buffer program_of(size_t code_size)
{
    const uint32_t size = (uint32_t)(HEADERS_SIZE + code_size);
    const uint32_t words[] = {0x464c457f,
                              0x010101,
                              0,
                              0,
                              ELF_ARM << 16 | ELF_EXECUTABLE,
                              1,
                              LOAD_ADDRESS + HEADERS_SIZE,
                              52,
                              0,
                              0,
                              32 << 16 | 52,
                              1,
                              0,
                              SEGMENT_LOAD,
                              0,
                              LOAD_ADDRESS,
                              LOAD_ADDRESS,
                              size,
                              size,
                              SEGMENT_READ | SEGMENT_EXECUTE,
                              4096};
    struct buffer file = {0};

    for (size_t i = 0; i < HEADERS_SIZE; i++)
        buffer_put_u8(&file, (uint8_t)(words[i / 4] >> 8 * (i % 4)));
    for (size_t i = 0; i < code_size; i++)
        buffer_put_u8(&file, (uint8_t)(i * i >> 3));
    return file;
}

static struct elf elf_of(const struct buffer *file)
{
    struct elf elf;
    assert_true(elf_init(&elf, buffer_span(file)));
    return elf;
}

/* Recordings hold these values. They were worked out from docs/file-format.md. */
UNIT_TEST(the_hashes_never_change)
{
    static const struct {
        size_t code_size;
        const char *identity;
    } known[] = {{21, "636f6465dc3a151e4cea450432d234b000000000"},
                 {3000001, "636f646564469e48bf7448fc1548d70600000000"}};

    for (size_t i = 0; i < COUNT_OF(known); i++) {
        struct buffer file = program_of(known[i].code_size);
        struct elf elf = elf_of(&file);
        struct build_id id = identity_of(&elf);
        char text[BUILD_ID_TEXT_SIZE];
        assert_string_equal(build_id_text(&id, text), known[i].identity);
        assert_string_equal(identity_build_id_text(&id, text), "");
        buffer_deinit(&file);
    }
}

UNIT_TEST(any_change_to_the_code_is_seen)
{
    for (int round = 0; round < 200; round++) {
        uint32_t size = 1 + random_below(70000);
        struct buffer file = program_of(size);
        struct elf elf = elf_of(&file);
        struct build_id id = identity_of(&elf);

        file.data[32] = 0xff; /* e_shoff, which stripping changes. */
        assert_true(identity_fits(&id, &elf));
        file.data[HEADERS_SIZE + random_below(size)] ^= (uint8_t)BIT(random_below(8));
        assert_false(identity_fits(&id, &elf));
        buffer_deinit(&file);
    }
}

UNIT_TEST(no_file_fits_an_identity_that_is_lacking)
{
    struct buffer file = program_of(8);
    struct elf elf = elf_of(&file);

    for (enum identity_kind kind = IDENTITY_UNCHECKED; kind <= IDENTITY_UNKNOWN; kind++) {
        struct build_id id = identity_lacking(kind);
        assert_int_equal(identity_kind(&id), kind);
        assert_false(identity_is_known(&id) || identity_fits(&id, &elf));
    }
    buffer_deinit(&file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_hashes_never_change),
        cmocka_unit_test(any_change_to_the_code_is_seen),
        cmocka_unit_test(no_file_fits_an_identity_that_is_lacking),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
