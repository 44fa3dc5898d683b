#include "tree.h"

#include <stdio.h>

#define ZONE "class/powercap/intel-rapl"

static void put_zone(const char *zone, const char *name, double joules) {
    char files[256];
    snprintf(files, sizeof files,
             "name=%s energy_uj=%.0f max_energy_range_uj=1000000000 "
             "constraint_0_power_limit_uw=100000000 constraint_1_power_limit_uw=120000000",
             name, joules * 1e6);
    tree_put(zone, files);
}

static void each_package_counts_once(void **state) {
    put_zone(ZONE ":0", "package-0", 100);
    put_zone(ZONE ":0:0", "core", 60);
    put_zone(ZONE ":0:1", "dram", 20);
    put_zone(ZONE ":1", "package-1", 100);
    put_zone(ZONE ":2", "psys", 700);
    put_zone(ZONE "-mmio:0", "package-0", 333);
    tree_put("devices/system/cpu", "modalias=cpu:type:x86,ven0000fam0006mod008F:feature:,0000");
    assert_ok(discover("rapl"));
    assert_int_equal(found.count, 2);
    for (size_t i = 0; i < found.count; i++) {
        assert_near(joules_of(found.items[i]), 100, 0);
        assert_int_equal(found.items[i]->id.kind, ERG_DEVICE_CPU);
        assert_int_equal(found.items[i]->id.vendor, ERG_VENDOR_INTEL);
        assert_near(state_of(found.items[i]).power_limit_watts, 120, 0);
    }
    assert_string_equal(found.items[1]->id.name, "CPU package 1");
}

static void mirrored_dies_count_once(void **state) {
    put_zone(ZONE ":0", "package-0-die-0", 999.95);
    put_zone(ZONE ":1", "package-0-die-1", 0.02);
    ergi_sensor *sensor = discover_one("rapl");
    put_zone(ZONE ":0", "package-0-die-0", 68);
    put_zone(ZONE ":1", "package-0-die-1", 68);
    assert_near(joules_of(sensor), 68, 0);
}

static void dies_of_their_own_add_up_and_wrap_apart(void **state) {
    put_zone(ZONE ":0", "package-0-die-0", 0);
    put_zone(ZONE ":1", "package-0-die-1", 450);
    ergi_sensor *sensor = discover_one("rapl");
    assert_near(sensor->model.power_limit_watts, 240, 0);
    double before = joules_of(sensor);
    for (int step = 1; step <= 30; step++) {
        put_zone(ZONE ":0", "package-0-die-0", step * 70 % 1000);
        put_zone(ZONE ":1", "package-0-die-1", (450 + step * 110) % 1000);
        double now = joules_of(sensor);
        assert_near(now - before + (now < before ? sensor->model.counter_wrap_joules : 0), 180, 0);
        before = now;
    }
}

static void a_counter_for_root_only_gives_one_hint(void **state) {
    put_zone(ZONE ":0", "package-0", 100);
    put_zone(ZONE "-mmio:0", "package-0", 333);
    tree_forbid(ZONE ":0", "energy_uj");
    assert_near(joules_of(discover_one("rapl")), 333, 0);
    tree_forbid(ZONE "-mmio:0", "energy_uj");
    assert_contains(discover_one("rapl")->unreadable_reason, "chmod a+r");
}

static void half_a_package_is_not_reported(void **state) {
    put_zone(ZONE ":0", "package-0-die-0", 100);
    put_zone(ZONE ":1", "package-0-die-1", 500);
    tree_forbid(ZONE ":1", "energy_uj");
    assert_false(ergi_sensor_is_readable(discover_one("rapl")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        tree_test(each_package_counts_once),
        tree_test(mirrored_dies_count_once),
        tree_test(dies_of_their_own_add_up_and_wrap_apart),
        tree_test(a_counter_for_root_only_gives_one_hint),
        tree_test(half_a_package_is_not_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
