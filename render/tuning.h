/* A search's result as text and CSV. */
#ifndef RENDER_TUNING_H
#define RENDER_TUNING_H

#include "render/format.h"

extern const json_views tuning_views;

#endif
