/* A device as a handle: its references, its board and what is attached to it. */
#ifndef ERGI_DEVICE_HANDLE_H
#define ERGI_DEVICE_HANDLE_H

#include "device/attachment.h"

#include <gpuerg/device.h>

/* Fails for NULL and for a device inherited through fork(). As cheap as a comparison. */
erg_status ergi_device_check(const erg_device *device);

/* The device that owns the sensor: this one, or the board that it is a part of. Not retained. */
erg_device *ergi_device_board(erg_device *device);

/* The attachment, or NULL. One atomic load. */
ergi_attachment *ergi_device_attachment(erg_device *device);

/* Attaches it, unless another thread was first. Returns the one that the device now has. */
ergi_attachment *ergi_device_attach(erg_device *device, ergi_attachment *attachment);

#endif
