/* What the numbers and words of the PCI bus mean. Each is UNKNOWN or NULL where they do
 * not tell. */
#ifndef HARDWARE_PCI_H
#define HARDWARE_PCI_H

#include "hardware/arch.h"

enum { NVIDIA = 0x10de };

struct chip {
    int first_id, last_id;
    const char *name;
    struct capability capability;
};

/* For an id that chips.def lacks, it has no name and a major of 0. */
struct chip find_chip(int64_t device_id);

/* The kernel gives a width of 0, 63 or 255 for a link that it cannot read. */
int64_t link_lanes(int64_t width);
int64_t link_generation(const char *speed);

/* The raw rate of a link in one direction. */
int64_t link_mbs(int64_t width, int64_t generation);

#endif
