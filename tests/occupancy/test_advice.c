#include "occupancy/support.h"

#include <gpuerg_private.h>

static erg_occupancy_advice advice_on(const char *name, erg_limiter limiter,
                                      const erg_kernel_demand *demand) {
    erg_gpu_spec spec = named(name);
    erg_occupancy_advice advice = ERG_INIT(erg_occupancy_advice);
    assert_ok(erg_occupancy_advise(&spec, demand, limiter, &advice));
    return advice;
}

#define assert_advice(name, limiter, expected, ...)                                                \
    do {                                                                                           \
        erg_occupancy_advice advice = advice_on(name, limiter, DEMAND(__VA_ARGS__));               \
        assert_string_equal(advice.text, expected);                                                \
    } while (0)

static void advice_names_the_least_change(void **state) {
    assert_advice("sm_90", ERG_LIMITER_REGISTERS, "2 fewer registers give 16 blocks",
                  .threads_per_block = 128, .registers = 34);
    assert_advice("sm_90", ERG_LIMITER_REGISTERS, "1 fewer register gives 16 blocks",
                  .threads_per_block = 128, .registers = 33);
    assert_advice("sm_90", ERG_LIMITER_SHARED_MEMORY,
                  "1024 fewer bytes of shared memory give 6 blocks", .threads_per_block = 128,
                  .shared_bytes = 38 * KIB);
    assert_advice("sm_90", ERG_LIMITER_BARRIERS, "4 fewer barriers give 5 blocks",
                  .threads_per_block = 128, .barriers = 16);
    assert_advice("sm_90", ERG_LIMITER_BLOCKS,
                  "a unit holds 32 blocks: 1024 threads per block give 2 blocks",
                  .threads_per_block = 32);
    assert_advice("sm_90", ERG_LIMITER_REGISTERS,
                  "1 fewer register and 1024 threads per block give 2 blocks",
                  .threads_per_block = 768, .registers = 33);
    assert_advice("gfx90a", ERG_LIMITER_REGISTERS, "1 fewer register gives 5 blocks",
                  .threads_per_block = 256, .registers = 65, .accumulation_registers = 29);
}

static void advice_promises_no_gain_that_another_limiter_denies(void **state) {
    assert_advice("sm_90", ERG_LIMITER_REGISTERS, "nothing to gain: the unit is full",
                  .threads_per_block = 128, .registers = 32);
    assert_advice("sm_90", ERG_LIMITER_REGISTERS,
                  "8 fewer registers would lift this limit, but not the others",
                  .threads_per_block = 128, .registers = 40, .barriers = 5);
}

static void advice_says_why_a_kernel_cannot_launch(void **state) {
    assert_advice(
        "sm_90", ERG_LIMITER_REGISTERS,
        "a block of 32 threads with 300 registers does not fit: 45 fewer registers give 8 blocks",
        .threads_per_block = 32, .registers = 300);
    assert_advice(
        "sm_80", ERG_LIMITER_BARRIERS,
        "a block of 128 threads with 17 barriers does not fit: 1 fewer barrier gives 16 blocks",
        .threads_per_block = 128, .barriers = 17);
    assert_advice(
        "sm_90", ERG_LIMITER_REGISTERS,
        "a block of 1024 threads with 70 registers does not fit: 6 fewer registers give 1 block",
        .threads_per_block = 1024, .registers = 70);
    assert_advice("sm_90", ERG_LIMITER_BLOCK_SIZE,
                  "a block may have 1024 threads, not 2048: 1024 threads per block give 2 blocks",
                  .threads_per_block = 2048);
    erg_occupancy_advice advice = advice_on(
        "sm_90", ERG_LIMITER_SHARED_MEMORY,
        DEMAND(.threads_per_block = 64, .shared_bytes = 50 * KIB, .without_opt_in = true));
    assert_contains(advice.text, "opting in to more gives 4 blocks");
    assert_int_equal(advice.target, 48 * KIB);
}

static void advice_offers_a_larger_carveout(void **state) {
    erg_occupancy_advice advice = advice_on("sm_90", ERG_LIMITER_SHARED_MEMORY,
                                            DEMAND(.threads_per_block = 64, .has_carveout = true));
    assert_contains(advice.text, "the largest carve-out gives 32 blocks");
    assert_int_equal(advice.target, -1);
}

static void following_advice_gives_what_it_says_and_less_does_not(void **state) {
    int followed = 0;
    for (size_t i = 0; erg_gpu_spec_name(i); i++) {
        const char *name = erg_gpu_spec_name(i);
        for (int round = 0; round < 200; round++) {
            erg_kernel_demand demand =
                *DEMAND(.threads_per_block = 1 + draw(255), .shared_bytes = draw(80 * KIB));
            erg_occupancy before = occupancy_on(name, &demand);
            if (before.limiters != ERG_LIMITER_SHARED_MEMORY)
                continue;
            erg_occupancy_advice advice = advice_on(name, ERG_LIMITER_SHARED_MEMORY, &demand);
            demand.shared_bytes = advice.target;
            assert_int_equal(occupancy_on(name, &demand).blocks_per_unit, advice.blocks_per_unit);
            assert_true(advice.blocks_per_unit > before.blocks_per_unit);
            demand.shared_bytes++;
            assert_int_equal(occupancy_on(name, &demand).blocks_per_unit, before.blocks_per_unit);
            followed++;
        }
    }
    assert_true(followed > 1000);
}

static void only_a_limiter_that_holds_gets_advice(void **state) {
    erg_gpu_spec spec = named("sm_90");
    erg_occupancy_advice advice = ERG_INIT(erg_occupancy_advice);
    assert_fails(
        erg_occupancy_advise(&spec, DEMAND(.threads_per_block = 32), ERG_LIMITER_BARRIERS, &advice),
        ERG_ERROR_INVALID_ARGUMENT, "barriers");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(advice_names_the_least_change),
        cmocka_unit_test(advice_promises_no_gain_that_another_limiter_denies),
        cmocka_unit_test(advice_says_why_a_kernel_cannot_launch),
        cmocka_unit_test(advice_offers_a_larger_carveout),
        cmocka_unit_test(following_advice_gives_what_it_says_and_less_does_not),
        cmocka_unit_test(only_a_limiter_that_holds_gets_advice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
