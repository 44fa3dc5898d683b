/* A monitor of every GPU, against the board's truth. */
#include "scenario.h"

#include "fakes/board/board.h"

#include <gpuerg_private.h>

#include <unistd.h>

enum { MOST_READINGS = 4096 };

/* The test marks a board "hidden" if the environment hides it, and "steady" if it stands for a GPU
 * of a made-up /sys. */
static double true_joules(double start, double end) {
    bool knows_hidden = erg_visibility_warning_describe(NULL, 0) == 0;
    double joules = 0;
    for (int gpu = 0; gpu < fake_board_count(); gpu++)
        if (!knows_hidden || !fake_board_flag(gpu, "hidden"))
            joules += fake_board_at(gpu, end).joules - fake_board_at(gpu, start).joules;
    return joules;
}

/* What a recording would make of the first device. */
static void repeat_offline(erg_monitor *monitor, double start, double stop) {
    static erg_reading readings[MOST_READINGS];
    erg_sensor_model model = ERG_INIT(erg_sensor_model);
    erg_energy live = ERG_INIT(erg_energy), offline = ERG_INIT(erg_energy);
    erg_analysis *analysis = NULL;
    size_t count, id;
    if (OK(erg_monitor_energy(monitor, 0, &live)) && !is_flagged(&live) &&
        OK(erg_monitor_get_sensor_model(monitor, 0, &model)) &&
        OK(erg_monitor_take_readings(monitor, 0, readings, MOST_READINGS, &count)) &&
        OK(erg_analysis_create(&model, &analysis)) &&
        OK(erg_analysis_add_span(analysis, NULL, start, stop, &id)) &&
        OK(erg_analysis_add_readings(analysis, readings, count)) &&
        OK(erg_analysis_span_energy(analysis, id, &offline))) {
        expect_joules("offline", &offline, live.joules);
        if (OK(erg_analysis_own_energy(analysis, id, &offline)))
            expect_joules("own", &offline, live.joules);
    }
    erg_analysis_destroy(analysis);
}

void monitor_scenario(void) {
    erg_monitor_options options = {
        .size = sizeof options, .keep_readings = true, .finds_used_gpus = true};
    erg_monitor *monitor;
    if (!OK(erg_monitor_start(&options, &monitor)))
        return;
    OK(erg_monitor_set_every_tick(monitor, true));
    for (int gpu = 0; gpu < fake_board_count(); gpu++)
        if (!fake_board_flag(gpu, "steady"))
            fake_board_add_load(gpu, erg_now() + 0.15, erg_now() + 0.35, 200);
    usleep(500000);
    erg_energy total = ERG_INIT(erg_energy);
    OK(erg_monitor_energy(monitor, ERG_MONITOR_TOTAL, &total));
    if (erg_monitor_device_count(monitor) && OK(erg_monitor_mark_used(monitor, 0)))
        OK(erg_monitor_get_use(monitor, 0, &(erg_use){0}));
    OK(erg_monitor_stop(monitor));
    double start, stop;
    if (OK(erg_monitor_get_times(monitor, &start, &stop)) &&
        OK(erg_monitor_energy(monitor, ERG_MONITOR_TOTAL, &total))) {
        expect_joules("total", &total, true_joules(start, stop));
        if (erg_monitor_device_count(monitor))
            repeat_offline(monitor, start, stop);
    }
    erg_monitor_describe(monitor, ERG_DEFAULT_KG_CO2_PER_KWH, NULL, 0);
    erg_monitor_destroy(monitor);
}

/* The test lists two other processes on the board. */
void sharing_scenario(void) {
    erg_monitor *monitor;
    if (!OK(erg_monitor_start(NULL, &monitor)))
        return;
    double start = erg_now(), sum = 0;
    erg_process_share shares[ERG_MOST_PROCESSES];
    erg_neighbour_list neighbours;
    erg_energy own = ERG_INIT(erg_energy);
    size_t count = 0;
    if (erg_monitor_device_count(monitor) && OK(erg_monitor_follow_processes(monitor))) {
        usleep(700000);
        if (OK(erg_monitor_list_neighbours(monitor, 0, &neighbours)) && neighbours.count)
            OK(erg_monitor_add_queued(monitor, 0, neighbours.items[0].program, start, erg_now()));
        if (OK(erg_monitor_split(monitor, 0, start, erg_now(), shares, &count)))
            for (size_t i = 0; i < count; i++)
                sum += shares[i].share;
        EXPECT(sum <= 1 + 1e-9);
        if (OK(erg_monitor_own_energy(monitor, 0, &own)))
            EXPECT(own.board_joules == 0);
    }
    erg_monitor_destroy(monitor);
}
