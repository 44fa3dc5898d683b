#include "board.h"

#include "check.h"

static const double bracket_seconds = 0.002;

static double around_the_tick(simulation *board) {
    double before = board->next_tick - bracket_seconds;
    return board->now < before ? before : board->next_tick + bracket_seconds;
}

simulation board_start(void (*deliver)(simulation *, const erg_reading *), void *user) {
    static erg_sensor_model model;
    model = h100_model();
    simulation board;
    simulation_init(&board, &model, (simulation_reader){deliver, around_the_tick, user, true}, 1);
    board.read_seconds = 0;
    board.has_exact_counter = true;
    simulation_run(&board, 3, 0);
    return board;
}

static void deliver_to_analysis(simulation *board, const erg_reading *reading) {
    check(erg_analysis_add_readings(board->reader.user, reading, 1));
}

simulation board_with_analysis(erg_analysis **analysis) {
    erg_sensor_model model = h100_model();
    check(erg_analysis_create(&model, analysis));
    return board_start(deliver_to_analysis, *analysis);
}

void board_run_until(simulation *board, double end, double watts) {
    simulation_run(board, end - board->now, watts - IDLE_WATTS);
}
