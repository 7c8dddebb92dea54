#include "tests/unit/unit.h"

#include "report/names/pattern.h"
#include "report/names/pieces.h"
#include "report/names/short_names.h"

#define DOTS NAME_ELLIPSIS

/* Each name, its short form, and the last part of that. NULL stands for the one before. */
static const char *const forms[][3] = {
    {"nlohmann::json_abi_v3_11_2::basic_json<std::map, bool>::dump[abi:cxx11](int) const",
     "nlohmann::basic_json::dump", "dump"},
    {"std::enable_if<(sizeof (T))<(8ul), void>::type std::__1::sort<int*>(int*, int*)", "std::sort",
     "sort"},
    {"decltype ({parm#1}->size()) (anonymous namespace)::count<box<3> >(box<3> const&)", "count"},
    {"v8::internal::Heap::Scavenge() [clone .cold]", "v8::internal::Heap::Scavenge", "Scavenge"},
    {"std::ostream& std::operator<< <std::char_traits<char> >(std::ostream&, char)",
     "std::operator<<", "operator<<"},
    {"bool a::operator<<int>(int, int)", "a::operator<", "operator<"},
    {"a::b::operator std::vector<int>() const", "a::b::operator std::vector",
     "operator std::vector"},
    {"operator new[](unsigned long)", "operator new[]"},
    {"call<&(a::operator>(int))>::~call()", "call::~call", "~call"},
    {"app::run(int) const::{lambda(auto:1&)#2}::operator()<int>(int&) const",
     "app::run::{lambda#2}", "run::{lambda#2}"},
    {"run()::'lambda0'(int)::operator()(int) const", "run::'lambda0'"},
    {"main::$_1::operator()() const", "main::$_1"},
    {"non-virtual thunk to a::f(int)", "non-virtual thunk to a::f", "f"},
    {"a::f(int)@plt", "a::f@plt", "f@plt"},
    {"<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop::h0123456789abcdef",
     "alloc::vec::Vec::drop", "drop"},
    {"core::fmt::num::<impl core::fmt::Debug for u8>::fmt", "u8::fmt", "fmt"},
    {"core::slice::<impl [T]>::sort::{{closure}}", "[T]::sort::{{closure}}", "sort::{{closure}}"},
    {"core[1f2e]::ptr::drop_in_place::<fn(u8) -> u8>", "core::ptr::drop_in_place", "drop_in_place"},
    {"github.com/a/list.(*List[go.shape.int]).Push.func1", "list.(*List).Push.func1", "Push.func1"},
    {"math/rand/v2.Int", "rand/v2.Int", "Int"},
    {"parse.isra.0"},
    {"libz.so.1+0x1234"},
    {"[cut: stack copy too short]"},
    {"/src/app/main.c:12"},
    {"JS:*render /app/index.js:3:10"},
    {"void java.lang.Thread.run(int)"},
    {"broken<int(char"},
    {""},
};

static enum name_fit fit(const char *typed, const char *name)
{
    struct name_pattern pattern;

    name_pattern_init(&pattern, (struct span){(const uint8_t *)typed, strlen(typed)});
    enum name_fit result = name_pattern_fit(&pattern, name);
    name_pattern_deinit(&pattern);
    return result;
}

UNIT_TEST(each_kind_of_name_has_its_short_form)
{
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        const char *expected = forms[i][1] ? forms[i][1] : forms[i][0];
        struct buffer text = {0};
        short_name_put(&text, forms[i][0]);
        const char *part = buffer_text(&text);
        assert_string_equal(part, expected);
        while (name_skip_scope(part))
            part = name_skip_scope(part);
        assert_string_equal(part, forms[i][2] ? forms[i][2] : expected);
        buffer_deinit(&text);
    }
}

UNIT_TEST(look_alikes_keep_what_tells_them_apart)
{
    static const char *const cases[][2] = {
        {"a::parse(int)", "a::parse(int)"},
        {"a::parse(char const*)", "a::parse(char const*)"},
        {"a::get()", "a::get"},
        {"a::get()", "a::get"},
        {"a::get() const", "a::get() const"},
        {"table<std::string, app::Apple, std::less<void> >::add(int)",
         "table<" DOTS "Apple" DOTS ">::add"},
        {"table<std::string, app::Pear, std::less<void> >::add(int)",
         "table<" DOTS "Pear" DOTS ">::add"},
        {"<app::Id as core::fmt::Debug>::fmt", "<app::Id as Debug>::fmt"},
        {"<app::Id as core::fmt::Display>::fmt", "<app::Id as Display>::fmt"},
        {"void sort<int*, less<a::run(int) const::{lambda(int)#1}> >(int*)",
         "sort<" DOTS "run::{lambda#1}" DOTS ">"},
        {"void sort<int*, less<a::run(int) const::{lambda(int)#2}> >(int*)",
         "sort<" DOTS "run::{lambda#2}" DOTS ">"},
        {"math/rand.Read", "math/rand.Read"},
        {"crypto/rand.Read", "crypto/rand.Read"},
    };
    const char *names[COUNT_OF(cases)];
    struct arena storage = {0};

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        names[i] = cases[i][0];
    short_names_replace(names, COUNT_OF(names), &storage);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(names[i], cases[i][1]);
        assert_in_range(fit(names[i], cases[i][0]), FIT_SHORT, FIT_EXACT);
    }
    arena_deinit(&storage);
}

/* Real names with stretches swapped, so that most are nearly well formed. */
UNIT_TEST(names_that_differ_never_look_alike)
{
    enum { COUNT = 20000 };
    static const char *full[COUNT], *shown[COUNT];
    struct blob_set fulls = {0}, looks = {0};
    struct arena storage = {0};

    for (size_t i = 0; i < COUNT; i++) {
        const char *a = forms[random_below(COUNT_OF(forms))][0];
        const char *b = forms[random_below(COUNT_OF(forms))][0];
        uint32_t cut = random_below((uint32_t)strlen(a) + 1);
        struct buffer name = {0};
        buffer_format(&name, "%.*s%.*s%s", (int)cut, a, (int)random_below(4),
                      b + random_below((uint32_t)strlen(b) + 1),
                      a + cut + random_below((uint32_t)strlen(a) - cut + 1) / 8);
        full[i] = shown[i] = blob_set_keep(&fulls, buffer_text(&name));
        fit(buffer_text(&name), a);
        buffer_deinit(&name);
    }
    short_names_replace(shown, COUNT, &storage);
    for (size_t i = 0; i < COUNT; i++)
        assert_int_equal(blob_set_intern_text(&looks, shown[i]),
                         blob_set_intern_text(&fulls, full[i]));
    blob_set_deinit(&fulls);
    blob_set_deinit(&looks);
    arena_deinit(&storage);
}

UNIT_TEST(what_is_shown_can_be_typed)
{
    const char *name =
        "void app::table<int, app::Apple>::add<char>(int, int) const [clone .isra.0]";
    static const struct {
        const char *typed;
        enum name_fit fit;
    } cases[] = {
        {"void app::table<int, app::Apple>::add<char>", FIT_EXACT},
        {"add", FIT_SHORT},
        {"app::table::add", FIT_SHORT},
        {"table<" DOTS ">::add", FIT_SHORT},
        {"table<...Apple>::add(int, int)", FIT_SHORT},
        {"*Apple*", FIT_WILDCARD},
        {"a[a-d]?", FIT_WILDCARD},
        {"table::*", FIT_WILDCARD},
        {"table<...Pear>::add", FIT_NONE},
        {"add(int)", FIT_NONE},
        {"a[!d]d", FIT_NONE},
        {"le::add", FIT_NONE},
        {"table", FIT_NONE},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(fit(cases[i].typed, name), cases[i].fit);
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        for (size_t form = 1; form < 3 && forms[i][form]; form++)
            assert_string_equal(fit(forms[i][form], forms[i][0]) >= FIT_SHORT ? "" : forms[i][form],
                                "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_name_has_its_short_form),
        cmocka_unit_test(look_alikes_keep_what_tells_them_apart),
        cmocka_unit_test(names_that_differ_never_look_alike),
        cmocka_unit_test(what_is_shown_can_be_typed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
