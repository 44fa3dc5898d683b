/* Fixed cases, which hold without any vendor's tools. */
#include "occupancy/support.h"

#include <gpuerg_private.h>

#include <limits.h>

#define assert_blocks(name, blocks, limiter_set, ...)                                              \
    do {                                                                                           \
        erg_occupancy found = occupancy_on(name, DEMAND(__VA_ARGS__));                             \
        assert_int_equal(found.blocks_per_unit, blocks);                                           \
        assert_int_equal(found.limiters, limiter_set);                                             \
    } while (0)

static void registers_are_rounded_and_partitioned(void **state) {
    erg_occupancy result = occupancy_on("sm_90", DEMAND(.threads_per_block = 128, .registers = 33));
    assert_int_equal(result.blocks_per_unit, 12);
    assert_int_equal(result.warps_per_unit, 48);
    assert_int_equal(result.max_warps_per_unit, 64);
    assert_near(result.occupancy, 0.75, 0);
    assert_int_equal(result.limiters, ERG_LIMITER_REGISTERS);
    assert_blocks("sm_90", 16, ERG_LIMITER_REGISTERS | ERG_LIMITER_WARPS, .threads_per_block = 128,
                  .registers = 32);
    assert_blocks("sm_60", 25, ERG_LIMITER_REGISTERS, .threads_per_block = 64, .registers = 40);
    assert_blocks("sm_61", 24, ERG_LIMITER_REGISTERS, .threads_per_block = 64, .registers = 40);
}

static void shared_memory_has_a_reserve_a_carveout_and_an_opt_in(void **state) {
    const unsigned shared = ERG_LIMITER_SHARED_MEMORY;
    assert_blocks("sm_70", 3, shared, .threads_per_block = 64, .shared_bytes = 32 * KIB);
    assert_blocks("sm_90", 5, shared, .threads_per_block = 64, .shared_bytes = 38 * KIB);
    assert_blocks("sm_90", 8, shared, .threads_per_block = 64, .has_carveout = true);
    assert_blocks("sm_90", 12, shared, .threads_per_block = 64, .shared_bytes = 10 * KIB,
                  .has_carveout = true, .carveout_percent = 50);
    assert_blocks("sm_90", 1, shared, .threads_per_block = 64, .shared_bytes = 227 * KIB);
    assert_blocks("sm_90", 0, shared, .threads_per_block = 64, .shared_bytes = 48 * KIB + 1,
                  .without_opt_in = true);
    erg_occupancy large =
        occupancy_on("sm_90", DEMAND(.threads_per_block = 64, .shared_bytes = 48 * KIB + 1));
    assert_true(large.needs_opt_in);
    assert_int_equal(large.allocated_shared_bytes, 49 * KIB + 128);
}

static void barriers_limit_from_hopper_on(void **state) {
    assert_blocks("sm_80", 32, ERG_LIMITER_BLOCKS, .threads_per_block = 32, .barriers = 16);
    assert_blocks("sm_90", 4, ERG_LIMITER_BARRIERS, .threads_per_block = 32, .barriers = 16);
    assert_blocks("sm_90", 32, ERG_LIMITER_BLOCKS, .threads_per_block = 32, .barriers = -1);
    assert_blocks("sm_120", 12, ERG_LIMITER_BARRIERS, .threads_per_block = 32, .barriers = 2);
}

static void what_cannot_launch_is_a_result(void **state) {
    assert_blocks("sm_90", 0, ERG_LIMITER_BLOCK_SIZE, .threads_per_block = 1025);
    assert_blocks("sm_90", 0, ERG_LIMITER_BLOCK_SIZE, .threads_per_block = 256,
                  .max_threads_per_block = 128);
    assert_blocks("sm_90", 0, ERG_LIMITER_REGISTERS, .threads_per_block = 1024, .registers = 65);
    assert_blocks("sm_90", 0, ERG_LIMITER_REGISTERS, .threads_per_block = 32, .registers = 300);
    assert_blocks("sm_90", 0, ERG_LIMITER_SHARED_MEMORY, .threads_per_block = 32,
                  .shared_bytes = 227 * KIB + 1);
    assert_blocks("sm_90", 0, ERG_LIMITER_SHARED_MEMORY, .threads_per_block = 32,
                  .shared_bytes = INT64_C(1) << 32);
    assert_blocks("sm_90", 0, ERG_LIMITER_BLOCK_SIZE | ERG_LIMITER_WARPS | ERG_LIMITER_REGISTERS,
                  .threads_per_block = INT_MAX, .registers = 255);
}

static void amd_counts_waves_per_simd_and_whole_work_groups(void **state) {
    assert_blocks("gfx90a", 4, ERG_LIMITER_REGISTERS, .threads_per_block = 256, .registers = 65,
                  .accumulation_registers = 29);
    assert_blocks("gfx942", 7, ERG_LIMITER_SCALAR_REGISTERS, .threads_per_block = 256,
                  .scalar_registers = 101);
    assert_blocks("gfx942", 0, ERG_LIMITER_REGISTERS, .threads_per_block = 64, .registers = 257);
    assert_blocks("gfx1100", 2, ERG_LIMITER_SHARED_MEMORY, .threads_per_block = 64,
                  .shared_bytes = 64 * KIB);
    erg_occupancy result =
        occupancy_on("gfx1201", DEMAND(.threads_per_block = 256, .registers = 201));
    assert_int_equal(result.warps_per_partition, 7);
    assert_int_equal(result.blocks_per_unit, 3);
}

static void intel_follows_its_published_rules_unverified(void **state) {
    assert_false(named("xe-hpc").verified);
    assert_true(named("sm_90").verified);
    assert_blocks("xe-lp", 7, ERG_LIMITER_WARPS, .threads_per_block = 128, .warp_size = 8);
    assert_blocks("xe-lp", 64, ERG_LIMITER_BARRIERS, .threads_per_block = 32, .barriers = 1);
    assert_blocks("xe-hpg", 4, ERG_LIMITER_SHARED_MEMORY, .threads_per_block = 32,
                  .shared_bytes = 17 * KIB);
    assert_blocks("xe-hpc", 4, ERG_LIMITER_REGISTERS, .threads_per_block = 256, .registers = 256);
}

static void own_numbers_add_no_rule_that_was_left_out(void **state) {
    erg_gpu_spec spec = {.size = sizeof spec,
                         .warp_size = 32,
                         .max_threads_per_block = 1024,
                         .max_warps_per_unit = 64,
                         .registers_per_unit = 65536,
                         .shared_bytes_per_unit = 1000};
    erg_occupancy result = ERG_INIT(erg_occupancy);
    assert_ok(
        erg_occupancy_compute(&spec, DEMAND(.threads_per_block = 128, .registers = 33), &result));
    assert_int_equal(result.blocks_per_unit, 15);
    assert_ok(
        erg_occupancy_compute(&spec, DEMAND(.threads_per_block = 1, .shared_bytes = 333), &result));
    assert_int_equal(result.blocks_per_unit, 3);
}

static void the_largest_block_wins_a_tie(void **state) {
    erg_gpu_spec spec = named("sm_90");
    erg_best_block best = ERG_INIT(erg_best_block);
    assert_ok(erg_occupancy_best_block(&spec, DEMAND(.registers = 32), &best));
    assert_int_equal(best.threads_per_block, 1024);
    assert_int_equal(best.min_grid_blocks, -1);
    spec.units = 132;
    assert_ok(erg_occupancy_best_block(&spec, DEMAND(.registers = 33), &best));
    assert_int_equal(best.threads_per_block, 768);
    assert_int_equal(best.min_grid_blocks, 264);
    assert_ok(erg_occupancy_best_block(&spec, DEMAND(.shared_bytes_per_thread = 512), &best));
    assert_int_equal(best.threads_per_block, 448);
    assert_ok(erg_occupancy_best_block(&spec, DEMAND(.shared_bytes = 1 << 20), &best));
    assert_int_equal(best.threads_per_block, 0);
}

static void architectures_have_several_spellings(void **state) {
    const char *spellings[] = {"sm_90a", "SM90", "compute_90", "9.0", "90"};
    for (size_t i = 0; i < ERGI_COUNT_OF(spellings); i++)
        assert_true(strcmp(named(spellings[i]).name, "sm_90") == 0);
    assert_true(strcmp(named("gfx90a:xnack-").name, "gfx90a") == 0);
    for (size_t i = 0; erg_gpu_spec_name(i); i++)
        assert_true(strcmp(named(erg_gpu_spec_name(i)).name, erg_gpu_spec_name(i)) == 0);
    erg_gpu_spec spec = ERG_INIT(erg_gpu_spec);
    const char *unknown[] = {"", "sm_", "sm_35", "sm_90x", "gfx90", "sm_99999999999999999990"};
    for (size_t i = 0; i < ERGI_COUNT_OF(unknown); i++)
        assert_fails(erg_gpu_spec_find(unknown[i], &spec), ERG_ERROR_NOT_FOUND, "sm_121, gfx90a");
}

static void bad_numbers_are_named(void **state) {
    erg_gpu_spec spec = named("sm_90");
    erg_occupancy result = ERG_INIT(erg_occupancy);
#define assert_refused(cause, ...)                                                                 \
    assert_fails(erg_occupancy_compute(&spec, DEMAND(__VA_ARGS__), &result),                       \
                 ERG_ERROR_INVALID_ARGUMENT, cause)
    assert_refused("threads_per_block is 0", .registers = 8);
    assert_refused("registers is -1", .threads_per_block = 32, .registers = -1);
    assert_refused("shared_bytes is -1", .threads_per_block = 32, .shared_bytes = -1);
    assert_refused("carveout_percent is 101", .threads_per_block = 32, .carveout_percent = 101);
    assert_refused("no warps of 64", .threads_per_block = 32, .warp_size = 64);
    assert_refused("no accumulation", .threads_per_block = 32, .accumulation_registers = 4);
    spec.warp_size = 0;
    assert_refused("warp_size is 0", .threads_per_block = 32);
    spec.size = 0;
    assert_refused("ERG_INIT", .threads_per_block = 32);
    assert_fails(erg_occupancy_compute(NULL, NULL, &result), ERG_ERROR_INVALID_ARGUMENT, "NULL");
}

static void a_smaller_struct_is_not_overrun(void **state) {
    erg_gpu_spec spec = named("sm_90");
    erg_kernel_demand demand = {
        .size = offsetof(erg_kernel_demand, registers), .threads_per_block = 256, .registers = 255};
    erg_occupancy result = {.size = offsetof(erg_occupancy, warps_per_unit), .warps_per_unit = -7};
    assert_ok(erg_occupancy_compute(&spec, &demand, &result));
    assert_int_equal(result.blocks_per_unit, 8);
    assert_int_equal(result.warps_per_unit, -7);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(registers_are_rounded_and_partitioned),
        cmocka_unit_test(shared_memory_has_a_reserve_a_carveout_and_an_opt_in),
        cmocka_unit_test(barriers_limit_from_hopper_on),
        cmocka_unit_test(what_cannot_launch_is_a_result),
        cmocka_unit_test(amd_counts_waves_per_simd_and_whole_work_groups),
        cmocka_unit_test(intel_follows_its_published_rules_unverified),
        cmocka_unit_test(own_numbers_add_no_rule_that_was_left_out),
        cmocka_unit_test(the_largest_block_wins_a_tie),
        cmocka_unit_test(architectures_have_several_spellings),
        cmocka_unit_test(bad_numbers_are_named),
        cmocka_unit_test(a_smaller_struct_is_not_overrun),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
