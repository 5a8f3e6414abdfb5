#ifndef MODEL_CUDA_ERRORS_H
#define MODEL_CUDA_ERRORS_H

enum cuda_result {
    CUDA_SUCCESS,
#define CUDA_ERROR(code, name) CUDA_ERROR_##name = (code),
#include "model/cuda_errors.def"
#undef CUDA_ERROR
};

#endif
