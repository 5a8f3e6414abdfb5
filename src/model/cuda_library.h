/* NVIDIA's libraries, by the names of their files. Each function takes a path too. */
#ifndef MODEL_CUDA_LIBRARY_H
#define MODEL_CUDA_LIBRARY_H

#include "base/base.h"

/* One without which a file that needs it does not run. */
bool is_cuda_library(const char *name);
bool is_runtime_library(const char *name);

/* "cuDNN" for libcudnn_ops.so.9; NULL unless it is one of CUDA's. */
const char *product_name(const char *name);

/* Python packages bind to these in modules of their own, and can be imported without them. */
bool is_optional_library(const char *name);

/* cuFile and CUPTI serve features that few programs use, and yet PyTorch needs both. */
bool is_seldom_used_library(const char *name);

/* Whether the whole text is what a program would pass to dlopen, such as "libcublas.so.12". */
bool names_cuda_library(const char *text);

/* The version after ".so.", as cuda_version counts; or 0. */
int64_t version_in_name(const char *name);

/* The CUDA that the driver must have for this library, or 0. */
int64_t runtime_in_name(const char *name);

#endif
