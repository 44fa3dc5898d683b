/* The list of devices as text and CSV. */
#ifndef RENDER_DEVICES_TEXT_H
#define RENDER_DEVICES_TEXT_H

#include "render/format.h"

extern const json_views devices_views;

#endif
