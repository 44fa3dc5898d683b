/* State that a higher layer keeps per device. */
#ifndef ERGI_DEVICE_ATTACHMENT_H
#define ERGI_DEVICE_ATTACHMENT_H

#include <stdbool.h>

typedef struct ergi_attachment ergi_attachment;
struct ergi_attachment {
    /* Called when the device's last reference goes. Returns false if a thread is stuck in the
     * sensor, which is then the attachment's to destroy. */
    bool (*destroy)(ergi_attachment *attachment);
};

#endif
