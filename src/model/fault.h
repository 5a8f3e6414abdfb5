/* What a worker's fault, or the lack of one, amounts to. */
#ifndef MODEL_FAULT_H
#define MODEL_FAULT_H

#include "model/snapshot.h"

enum test_result { TEST_NOT_RUN, TEST_PASS, TEST_FAIL, TEST_BUSY };

bool is_fault(const struct fault *fault);
bool is_hang(const struct fault *fault);
bool is_crash(const struct fault *fault);

/* The code's name in cuda.h, or NULL. The stub library and old drivers cannot be asked for it. */
const char *cuda_error_name(int64_t code);

/* What happened, as a clause: "cuInit gave error 100 (CUDA_ERROR_NO_DEVICE)". */
const char *fault_text(const struct fault *fault);

enum test_result test_result(const struct gpu *gpu);

/* Whether the GPU was given as much of the self-test as these needs ask for. */
bool gpu_ran(const struct gpu *gpu, unsigned needs);

#endif
