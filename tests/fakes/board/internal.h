/* What the board's own files share. */
#ifndef TESTS_FAKES_BOARD_INTERNAL_H
#define TESTS_FAKES_BOARD_INTERNAL_H

#include <locale.h>

void fake_board_lock(void);
void fake_board_unlock(void);
locale_t fake_board_c_locale(void);

#endif
