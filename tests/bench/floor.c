/* The least that any program must do to learn whether CUDA works. */
#include <dlfcn.h>
#include <string.h>

int main(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    void *address = library ? dlsym(library, "cuInit") : NULL;
    int (*init)(unsigned flags);

    memcpy(&init, &address, sizeof init);
    return !init || init(0) != 0;
}
