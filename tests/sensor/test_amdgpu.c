#include "metrics_table.h"
#include "sensor/pci_names.h"
#include "tree.h"

#define DEVICE "class/drm/card0/device"
#define HWMON DEVICE "/hwmon/hwmon3"

static void put_card(const char *pci_id, const char *hwmon_files) {
    tree_put_card("card0", "amdgpu", pci_id, "0000:c1:00.0");
    tree_put(HWMON, "name=amdgpu");
    tree_put(HWMON, hwmon_files);
}

static void put_metrics(const char *device, uint8_t content, uint16_t watts, double joules) {
    metrics_table table = metrics_table_of(content, watts, joules);
    tree_put_bytes(device, "gpu_metrics", table.bytes, sizeof table);
}

static void an_instinct_board_counts_energy(void **state) {
    put_card("1002:74A1", "power1_input=550000000 power1_cap=750000000 temp2_input=61000 "
                          "freq1_input=2100000000 freq2_input=1300000000");
    tree_put(DEVICE, "product_name=MI300X gpu_busy_percent=97");
    tree_put("module/amdgpu", "version=6.10.5");
    put_metrics(DEVICE, 6, 549, 1000);
    ergi_sensor *sensor = discover_one("amdgpu");
    assert_string_equal(sensor->id.name, "MI300X");
    assert_string_equal(sensor->id.driver_version, "6.10.5");
    assert_int_equal(sensor->model.warnings, 0);
    assert_near(watts_of(sensor), 550, 0);
    put_metrics(DEVICE, 6, 549, 1055.5);
    assert_near(joules_of(sensor), 1055.5, 0);
    erg_device_state now = state_of(sensor);
    assert_near(now.temperature_celsius, 61, 0);
    assert_near(now.core_clock_hertz, 2.1e9, 0);
    assert_near(now.memory_clock_hertz, 1.3e9, 0);
    assert_near(now.utilization, 0.97, 0);
    tree_put(DEVICE, "gpu_metrics=");
    assert_fails(sensor->ops->read_counter(sensor, &(double){0}), ERG_ERROR_DRIVER, "no energy");
}

static void the_table_gives_power_where_hwmon_does_not(void **state) {
    put_card("1002:73BF", "power1_cap=0");
    assert_contains(discover_one("amdgpu")->unreadable_reason, "power1_average");
    put_metrics(DEVICE, 3, 36, 270);
    ergi_sensor *sensor = discover_one("amdgpu");
    assert_near(watts_of(sensor), 36, 0);
    assert_false(sensor->model.has_counter);
    assert_true(isnan(sensor->model.power_limit_watts));
}

static void two_dies_count_once(void **state) {
    put_card("1002:740C", "power1_average=89000000");
    put_metrics(DEVICE, 3, 89, 5000);
    tree_put_card("card1", "amdgpu", "1002:740C", "0000:c6:00.0");
    tree_put("class/drm/card1/device/hwmon/hwmon4", "name=amdgpu power1_average=0");
    put_metrics("class/drm/card1/device", 3, 0, 0);
    assert_ok(discover("amdgpu"));
    assert_int_equal(found.count, 2);
    assert_near(joules_of(found.items[0]), 5000, 0);
    assert_int_equal(found.items[0]->model.warnings, ERG_WARNING_SHARED_SENSOR);
    assert_contains(found.items[1]->unreadable_reason, "second die");
}

static void an_apu_includes_its_processor(void **state) {
    put_card("1002:74A0", "power1_input=550000000");
    assert_int_equal(discover_one("amdgpu")->model.warnings, ERG_WARNING_INCLUDES_CPU);
    put_card("1002:15DD", "in1_input=800");
    assert_int_equal(discover_one("amdgpu")->model.warnings, ERG_WARNING_INCLUDES_CPU);
}

static void a_sleeping_card_is_not_woken(void **state) {
    put_card("1002:73BF", "power1_average=36000000 power1_cap=289000000");
    tree_put(DEVICE, "power/runtime_status=suspended gpu_busy_percent=0");
    put_metrics(DEVICE, 3, 36, 270);
    tree_watch(HWMON, "power1_average");
    tree_watch(HWMON, "power1_cap");
    tree_watch(DEVICE, "gpu_metrics");
    tree_watch(DEVICE, "gpu_busy_percent");
    ergi_sensor *sensor = discover_one("amdgpu");
    assert_true(sensor->ops->is_asleep(sensor));
    assert_fails(sensor->ops->read_power(sensor, &(double){0}), ERG_ERROR_NOT_READY, "asleep");
    assert_status(sensor->ops->read_state(sensor, &(erg_device_state){0}), ERG_ERROR_NOT_READY);
    assert_false(tree_was_opened());
    tree_put(DEVICE, "power/runtime_status=active");
    assert_near(watts_of(sensor), 36, 0);
    assert_true(tree_was_opened());
}

static void only_its_own_cards_are_listed(void **state) {
    tree_put_card("card10", "amdgpu", "1002:73BF", "10000:01:00.0");
    tree_put_card("card2", "amdgpu", "1002:73BF", "0000:01:00.0");
    tree_put_card("card2-DP-1", "amdgpu", "1002:73BF", "0000:01:00.0");
    tree_put_card("card3", "nouveau", "10DE:2204", "0000:02:00.0");
    tree_put("class/drm/card4/device", "uevent=DRIVER=amdgpu");
    assert_ok(discover("amdgpu"));
    assert_int_equal(found.count, 2);
    assert_pci(found.items[1], "10000:01:00.0");
    assert_contains(found.items[1]->id.name, "AMD ");
}

static void text_that_is_no_number_is_a_failure(void **state) {
    static const char *const files[] = {"power1_average=", "power1_average=12abc",
                                        "power1_average=99999999999999999999"};
    for (size_t i = 0; i < ERGI_COUNT_OF(files); i++) {
        put_card("1002:73BF", files[i]);
        ergi_sensor *sensor = discover_one("amdgpu");
        assert_fails(sensor->ops->read_power(sensor, &(double){0}), ERG_ERROR_IO, "no number");
    }
}

static void a_product_is_named_under_its_own_vendor(void **state) {
    char text[] = "1001  First\n\t73bf  Wrong\n1002  Second\n# note\n\t\t73bf 0001  Board\n"
                  "\t73bf  Right [Name]\n1003  Third\n\t7550  Wrong\n";
    FILE *list = fmemopen(text, strlen(text), "r");
    char name[32] = "";
    assert_true(ergi_pci_names_find(list, 0x1002, 0x73bf, name, sizeof name));
    assert_int_equal(fseek(list, 0, SEEK_SET), 0);
    assert_false(ergi_pci_names_find(list, 0x1002, 0x7550, name, sizeof name));
    assert_string_equal(name, "Right [Name]");
    fclose(list);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        tree_test(an_instinct_board_counts_energy),
        tree_test(the_table_gives_power_where_hwmon_does_not),
        tree_test(two_dies_count_once),
        tree_test(an_apu_includes_its_processor),
        tree_test(a_sleeping_card_is_not_woken),
        tree_test(only_its_own_cards_are_listed),
        tree_test(text_that_is_no_number_is_a_failure),
        cmocka_unit_test(a_product_is_named_under_its_own_vendor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
