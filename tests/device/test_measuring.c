/* Everything that needs only sensors, on the fake NVML. No test here may start a compute driver. */
#include "device/device.h"
#include "device/machine.h"

#include <gpuerg_private.h>

#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#define UUID_1 "GPU-fa4e0001-1111-2222-3333-444444444400"
#define SLICE_2_OF_1 "MIG-fa4e0001-1111-2222-3333-444444444403"

static int leaves_compute_drivers_alone(void **state) {
    erg_shutdown();
    unsetenv("CUDA_VISIBLE_DEVICES");
    unsetenv("CUDA_DEVICE_ORDER");
    return is_loaded("libcuda.so.1") || is_loaded("libOpenCL.so.1");
}

static void assert_finds(erg_status (*find)(const char *, erg_device **), const char *key,
                         const char *pci) {
    erg_device *device;
    assert_ok(find(key, &device));
    assert_string_equal(identity_of(device).pci, pci);
    erg_device_release(device);
}

static void the_default_has_an_identity_and_a_state(void **state) {
    use_gpus("temperature=41");
    erg_device *device;
    assert_ok(erg_device_default(&device));
    erg_device_identity identity = identity_of(device);
    assert_string_equal(identity.unique_id, "GPU-fa4e0000-1111-2222-3333-444444444400");
    assert_string_equal(identity.uuid, identity.unique_id);
    assert_string_equal(identity.sensor, "nvml");
    assert_true(identity.has_counter && !identity.shares_sensor);
    erg_device_state now = ERG_INIT(erg_device_state);
    assert_ok(erg_device_get_state(device, &now));
    assert_near(now.temperature_celsius, 41, 0);
    assert_near(now.power_limit_watts, 700, 0);

    char text[128];
    size_t length = erg_device_describe(device, text, sizeof text);
    assert_string_equal(text, "NVIDIA H100 80GB HBM3 (GPU-fa4e0000-1111-2222-3333-444444444400, "
                              "0000:10:00.0)");
    assert_int_equal(erg_device_describe(device, NULL, 0), length);
    erg_device_release(device);
}

static void a_blocked_driver_leaves_the_state_unknown(void **state) {
    use_gpus("temperature=41");
    erg_device *device;
    assert_ok(erg_device_default(&device));
    double until = erg_now() + 3.5;
    char gpus[64];
    snprintf(gpus, sizeof gpus, "temperature=41,block_from=0,block_until=@%f", until);
    setenv("FAKE_GPUS", gpus, 1);
    erg_device_state now = ERG_INIT(erg_device_state);
    /* Were each call to wait for the driver anew, a later one would be answered. */
    for (int i = 0; i < 5; i++) {
        assert_ok(erg_device_get_state(device, &now));
        assert_true(isnan(now.temperature_celsius) && now.memory_free_bytes == -1);
    }
    while (isnan(now.temperature_celsius) && erg_now() < until + 60) {
        usleep(10000);
        assert_ok(erg_device_get_state(device, &now));
    }
    assert_near(now.temperature_celsius, 41, 0);
    erg_device_release(device);
}

static void every_key_finds_its_device(void **state) {
    use_gpus("name=Alpha;name=Beta;name=Beta Max");
    setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 1);
    assert_finds(erg_device_find, "2", "0000:12:00.0");
    assert_finds(erg_device_find, "beta", "0000:11:00.0");
    assert_finds(erg_device_find, "max", "0000:12:00.0");
    assert_finds(erg_device_find_by_uuid, "FA4E0001", "0000:11:00.0");
    assert_finds(erg_device_find_by_pci, "00000000:11:00.0", "0000:11:00.0");
    assert_finds(erg_device_find_by_unique_id, UUID_1, "0000:11:00.0");

    erg_device *device;
    assert_ok(erg_device_find_by_vendor(ERG_VENDOR_NVIDIA, &device));
    assert_string_equal(identity_of(device).name, "Alpha");
    erg_device_release(device);
    assert_fails(erg_device_find("bet", &device), ERG_ERROR_AMBIGUOUS, "1: Beta (" UUID_1);
    assert_contains(erg_last_error(), "2: Beta Max");
    assert_null(device);
}

static void bad_arguments_are_named(void **state) {
    erg_device *device;
    size_t count;
    assert_fails(erg_device_find("", &device), ERG_ERROR_INVALID_ARGUMENT, "index");
    assert_fails(erg_device_find(NULL, &device), ERG_ERROR_INVALID_ARGUMENT, "null");
    assert_fails(erg_device_find_by_pci("01", &device), ERG_ERROR_INVALID_ARGUMENT, "PCI");
    assert_fails(erg_device_list(7, NULL, 0, &count), ERG_ERROR_INVALID_ARGUMENT, "scope");
    assert_fails(erg_device_list(1, NULL, 1, &count), ERG_ERROR_INVALID_ARGUMENT, "devices");
    assert_fails(erg_device_get_state(NULL, NULL), ERG_ERROR_INVALID_ARGUMENT, "device");
}

static void assert_visible(const char *gpus, const char *value, const char *expected) {
    use_gpus(gpus);
    setenv("CUDA_VISIBLE_DEVICES", value, 1);
    assert_listed(ERG_DEVICES_MEASURABLE_GPUS, expected);
}

static void only_visible_gpus_are_measured(void **state) {
    const char *unsorted = "pci=0000:30:00.0;pci=0000:20:00.0;pci=0000:10:00.0";
    assert_visible(unsorted, "2,0", "0000:30:00.0 0000:10:00.0 ");
    assert_visible(unsorted, "GPU-fa4e0001", "0000:20:00.0 ");
    assert_visible(unsorted, "1,x,0", "0000:20:00.0 ");
    assert_visible(unsorted, "", "");
    char why[2048];
    erg_backends_describe(ERG_DEVICES_MEASURABLE_GPUS, why, sizeof why);
    assert_contains(why, "nvml: 3 devices");
    assert_contains(why, "CUDA_VISIBLE_DEVICES hides NVIDIA H100");
}

static void a_sliced_board_is_measured_once(void **state) {
    assert_visible("mig=7;mig=7", SLICE_2_OF_1, "0000:11:00.0 ");
    erg_device *slice, *board;
    assert_ok(erg_device_find(SLICE_2_OF_1, &slice));
    assert_ok(erg_device_find("11:00", &board));
    assert_ptr_equal(erg_device_board(slice), board);
    assert_string_equal(identity_of(slice).unique_id, SLICE_2_OF_1);
    assert_string_equal(identity_of(slice).board_id, UUID_1);
    assert_true(identity_of(slice).shares_sensor && identity_of(board).shares_sensor);
    erg_device_release(slice);
    erg_device_release(board);
}

static void without_a_telling_uuid_the_address_is_the_id(void **state) {
    use_gpus("uuid=GPU-77,pci=0000:01:00.0;uuid=GPU-77,pci=10000:01:00.0;no_uuid");
    assert_finds(erg_device_find_by_unique_id, "0000:01:00.0", "0000:01:00.0");
    assert_finds(erg_device_find_by_unique_id, "10000:01:00.0", "10000:01:00.0");
    assert_finds(erg_device_find_by_unique_id, "0000:12:00.0", "0000:12:00.0");
    erg_device *device;
    assert_fails(erg_device_find("01:00", &device), ERG_ERROR_AMBIGUOUS, "10000:01:00.0");
}

static void a_broken_driver_is_reported(void **state) {
    use_gpus("mismatch");
    erg_backend_report report = ERG_INIT(erg_backend_report);
    assert_ok(erg_backend_get_report(ERG_DEVICES_MEASURABLE_GPUS, 0, &report));
    assert_string_equal(report.name, "nvml");
    assert_int_not_equal(report.status, ERG_OK);
    assert_contains(report.detail, "mismatch");
    size_t count = erg_backend_count(ERG_DEVICES_MEASURABLE_GPUS);
    assert_status(erg_backend_get_report(ERG_DEVICES_MEASURABLE_GPUS, count, &report),
                  ERG_ERROR_INVALID_ARGUMENT);
}

typedef struct {
    ergi_attachment base;
    ergi_sensor *sensor;
    double last_watts;
} watcher;

static bool read_once_more(ergi_attachment *attachment) {
    watcher *it = (watcher *)attachment;
    return it->sensor->ops->read_power(it->sensor, &it->last_watts) == ERG_OK;
}

static void handles_outlive_shutdown_and_attachments_go_first(void **state) {
    use_gpus("idle=90");
    erg_device *first, *same, *later;
    assert_ok(erg_init());
    assert_ok(erg_init());
    assert_ok(erg_device_default(&first));
    watcher it = {.base.destroy = read_once_more};
    assert_ok(ergi_device_sensor(first, &it.sensor));
    assert_ptr_equal(ergi_device_attach(first, &it.base), &it.base);
    assert_ptr_equal(ergi_device_attach(first, &(ergi_attachment){0}), &it.base);
    erg_shutdown();
    assert_ok(erg_device_default(&same));
    assert_ptr_equal(same, first);
    erg_device_release(same);
    erg_shutdown();

    assert_ok(erg_device_default(&later));
    assert_ptr_not_equal(later, first);
    assert_int_equal(erg_device_compare(later, first), 0);
    assert_true(erg_device_hash(later) == erg_device_hash(first));
    assert_true(erg_device_compare(NULL, first) < 0);
    assert_near(it.last_watts, 0, 0);
    erg_device_release(first);
    assert_near(it.last_watts, 90, 0.5);
    erg_device_release(later);
}

static atomic_bool stop_churning;

static void *churn(void *failures) {
    while (!atomic_load(&stop_churning)) {
        erg_device *device = NULL;
        erg_device_identity identity = ERG_INIT(erg_device_identity);
        bool ok = erg_init() == ERG_OK && erg_device_find("0", &device) == ERG_OK;
        erg_shutdown();
        if (!ok || erg_device_get_identity(device, &identity) != ERG_OK)
            atomic_fetch_add((atomic_int *)failures, 1);
        erg_device_release(device);
    }
    return NULL;
}

static bool child_starts_afresh(erg_device *inherited) {
    alarm(60);
    erg_device_state now = ERG_INIT(erg_device_state);
    erg_device *fresh;
    bool refused = erg_device_get_state(inherited, &now) == ERG_ERROR_FORKED;
    erg_device_release(inherited);
    return refused && erg_device_default(&fresh) == ERG_OK &&
           erg_device_get_state(fresh, &now) == ERG_OK;
}

static bool forked_child_starts_afresh(erg_device *device) {
    pid_t child = fork();
    if (child == 0)
        _exit(!child_starts_afresh(device));
    int status = -1;
    waitpid(child, &status, 0);
    return status == 0;
}

static bool state_is_known(erg_device *device) {
    erg_device_state now = ERG_INIT(erg_device_state);
    return erg_device_get_state(device, &now) == ERG_OK && now.power_limit_watts == 700;
}

static void assert_holds_beside_shutdowns(bool (*holds)(erg_device *)) {
    use_gpus("counter_cost=0");
    erg_device *device;
    assert_ok(erg_device_default(&device));
    atomic_int failures = 0;
    stop_churning = false;
    pthread_t threads[3];
    for (size_t i = 0; i < ERGI_COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, churn, &failures), 0);
    for (int round = 0; round < 20; round++)
        failures += !holds(device);
    stop_churning = true;
    for (size_t i = 0; i < ERGI_COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(failures, 0);
    assert_string_equal(identity_of(device).sensor, "nvml");
    erg_device_release(device);
}

static void threads_leave_each_other_alone(void **state) {
    assert_holds_beside_shutdowns(state_is_known);
}

static void threads_leave_a_forked_child_alone(void **state) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    /* TSan allows no new thread after a fork, and ASan's allocator can stay locked in the child. */
    skip();
#endif
    assert_holds_beside_shutdowns(forked_child_starts_afresh);
}

static void a_monitors_total_warns_of_an_unreadable_gpu(void **state) {
    use_gpus("idle=100;no_sensor");
    assert_listed(ERG_DEVICES_UNREADABLE_GPUS, "0000:11:00.0 ");
    erg_monitor *monitor;
    assert_ok(erg_monitor_start(NULL, &monitor));
    assert_ok(erg_monitor_stop(monitor));
    erg_energy total = ERG_INIT(erg_energy), readable = ERG_INIT(erg_energy);
    assert_ok(erg_monitor_energy(monitor, ERG_MONITOR_TOTAL, &total));
    assert_ok(erg_monitor_energy(monitor, 0, &readable));
    assert_true(total.warnings & ERG_WARNING_NO_SENSOR);
    assert_false(readable.warnings & ERG_WARNING_NO_SENSOR);
    erg_monitor_destroy(monitor);
}

#define TEST(name) cmocka_unit_test_teardown(name, leaves_compute_drivers_alone)

int main(void) {
    leaves_compute_drivers_alone(NULL);
    const struct CMUnitTest tests[] = {
        TEST(the_default_has_an_identity_and_a_state),
        TEST(a_blocked_driver_leaves_the_state_unknown),
        TEST(every_key_finds_its_device),
        TEST(bad_arguments_are_named),
        TEST(only_visible_gpus_are_measured),
        TEST(a_monitors_total_warns_of_an_unreadable_gpu),
        TEST(a_sliced_board_is_measured_once),
        TEST(without_a_telling_uuid_the_address_is_the_id),
        TEST(a_broken_driver_is_reported),
        TEST(handles_outlive_shutdown_and_attachments_go_first),
        TEST(threads_leave_each_other_alone),
        TEST(threads_leave_a_forked_child_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
