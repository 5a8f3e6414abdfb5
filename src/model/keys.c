#include "model/keys.h"

#include "model/snapshot.h"

#define IS_text true
#define IS_number false
#define KEY(record, type, key) {#key, sizeof #key - 1, offsetof(struct record, key), IS_##type},
#define HOST_KEY(type, key) KEY(host, type, key)
#define GPU_KEY(type, key) KEY(gpu, type, key)
#define CARD_KEY(type, key) KEY(card, type, key)
#define NODE_KEY(type, key) KEY(node, type, key)
#define FAULT_KEY(type, key) KEY(fault, type, key)

const struct key *const record_keys[RECORD_KINDS] = {
    [RECORD_HOST] = (const struct key[]){HOST_FACTS(HOST_KEY){0}},
    [RECORD_GPU] = (const struct key[]){GPU_FACTS(GPU_KEY){0}},
    [RECORD_CARD] = (const struct key[]){CARD_FACTS(CARD_KEY){0}},
    [RECORD_NODE] = (const struct key[]){NODE_FACTS(NODE_KEY){0}},
};

const struct key fault_keys[] = {FAULT_FACTS(FAULT_KEY){0}};
