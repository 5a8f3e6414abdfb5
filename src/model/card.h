/* What follows from the facts about a card. Each is UNKNOWN or NULL where they do not tell. */
#ifndef MODEL_CARD_H
#define MODEL_CARD_H

#include "hardware/pci.h"
#include "model/verdict.h"

bool card_is_switch(const struct card *card);

/* A display or 3D controller on the bus. */
bool card_is_gpu(const struct card *card);

/* One of those that is no virtual function, or one that only the module lists. */
bool card_is_physical_gpu(const struct card *card);

/* Whether it is bound to nvidia, or to no driver. */
bool card_is_for_cuda(const struct card *card);

/* The GPU's card, or the blank one; and the card's first GPU, or NULL. */
const struct card *gpu_card(const struct host *host, const struct gpu *gpu);
const struct gpu *card_gpu(const struct host *host, const struct card *card);

/* The module has question marks for a GPU that it has not initialised. */
const char *card_uuid(const struct card *card);

/* Whether the text, which may be NULL, is all of a physical card's UUID. */
bool is_whole_uuid(const char *text);

const char *card_device_file(const struct card *card);

/* Whether CUDA_VISIBLE_DEVICES is set to something that leaves the card out. */
bool environment_may_hide(const struct host *host, const struct card *card);

/* The kernel gives no width for a card that it has marked as gone, and reads all ones from it. */
bool is_disconnected(const struct card *card);
bool link_reads_dead(const struct card *card);

/* What CUDA says of a GPU, or the kernel of a card. */
const char *subject_name(const struct subject *subject);
const char *subject_uuid(const struct subject *subject);
const char *subject_address(const struct subject *subject);
const char *subject_pci_id(const struct subject *subject);
const char *subject_chip(const struct subject *subject);
struct capability subject_capability(const struct subject *subject);

/* "GPU 3 (0000:3b:00.0)" or "card 3 (0000:3b:00.0)". Indexes alone shift when a GPU is lost. */
const char *subject_title(const struct subject *subject);
const char *gpu_title(const struct gpu *gpu);

#endif
