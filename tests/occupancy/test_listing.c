/* The text of ptxas, and a cubin assembled here so that no toolkit is needed. */
#include "occupancy/support.h"

#include <elf.h>

static const char build_log[] =
    "[1/2] Building scale.cu\r\n"
    "ptxas info    : Compiling entry function '_Z5scalePf' for 'sm_90'\r\n"
    "ptxas info    : Function properties for _Z5scalePf\r\n"
    "    32 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads\r\n"
    "1>ptxas info    : Used 33 registers, used 2 barriers, 4000 bytes smem, 360 bytes cmem[0]\r\n"
    "ptxas info    : Used 8 registers, 328 bytes cmem[0]";

typedef struct {
    Elf64_Ehdr header;
    Elf64_Shdr sections[6];
    Elf64_Sym symbols[2];
    char names[24];
    uint32_t attributes[8];
} tiny_cubin;

#define CONTENTS(member)                                                                           \
    .sh_offset = offsetof(tiny_cubin, member), .sh_size = sizeof(((tiny_cubin *)0)->member)

static const tiny_cubin cubin = {
    .header = {.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS64, [EI_ABIVERSION] = 8},
               .e_type = ET_EXEC,
               .e_machine = EM_CUDA,
               .e_flags = 90 << 8,
               .e_shoff = offsetof(tiny_cubin, sections),
               .e_shentsize = sizeof(Elf64_Shdr),
               .e_shnum = 6,
               .e_shstrndx = 1},
    .sections = {[1] = {.sh_type = SHT_STRTAB, CONTENTS(names)},
                 [2] = {.sh_type = SHT_SYMTAB, .sh_link = 1, CONTENTS(symbols)},
                 [3] = {.sh_type = SHT_PROGBITS},
                 [4] = {.sh_type = SHT_LOPROC, .sh_info = 3, CONTENTS(attributes)},
                 [5] = {.sh_name = 1, .sh_type = SHT_NOBITS, .sh_info = 3, .sh_size = 5024}},
    .symbols = {[1] = {.st_name = 12, .st_info = STT_FUNC, .st_other = 0x10, .st_shndx = 3}},
    .names = "\0.nv.shared.scale",
    .attributes = {0x00082f04, 1, 33, 0x00024c02, 0x000c0504, 16, 8, 2},
};

static void assert_lists_scale(const erg_listing *listing, int max_threads) {
    erg_listed_kernel kernel = listed(listing, 0);
    assert_contains(kernel.name, "scale");
    assert_string_equal(kernel.architecture, "sm_90");
    assert_int_equal(kernel.registers, 33);
    assert_int_equal(kernel.barriers, 2);
    assert_int_equal(kernel.static_shared_bytes, 4000);
    assert_int_equal(kernel.max_threads_per_block, max_threads);
}

static void kernels_are_found_in_a_build_log(void **state) {
    erg_listing *listing;
    assert_ok(erg_listing_parse(build_log, strlen(build_log), &listing));
    assert_int_equal(erg_listing_kernel_count(listing), 2);
    assert_lists_scale(listing, -1);
    erg_listed_kernel bare = listed(listing, 1);
    assert_string_equal(bare.name, "");
    assert_int_equal(bare.registers, 8);
    assert_int_equal(bare.barriers, -1);
    assert_int_equal(bare.static_shared_bytes, 0);
    assert_fails(erg_listing_get_kernel(listing, 2, &bare), ERG_ERROR_INVALID_ARGUMENT,
                 "no kernel 2");
    erg_listing_destroy(listing);
}

static void a_log_may_be_wrapped_anywhere_and_have_any_space(void **state) {
    static const char log[] =
        "Compiling entry function 'scale' for 'sm_90'\nptxas info : Used 33 "
        "registers, used 2 barriers, 8 bytes cumulative stack size, 4000 bytes smem, "
        "360 bytes cmem[0]\nptxas info : Compile time = 4 ms\n";
    static const char *const spaces[] = {"\u00a0", "\u2009", "\u202f", "\u3000", "\t", "\x1b[0m "};
    for (int at = 0; log[at]; at++) {
        for (size_t i = 0; i <= (log[at] == ' ' ? ERGI_COUNT_OF(spaces) : 0); i++) {
            char text[3 * sizeof log];
            snprintf(text, sizeof text, "%.*s%s%s", at, log, i ? spaces[i - 1] : "\r\n",
                     log + at + (i > 0));
            erg_listing *listing;
            assert_ok(erg_listing_parse(text, strlen(text), &listing));
            assert_int_equal(erg_listing_kernel_count(listing), 1);
            assert_lists_scale(listing, -1);
            erg_listing_destroy(listing);
        }
    }
}

#define COMPILED(target)                                                                           \
    "Compiling entry function 'scale' for '" target "'\nUsed 24 registers, used 0 barriers\n"
#define LINKED(bytes, target)                                                                      \
    "nvlink info : Function properties for 'scale':" target "\nnvlink info : used 33 registers, "  \
    "used 2 barriers, 0 stack, " bytes " bytes smem, 540 bytes cmem[0], 0 bytes lmem" target "\n"

static void the_linkers_figures_supersede_the_compilers(void **state) {
    static const char *const logs[] = {
        COMPILED("sm_90") COMPILED("sm_90") LINKED("5024", ""), LINKED("5024", " (target: sm_90)"),
        COMPILED("sm_80") COMPILED("sm_90") LINKED("5024", " (target: sm_90)")
            LINKED("4000", " (target: sm_80)")};
    for (size_t i = 0; i < ERGI_COUNT_OF(logs); i++) {
        erg_listing *listing;
        assert_ok(erg_listing_parse(logs[i], strlen(logs[i]), &listing));
        size_t count = erg_listing_kernel_count(listing);
        assert_int_equal(count, i == 2 ? 2 : 1);
        assert_lists_scale(listing, -1);
        assert_int_equal(listed(listing, count - 1).static_shared_bytes, 4000);
        erg_listing_destroy(listing);
    }
}

static void a_cubin_gives_shared_memory_without_the_reserve(void **state) {
    erg_listing *listing;
    assert_ok(erg_listing_parse(&cubin, sizeof cubin, &listing));
    assert_int_equal(erg_listing_kernel_count(listing), 1);
    assert_lists_scale(listing, 256);
    erg_listing_destroy(listing);
}

static void other_input_is_refused_with_its_cause(void **state) {
    const char *cases[][2] = {
        {"", "neither a cubin"},
        {"Used 99999999999999999999 registers", "number of register"},
        {"Used -3 registers", "number of register"},
        {"Used 3 registers, 16+16 bytes smem", "bytes smem"},
        {"\nUsed 3 registers, used 1 barriers,", "line 2"},
        {"Used 3 registers, 40960 bytes sm", "line 1"},
        {"Used 3 registers, 40,960 bytes smem", "line 1"},
        {"Used 3 registers,\n12 40960 bytes smem", "line 1"},
        {"1>Used 3 registers\n1>, 40960 bytes smem", "line 2"},
        {"Compiling entry function 'a'\nCompiling entry function 'b'\nUsed 3 registers", "make -O"},
        {"Used 3 registers\nCompiling entry function 'a' for 'sm_90'\n", "the log ends"},
        {"\xff\xfeU", "UTF-16"},
        {"\x50\xed\x55\xba", "fatbin"},
        {ELFMAG, "header"},
    };
    erg_listing *listing;
    for (size_t i = 0; i < ERGI_COUNT_OF(cases); i++) {
        assert_int_not_equal(erg_listing_parse(cases[i][0], strlen(cases[i][0]), &listing), ERG_OK);
        assert_contains(erg_last_error(), cases[i][1]);
        assert_null(listing);
    }
    tiny_cubin program = cubin;
    program.header.e_machine = EM_X86_64;
    assert_fails(erg_listing_parse(&program, sizeof program, &listing), ERG_ERROR_UNSUPPORTED,
                 "nvcc -cubin");
}

/* Each copy has an allocation of its own size, so that a sanitizer sees any read past it. */
static void parse_damaged_copies(const void *original, size_t bytes) {
    int accepted = 0;
    const int rounds = 50000;
    for (int round = 0; round < rounds; round++) {
        size_t kept = round % 4 ? bytes : 1 + (size_t)draw((int)bytes - 1);
        uint8_t *copy = malloc(kept);
        assert_that(copy, "out of memory");
        memcpy(copy, original, kept);
        for (int changes = draw(8); changes > 0; changes--)
            copy[draw((int)kept - 1)] = (uint8_t)(draw(3) ? draw(255) : 255);
        erg_listing *listing;
        if (erg_listing_parse(copy, kept, &listing) == ERG_OK) {
            erg_listed_kernel kernel = listed(listing, 0);
            assert_true(strlen(kernel.name) < kept);
            assert_true(kernel.registers >= 0 && kernel.static_shared_bytes >= 0);
            accepted++;
        }
        erg_listing_destroy(listing);
        free(copy);
    }
    assert_in_range(accepted, 1, rounds - 1);
}

static void damaged_input_is_read_or_refused(void **state) {
    parse_damaged_copies(&cubin, sizeof cubin);
    parse_damaged_copies(build_log, strlen(build_log));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_are_found_in_a_build_log),
        cmocka_unit_test(a_log_may_be_wrapped_anywhere_and_have_any_space),
        cmocka_unit_test(the_linkers_figures_supersede_the_compilers),
        cmocka_unit_test(a_cubin_gives_shared_memory_without_the_reserve),
        cmocka_unit_test(other_input_is_refused_with_its_cause),
        cmocka_unit_test(damaged_input_is_read_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
